"""Matplotlib plots of fitted models and of the reports on them. Each returns its figure."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError(
        "distbayes.plot needs Matplotlib. Install distbayes with its plot extra: pip install '.[plot]' in a clone."
    )

from .changes import drift
from .features import densities
from .quality import calibration, comparison, confusion_matrix, curves, lift, precision_recall, roc
from .rows import explanation
from .structure import dependencies, network

__all__ = [
    "calibration",
    "comparison",
    "confusion_matrix",
    "curves",
    "densities",
    "dependencies",
    "drift",
    "explanation",
    "lift",
    "network",
    "precision_recall",
    "roc",
]
