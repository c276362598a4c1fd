"""How each feature is distributed in each class."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..core.analysis.summary import importances
from ..core.data.schema import require_columns
from ..core.data.values import in_own_type
from ..core.encoding.encoders import Encoder, Intervals
from ..core.models.flexible.densities import FeatureDensities
from ..estimators.base import BayesClassifier
from .canvas import finished, label
from .tokens import draw_tokens

_MAX_CLASSES, _MAX_TICKS = 10, 16


def densities(model: BayesClassifier, features: Sequence[str] | None = None) -> Figure:
    """One panel for each of `features` (by default, the six most important), with the ten largest classes.

    A panel shows flexible naive Bayes's kernel densities, or else each class's share in each bin or category.
    For text, lists and counts, it shows the tokens that mark each class.
    """
    core = model._model
    names, counts = core.schema.names, core.counts
    features = [features] if isinstance(features, str) else features
    require_columns(features or [], names, "feature")
    important = np.argsort(-importances(core), kind="stable")[:6].tolist()
    chosen = [*map(names.index, features)] if features else important
    classes = np.sort(np.argsort(-counts.class_counts(), kind="stable")[:_MAX_CLASSES])
    n_columns = min(len(chosen), 3)
    n_rows = -(-len(chosen) // n_columns)
    size = 1.5 + 4 * n_columns, 3.2 * n_rows
    figure, grid = plt.subplots(n_rows, n_columns, figsize=size, layout="constrained", squeeze=False)
    tables, kernels = list(counts.singles().unpacked()), getattr(core, "densities", {})
    for ax in grid.flat[len(chosen) :]:
        ax.set_axis_off()
    for ax, j in zip(grid.flat, chosen, strict=False):
        type_ = core.schema.features.types[j]
        if j in kernels:
            _curves(ax, kernels[j], classes, type_)
        elif j in counts.encoding.bags:
            draw_tokens(ax, core, j, classes)
        else:
            _shares(ax, counts.encoding.encoders[j], tables[j][:, classes], type_)
        ax.set_ylim(bottom=0)
        finished(ax, label(names[j]), own=True)
    handles = [Line2D([], [], color=f"C{i}", linewidth=4) for i in range(len(classes))]
    titles = [*map(label, counts.classes.labels[classes])]
    figure.legend(handles, titles, title=label(counts.classes.name), loc="outside right upper")
    return figure


def _curves(ax: Axes, feature: FeatureDensities, classes: np.ndarray, type_: pa.DataType) -> None:
    is_date = pa.types.is_timestamp(type_) or pa.types.is_date(type_)
    own = [feature.densities[c] for c in classes]
    ends = np.array([density.bulk() for density in own])
    grid = np.linspace(ends.min(), ends.max(), 300)
    for density in own:  # kernels narrower than the grid would fall between its points
        heights = density.widened(3 * (grid[1] - grid[0])).at(grid)
        ax.plot(_as_shown(grid, type_) if is_date else grid, heights, linewidth=1.3)
    ax.set_ylabel("density")
    ax.tick_params(axis="x", labelrotation=30 * is_date)


def _shares(ax: Axes, encoder: Encoder, table: np.ndarray, type_: pa.DataType) -> None:
    shares = table / np.where(table.any(axis=0), table.sum(axis=0), 1)
    if isinstance(encoder, Intervals):
        cuts = _distinct_labels(_as_shown(encoder.cuts, type_).tolist())
        ticks = [f"< {cuts[0]}" if cuts else "all", *(f"≥ {cut}" for cut in cuts)]
    else:
        ticks = _as_shown(encoder.values, type_).tolist() + ["(pooled)"] * encoder.pooled
    ticks, shown = ticks + ["(missing)"] * encoder.missing, np.arange(len(shares))
    if not isinstance(encoder, Intervals) and len(shown) > _MAX_TICKS:
        shown = np.sort(np.argsort(-table.sum(axis=1), kind="stable")[:_MAX_TICKS])
        ax.set_xlabel(f"the {_MAX_TICKS} largest of {len(shares):,} categories", fontsize=8)
    places, width = np.arange(len(shown)), 0.8 / shares.shape[1]
    for c, heights in enumerate(shares[shown].T):
        if isinstance(encoder, Intervals) and len(shown) > _MAX_TICKS:
            ax.plot(places, heights, linewidth=1.3, drawstyle="steps-mid")
        else:
            ax.bar(places - 0.4 + (c + 0.5) * width, heights, width)
    step = -(-len(shown) // _MAX_TICKS)
    labels = [label(ticks[code]) for code in shown[::step]]
    ax.set_xticks(places[::step], labels, rotation=45, ha="right", rotation_mode="anchor", fontsize=8)
    ax.set_ylabel("share of the class")


def _distinct_labels(cuts: list[Any]) -> list[Any]:
    if not cuts or not isinstance(cuts[0], float):
        return cuts
    fewest = max(4, len(f"{max(map(abs, cuts)):.0f}") % 10)  # whole numbers of up to nine digits are shown in full
    spellings = ([f"{cut:,.{digits}g}" for cut in cuts] for digits in range(fewest, 18))
    return next(labels for labels in spellings if len(set(labels)) == len(cuts))


def _as_shown(values: np.ndarray, type_: pa.DataType) -> Any:
    if not pa.types.is_temporal(type_):
        return values
    own = in_own_type(pa.array(values), pa.timestamp("s") if pa.types.is_timestamp(type_) else type_)
    return np.array(own.to_pylist(), object)
