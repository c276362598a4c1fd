"""Weighted KDB, as a scikit-learn estimator."""

from dataclasses import dataclass

import numpy as np

from ..core.models.weighted.model import WeightedKDB
from ..core.settings.classifiers import WeightedSettings
from .base import BayesClassifier, not_offered


@dataclass(eq=False, repr=False)
class WeightedKDBClassifier(BayesClassifier, WeightedSettings):
    """The most accurate of the classifiers, with calibrated probabilities and nothing to tune.

    It takes KDB's structure, shrinks each estimate toward the one with a parent fewer, and weighs
    every step by how well it predicts rows that were left out.

    Parameters
    ----------
    {parameters}
    """

    model_type = WeightedKDB
    merge = not_offered("Weighted KDB models cannot merge, since each has its own weights. Use partial_fit.")

    @property
    def weights_(self) -> np.ndarray:
        """Per feature, the weight of its own value and then of each of its parents. 0 beyond the last."""
        return self._model.weights.copy()

    @property
    def order_(self) -> np.ndarray:
        """The features by falling mutual information with the class."""
        return self._model.order.copy()

    @property
    def parents_(self) -> list[np.ndarray]:
        """Each feature's parents, the strongest dependence first."""
        return [parents.copy() for parents in self._model.parents]
