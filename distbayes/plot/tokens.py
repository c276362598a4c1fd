"""The tokens that mark each class."""

import numpy as np
from matplotlib.axes import Axes

from ..core.models.base import Model
from .canvas import label

_MAX_TOKENS = 12


def draw_tokens(ax: Axes, model: Model, feature: int, classes: np.ndarray) -> None:
    """For each of some classes, the tokens that tell most for it, and how much commoner they are there."""
    counts, totals, spell = model.token_counts(feature)
    inside, class_totals = counts[:, classes], totals[classes]
    elsewhere, unit = counts.sum(axis=1, keepdims=True) - inside, model.counts.totals.unit
    ratios = (inside + unit) / (class_totals + unit) / ((elsewhere + unit) / (totals.sum() - class_totals + unit))
    log_ratios, names = np.log2(ratios), list[str]()
    # Squared, or the commonest words would win with the slightest difference.
    evidence = inside * log_ratios.clip(0) ** 2
    for c in range(len(classes)):
        rows = np.argsort(-evidence[:, c], kind="stable")[: max(1, _MAX_TOKENS // len(classes))]
        rows = rows[evidence[rows, c] > 0]
        ax.bar(len(names) + np.arange(len(rows)), log_ratios[rows, c], color=f"C{c}")
        names += map(label, spell(rows))
    ax.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor", fontsize=8)
    ax.set_ylabel("log₂ ratio to other classes")
