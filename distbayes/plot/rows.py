"""Why one row got its prediction."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.data.frames import is_pandas
from ..core.predicting.reasons import Reasons
from ..estimators.base import BayesClassifier
from .canvas import BLUE, GREY, ORANGE, axes_of, finished, label


def explanation(
    model: BayesClassifier, row: Any, *, toward: Any = None, top: int = 12, ax: Axes | None = None
) -> Figure:
    """The `top` features that speak most for or against a row's prediction, or the class `toward`, with their values.

    `row` is a dict, a pandas Series, or a frame or matrix of one row. The bars add up to the log-odds.
    """
    row = row.to_dict() if is_pandas(row) and row.ndim == 1 else row
    row = row[None] if isinstance(row, np.ndarray) and row.ndim == 1 else row
    terms = model.explain(row, toward=toward)
    if not isinstance(terms, pd.DataFrame) or len(terms) != 1:
        raise ValueError("plot.explanation takes one row that is in memory: a dict, a Series or a frame of one row.")
    position = model._class_to_explain(toward)
    found = model._frame_of(Reasons(model._model, position, top, against_too=True), row, [])
    prediction, probability, *cells = (found[name].tolist()[0] for name in found)
    reasons = [cells[start : start + 3] for start in range(0, len(cells), 3) if not pd.isna(cells[start])]
    names = [f"{label(name)} = {label(value)}" for name, value, _ in reasons]
    strengths = [strength for _, _, strength in reasons]
    colours, (*features, base) = [ORANGE if strength > 0 else BLUE for strength in strengths], terms.iloc[0]
    if n_others := len(features) - len(reasons):
        names.append(f"{n_others:,} other feature{'s' * (n_others > 1)}")
        strengths.append(sum(features) - sum(strengths))
    names, strengths = [*names, "(base)"], [*strengths, base]
    is_new, ax = ax is None, axes_of(ax, 5.5 + 0.075 * max(map(len, names)), 1.7 + 0.3 * len(names))
    lengths = np.nan_to_num(strengths, posinf=0, neginf=0)  # a prior of 0 makes the base infinite
    bars = ax.barh(range(len(names)), lengths, color=colours + [GREY] * (len(names) - len(colours)))
    ax.bar_label(bars, [f"{strength:+.2f}" for strength in strengths], padding=3, fontsize=8)
    ax.set_yticks(range(len(names)), names, fontsize=9)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.use_sticky_edges = False
    ax.margins(x=0.12, y=0.02)
    ax.invert_yaxis()
    explained = label(prediction if position is None else model.classes_[position])
    ax.set_xlabel(f"log-odds for {explained}")
    percent = "over 99.9%" if probability > 0.999 else "under 0.1%" if probability < 0.001 else f"{probability:.1%}"
    return finished(ax, f"Prediction: {label(prediction)}\nProbability of {explained}: {percent}", is_new)
