"""How the features have moved since training."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..core.analysis.drift.report import MAJOR, Drift
from ..core.data.schema import require_columns
from .canvas import BLUE, GREY, ORANGE, finished, label

_MAX_FEATURES, _MAX_VALUES = 30, 12


def drift(report: Drift, features: Sequence[str] | None = None, *, level: float = MAJOR) -> Figure:
    """Each feature's population stability index, and the shares of `features` (by default, the top three)."""
    chosen = [features] if isinstance(features, str) else list(features or report.table.index[:3])
    require_columns(chosen, report.table.index.tolist(), "feature")
    height = max(2.7 * len(chosen), 1.2 + 0.22 * min(len(report.table), _MAX_FEATURES))
    figure = plt.figure(figsize=(12, height), layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False).flat
    _draw_indices(left.subplots(), report.table["psi"], level)
    for ax, name in zip(right.subplots(len(chosen), squeeze=False).flat, chosen, strict=True):
        _draw_shares(ax, report.values[report.values["feature"] == name])
        finished(ax, f"{label(name)}: PSI {report.table['psi'][name]:.2f}", is_new=True)
    right.legend(*ax.get_legend_handles_labels(), loc="outside lower right", ncols=2)
    return figure


def _draw_indices(ax: Axes, indices: pd.Series, level: float) -> None:
    shown = indices[:_MAX_FEATURES]
    bars = ax.barh(range(len(shown)), shown, color=np.where(shown > level, ORANGE, BLUE))
    ax.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    ax.set_yticks(range(len(shown)), map(label, shown.index), fontsize=9)
    ax.axvline(level, color=GREY, linestyle=":")
    ax.set_xscale("symlog", linthresh=1)  # so that one broken column does not flatten the rest
    limit = max(shown.max() * 2, level * 1.3, 0.1)
    ticks = [tick for tick in (0, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20) if tick <= limit and (tick != 0.1 or limit < 2)]
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.set(xlim=(0, limit), ylim=(len(shown) - 0.4, -0.6), xlabel="population stability index")
    ax.minorticks_off()
    finished(ax, f"{(indices > level).sum():,} of {len(indices):,} features are above {level:g}", is_new=False)


def _draw_shares(ax: Axes, cells: pd.DataFrame) -> None:
    changes = (cells["now"] - cells["before"]).abs()
    shown = cells.loc[changes.nlargest(_MAX_VALUES).index].sort_index()
    places = np.arange(len(shown))
    ax.barh(places - 0.2, shown["before"], 0.4, color=GREY, label="in training")
    ax.barh(places + 0.2, shown["now"], 0.4, color=ORANGE, label="now")
    ax.set_yticks(places, [label(value, longest=42) for value in shown["value"]], fontsize=8)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.invert_yaxis()
    if len(shown) < len(cells):
        ax.set_xlabel(f"the {len(shown)} of {len(cells):,} values that moved most", fontsize=8)
