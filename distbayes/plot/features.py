"""How each feature is distributed in each class."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..core.analysis.summary import importances
from ..core.data.schema import require_columns
from ..core.data.values import canonical, value_type
from ..core.encoding.baselines import Baseline
from ..core.encoding.encoders import Categories, Intervals
from ..core.models.base import Model
from ..core.models.flexible.densities import FeatureDensities
from ..core.predicting.wording import MISSING, as_words, cuts_as_words
from ..estimators.base import BayesClassifier
from .canvas import finished, label
from .tokens import draw_tokens

_MAX_CLASSES, _MAX_TICKS = 10, 16
_SPIKE = 50  # a bin this many times as high as the usual one calls for a logarithmic axis

Aside = dict[str, np.ndarray]  # what is drawn beside a panel, such as missing values: its share of each class


def densities(model: BayesClassifier, features: Sequence[str] | None = None) -> Figure:
    """One panel for each of `features` (by default, the six most important), with the ten largest classes.

    A panel shows flexible naive Bayes's kernel densities, a histogram of the model's bins at their true widths, or
    each class's share in each category. Missing values stand beside it, as do bins whose width is not known.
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
    size = 1.5 + 4.4 * n_columns, 3.2 * n_rows
    figure, grid = plt.subplots(n_rows, n_columns, figsize=size, layout="constrained", squeeze=False)
    tables = list(counts.singles().unpacked())
    for ax in grid.flat[len(chosen) :]:
        ax.set_axis_off()
    for ax, j in zip(grid.flat, chosen, strict=False):
        _draw_feature(ax, core, j, tables[j][:, classes], classes)
        finished(ax, label(names[j]), is_new=True)
    handles = [Line2D([], [], color=f"C{i}", linewidth=4) for i in range(len(classes))]
    titles = [*map(label, counts.classes.labels[classes])]
    figure.legend(handles, titles, title=label(counts.classes.name), loc="outside right upper")
    return figure


def _draw_feature(ax: Axes, model: Model, j: int, table: np.ndarray, classes: np.ndarray) -> None:
    """One panel. `table` holds the counts of feature `j`, by code and for these classes."""
    encoding, kernels = model.counts.encoding, getattr(model, "densities", {})
    type_, encoder = value_type(model.schema.features.types[j]), encoding.encoders[j]
    shares = table / np.where(table.any(axis=0), table.sum(axis=0), 1)
    present, aside = shares[: encoder.size - encoder.missing], Aside()
    if j in kernels:
        _curves(ax, kernels[j], classes, type_)
    elif j in encoding.bags:
        draw_tokens(ax, model, j, classes)
    elif isinstance(encoder, Intervals):
        aside = _histogram(ax, encoder.cuts, present, encoding.baselines.get(j), type_)
    else:
        _bars(ax, encoder, present, type_)
    if encoder.missing and shares[-1].any() and j not in encoding.bags:
        aside[MISSING] = shares[-1]
    if aside:
        _draw_aside(ax, aside, least=ax.get_ylim()[1] if isinstance(encoder, Categories) else 0.1)
    if ax.get_yscale() == "linear":
        ax.set_ylim(bottom=0)


def _curves(ax: Axes, feature: FeatureDensities, classes: np.ndarray, type_: pa.DataType) -> None:
    shown = [feature.densities[c] for c in classes]
    ends = np.array([density.bulk() for density in shown])
    grid = np.linspace(ends.min(), ends.max(), 300)
    for density in shown:  # kernels narrower than the grid would fall between its points
        heights = density.widened(3 * (grid[1] - grid[0])).at(grid)
        ax.plot(_on_axis(grid, type_), heights, linewidth=1.3)
    _label_density(ax, type_)


def _histogram(ax: Axes, cuts: np.ndarray, shares: np.ndarray, baseline: Baseline | None, type_: pa.DataType) -> Aside:
    """Bins at their true widths, so that areas are shares. Returns those whose width is not known."""
    aside: Aside = {}
    if baseline is not None and (edges := _edges(cuts, baseline, type_)) is not None:
        bulk = _bulk(edges, baseline)
        if (bulk != edges[[0, -1]]).any():
            edges, shares = _within(bulk, edges, shares, baseline)
            ax.set_xlabel("without the farthest outliers", fontsize=8)
    else:
        words = cuts_as_words(cuts, type_)
        aside = {f"< {words[0]}": shares[0], f"≥ {words[-1]}": shares[-1]} if len(cuts) else {"(any)": shares[0]}
        edges, shares = cuts, shares[1:-1]
    if not len(shares):
        ax.set(xticks=[], yticks=[])
        return aside
    heights = shares / np.diff(edges)[:, None]
    for c, of_class in enumerate(heights.T):
        ax.stairs(of_class, _on_axis(edges, type_), baseline=None if aside else 0, color=f"C{c}", linewidth=1.3)
    across_the_axis = heights.max(axis=1)[np.searchsorted(edges[1:-1], np.linspace(edges[0], edges[-1], 101))]
    if heights.max() > _SPIKE * np.median(across_the_axis) > 0:
        ax.set_yscale("log")
    _label_density(ax, type_)
    return aside


def _edges(cuts: np.ndarray, baseline: Baseline, type_: pa.DataType) -> np.ndarray | None:
    """The cuts and the two ends of the range, if those are known."""
    if baseline.span is None:
        return None
    half_step = 0.5 if pa.types.is_integer(type_) or len(baseline.known) else 0  # a whole number stands for a unit
    edges = np.concatenate(([baseline.span[0] - half_step], cuts, [baseline.span[1] + half_step]))
    return edges if (np.diff(edges) > 0).all() else None


def _bulk(edges: np.ndarray, baseline: Baseline) -> np.ndarray:
    """The ends of the axis. An end stops at the last percentile if the outliers beyond would squeeze the rest."""
    ends, percentiles = edges[[0, -1]], baseline.cuts[[1, -2]]
    return (
        np.where(abs(ends - percentiles) > 2 * np.ptp(percentiles), percentiles, ends)
        if len(baseline.cuts) > 4
        else ends
    )


def _within(
    bulk: np.ndarray, edges: np.ndarray, shares: np.ndarray, baseline: Baseline
) -> tuple[np.ndarray, np.ndarray]:
    """The bins, cut off at the ends of `bulk`. Each class loses the same part of a bin that is cut."""
    clipped = np.clip(edges, *bulk)
    whole, part = (np.diff(np.interp(at, baseline.cuts, np.cumsum(baseline.weights)[:-1])) for at in (edges, clipped))
    kept = np.diff(clipped) > 0
    return np.unique(clipped), (shares * np.divide(part, whole, out=np.ones_like(part), where=whole > 0)[:, None])[kept]


def _bars(ax: Axes, encoder: Categories, shares: np.ndarray, type_: pa.DataType) -> None:
    ticks = as_words(canonical(pa.array(encoder.values)), type_).to_pylist() + ["(pooled)"] * encoder.pooled
    shown = np.sort(np.argsort(-shares.sum(axis=1), kind="stable")[:_MAX_TICKS])
    if len(shown) < len(shares):
        ax.set_xlabel(f"the {_MAX_TICKS} largest of {len(shares):,} categories", fontsize=8)
    _grouped_bars(ax, [ticks[code] for code in shown], shares[shown])
    ax.set_ylabel("share of the class")


def _grouped_bars(ax: Axes, names: list[str], shares: np.ndarray) -> None:
    places, width = np.arange(len(names)), 0.8 / shares.shape[1]
    for c, heights in enumerate(shares.T):
        ax.bar(places - 0.4 + (c + 0.5) * width, heights, width, color=f"C{c}")
    ax.set_xticks(places, map(label, names), rotation=45, ha="right", rotation_mode="anchor", fontsize=8)


def _draw_aside(ax: Axes, aside: Aside, least: float) -> None:
    """Draw what has no place on the panel's axis beside it, on a scale of shares that reaches `least` or higher."""
    side = ax.inset_axes((1.05, 0, 0.12 * len(aside), 1))
    _grouped_bars(side, list(aside), np.array(list(aside.values())))
    side.set_ylim(0, max(side.get_ylim()[1], least))
    side.yaxis.tick_right()
    side.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    side.tick_params(axis="y", labelsize=8)


def _is_date(type_: pa.DataType) -> bool:
    return pa.types.is_timestamp(type_) or pa.types.is_date(type_)


def _on_axis(values: np.ndarray, type_: pa.DataType) -> np.ndarray:
    """Times are held in microseconds. Matplotlib counts dates in days, and other times are shown in hours."""
    if _is_date(type_):
        return date2num(values.astype(np.int64).astype("datetime64[us]"))
    return values / 3.6e9 if pa.types.is_temporal(type_) else values


def _label_density(ax: Axes, type_: pa.DataType) -> None:
    ax.set_ylabel("density")
    if _is_date(type_):
        zone = getattr(type_, "tz", None) and pa.scalar(0, type_).as_py().tzinfo
        ax.xaxis.set_major_locator(locator := AutoDateLocator(zone, minticks=2, maxticks=6))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))
    elif pa.types.is_temporal(type_):
        ax.xaxis.set_major_formatter("{x:g} h")
    if pa.types.is_temporal(type_):  # a density per microsecond means nothing to a reader
        ax.tick_params(axis="y", which="both", labelleft=False)
        ax.yaxis.get_offset_text().set_visible(False)
