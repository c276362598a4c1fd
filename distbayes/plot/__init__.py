"""Matplotlib plots of fitted models and their evaluations. Each returns its figure."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError(
        "distbayes.plot needs Matplotlib. Install distbayes with its plot extra: pip install '.[plot]' in a clone."
    )

from .features import densities
from .quality import calibration, confusion_matrix
from .structure import dependencies, network

__all__ = ["calibration", "confusion_matrix", "densities", "dependencies", "network"]
