"""Weighted KDB, as a scikit-learn estimator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from ..core.models.weighted.learning.threads import at_most
from ..core.models.weighted.model import WeightedKDB
from ..core.settings.classifiers import WeightedSettings
from ..core.settings.values import is_count
from .base import BayesClassifier, not_offered


def _within_n_jobs(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def limited(self: BayesClassifier, *args: Any, **kwargs: Any) -> Any:
        is_given = is_count(self.n_jobs, -(2**31)) and self.n_jobs  # the method itself refuses what is not valid
        with at_most(effective_n_jobs(self.n_jobs if is_given else -1)):
            return method(self, *args, **kwargs)

    return limited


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
    fit, partial_fit = _within_n_jobs(BayesClassifier.fit), _within_n_jobs(BayesClassifier.partial_fit)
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
