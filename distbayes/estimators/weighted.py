"""Weighted KDB, as a scikit-learn estimator."""

from dataclasses import dataclass

import numpy as np

from ..core.models.weighted.model import WeightedKDB
from ..core.settings.classifiers import WeightedSettings
from .base import BayesClassifier, not_offered


@dataclass(eq=False, repr=False)
class WeightedKDBClassifier(BayesClassifier, WeightedSettings):
    """The most accurate of the classifiers, with calibrated probabilities and nothing to tune.

    It counts the classes in ever smaller cells along chains of features, shrinks each estimate toward the one
    before, and weighs every link by how well it predicts rows that were left out. It starts from KDB's chains, of up
    to ``k`` parents, and searches for more where it still errs. With ``k=0`` each feature stands alone.

    ``alpha`` smooths only the shares of the classes, and so matters little. A value that training never saw ends
    the chains that meet it, so ``handle_unknown="smooth"`` is the same as ``"ignore"``.

    Parameters
    ----------
    {parameters}
    """

    model_type = WeightedKDB
    merge = not_offered("Weighted KDB models cannot merge, since each has its own weights. Use partial_fit.")

    @property
    def weights_(self) -> np.ndarray:
        """Row i holds the weights of the first link, the second, and so on, summed over the chains that start at i."""
        return self._model.weights_by_feature()

    @property
    def chains_(self) -> list[list[tuple[list[str], float]]]:
        """For each link of each chain, the names of the columns that it looks at, and its weight."""
        return self._model.named_chains()

    @property
    def order_(self) -> np.ndarray:
        """The features by falling mutual information with the class."""
        return self._model.network.order.copy()

    @property
    def parents_(self) -> list[np.ndarray]:
        """For each feature, up to ``k`` earlier ones in ``order_`` that share a chain with it, the strongest first."""
        return [parents.copy() for parents in self._model.network.parents]
