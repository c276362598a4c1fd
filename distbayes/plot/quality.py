"""How good the predictions are."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.analysis.evaluation import Evaluation
from .canvas import axes_of, finished, heat_map, label


def confusion_matrix(evaluation: Evaluation, *, ax: Axes | None = None) -> Figure:
    """True against predicted classes, coloured by the share of the true class."""
    matrix = evaluation.confusion_matrix
    totals = matrix.sum(axis=1, keepdims=True)
    shares = matrix / np.where(totals, totals, 1)
    own, ax = ax is None, heat_map(ax, shares, evaluation.classes, "share of the true class", vmin=0, vmax=1)
    if len(matrix) <= 12:
        for (row, column), n in np.ndenumerate(matrix):
            colour, size = "white" if shares[row, column] > 0.6 else "black", 10 if len(matrix) < 6 else 7
            ax.text(column, row, f"{n:,.0f}", ha="center", va="center", color=colour, fontsize=size)
    ax.set(xlabel="predicted class", ylabel="true class")
    return finished(ax, f"Accuracy {evaluation.accuracy:.1%}", own)


def calibration(evaluation: Evaluation, *, ax: Axes | None = None) -> Figure:
    """How often a class occurred, against the probability that it was given. Larger dots hold more rows."""
    table, own, ax = evaluation.calibration, ax is None, axes_of(ax, 4.8, 4.8)
    ax.plot([0, 1], [0, 1], color="grey", linestyle=":")
    ax.plot(table["predicted"], table["observed"], color="#35506b")
    areas = 15 + 250 * table["rows"] / table["rows"].max()
    ax.scatter(table["predicted"], table["observed"], areas, "#e8883a", zorder=3)
    of = label(evaluation.classes[1]) if len(evaluation.classes) == 2 else "the predicted class"
    ax.set(xlabel=f"probability of {of}", ylabel="observed rate", aspect="equal")
    return finished(ax, f"Calibration (log-loss {evaluation.log_loss:.3f})", own)
