"""How good the predictions are."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..core.analysis.comparison.figures import METRICS
from ..core.analysis.comparison.report import Comparison
from ..core.analysis.evaluation import Evaluation
from ..core.settings.values import require
from .canvas import BLUE, GREY, ORANGE, axes_of, finished, heat_map, label

_MAX_CURVES, _STEEP_LIFT = 10, 30


def confusion_matrix(evaluation: Evaluation, *, ax: Axes | None = None) -> Figure:
    """True against predicted classes, coloured by the share of the true class."""
    matrix = evaluation.confusion_matrix
    totals = matrix.sum(axis=1, keepdims=True)
    shares = matrix / np.where(totals, totals, 1)
    is_new, ax = ax is None, heat_map(ax, shares, evaluation.classes, "share of the true class", vmin=0, vmax=1)
    if len(matrix) <= 12:
        for (row, column), n in np.ndenumerate(matrix):
            colour, size = "white" if shares[row, column] > 0.6 else "black", 10 if len(matrix) < 6 else 7
            ax.text(column, row, f"{n:,.0f}", ha="center", va="center", color=colour, fontsize=size)
    ax.set(xlabel="predicted class", ylabel="true class")
    return finished(ax, f"Accuracy {evaluation.accuracy:.1%}", is_new)


def calibration(evaluation: Evaluation, *, ax: Axes | None = None) -> Figure:
    """How often a class occurred, against the probability that it was given. Larger dots hold more rows."""
    table, is_new, ax = evaluation.calibration, ax is None, axes_of(ax, 4.8, 4.8)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    ax.plot(table["predicted"], table["observed"], color=BLUE)
    areas = 15 + 250 * table["rows"] / table["rows"].max()
    ax.scatter(table["predicted"], table["observed"], areas, ORANGE, zorder=3)
    of = "the predicted class" if evaluation.positive is None else label(evaluation.classes[evaluation.positive])
    ax.set(xlabel=f"probability of {of}", ylabel="observed rate", aspect="equal")
    return finished(ax, f"Calibration (log-loss {evaluation.log_loss:.3f})", is_new)


def curves(evaluation: Evaluation) -> Figure:
    """`roc`, `precision_recall` and `lift`, side by side."""
    _, grid = plt.subplots(1, 3, figsize=(13.5, 4.6), layout="constrained")
    for draw, ax in zip((roc, precision_recall, lift), grid, strict=True):
        draw(evaluation, ax=ax)
    for ax in grid[1:]:
        if legend := ax.get_legend():
            legend.remove()
    return finished(ax, ax.get_title("left"), is_new=True)


def roc(evaluation: Evaluation, *, ax: Axes | None = None) -> Figure:
    """Recall against the false positive rate: of the positive class of two, or else of the ten largest."""
    is_new, ax = ax is None, axes_of(ax, 4.8, 4.8)
    _draw_curves(ax, evaluation, "false_positive_rate", "recall")
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    ax.set(xlabel="false positive rate", ylabel="recall")
    return finished(ax, f"ROC (AUC {evaluation.roc_auc:.3f})", is_new)


def precision_recall(evaluation: Evaluation, *, ax: Axes | None = None) -> Figure:
    """Precision against recall, for the classes that `roc` shows. Each dotted line is a class's base rate."""
    is_new, ax = ax is None, axes_of(ax, 4.8, 4.8)
    for line in _draw_curves(ax, evaluation, "recall", "precision", drawstyle="steps-pre"):
        ax.axhline(np.asarray(line.get_ydata())[-1], color=line.get_color(), linestyle=":", linewidth=1)
    ax.set(xlabel="recall", ylabel="precision", xlim=(-0.03, 1.03), ylim=(0, 1.03))
    return finished(ax, f"Precision and recall (average {evaluation.average_precision:.3f})", is_new)


def lift(evaluation: Evaluation, *, ax: Axes | None = None) -> Figure:
    """How many times its base rate a class has among the likeliest rows, for the classes that `roc` shows."""
    is_new, ax = ax is None, axes_of(ax, 4.8, 4.8)
    lines = _draw_curves(ax, evaluation, "flagged", "lift")
    ax.axhline(1, color=GREY, linestyle=":")
    if any(np.nanmax(line.get_ydata()) > _STEEP_LIFT for line in lines):  # a rare class is all in the first few rows
        ax.set_xscale("log")
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.set(xlabel="share of the rows, likeliest first", ylabel="times the base rate", ylim=(0, None))
    return finished(ax, "Lift", is_new)


def _draw_curves(ax: Axes, evaluation: Evaluation, x: str, y: str, **style: Any) -> list[Line2D]:
    table, sizes = evaluation.curves, evaluation.confusion_matrix.sum(axis=1)
    largest, lines, names = np.sort(np.argsort(-sizes, kind="stable")[:_MAX_CURVES]), list[Line2D](), []
    for name in evaluation.classes[largest[sizes[largest] > 0]]:
        if len(points := table[table["class"] == name]):
            lines += ax.plot(points[x], points[y], linewidth=1.5, **style)
            names.append(label(name))
    ax.legend(lines, names, title="class", fontsize=8, loc="upper right" if y != "recall" else "lower right")
    return lines


def comparison(result: Comparison, metric: str = "log_loss", *, ax: Axes | None = None) -> Figure:
    """Each model's mean `metric`, with a small dot for each fold, against the base rate."""
    require(metric in METRICS, "metric", f"one of {METRICS}", metric)
    names = result.table.index
    is_new, ax = ax is None, axes_of(ax, 8.5, 1.6 + 0.35 * len(names))
    ax.scatter(result.folds[metric], names.get_indexer(result.folds["model"]), 14, BLUE, alpha=0.6, linewidths=0)
    ax.scatter(result.table[metric], range(len(names)), 70, ORANGE, marker="D", zorder=0)
    ax.axvline(result.base_rate[metric], color=GREY, linestyle=":")
    ax.set_yticks(range(len(names)), [label(name, longest=48) for name in names], fontsize=9)
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel=f"{metric}; the dotted line is the base rate's")
    return finished(ax, f"{result.folds['fold'].nunique()} folds: each one, and their mean", is_new)
