"""The count-based classifiers, as scikit-learn estimators."""

from dataclasses import dataclass

import numpy as np

from .base import BayesClassifier
from .core.models.averaged import A2DE, AODE, AveragedSettings
from .core.models.hidden import HiddenNaiveBayes
from .core.models.kdb import KDB, KDBSettings
from .core.models.naive import NaiveBayes
from .core.models.tan import TAN
from .core.settings import DiscreteSettings


@dataclass(eq=False, repr=False)
class NaiveBayesClassifier(BayesClassifier, DiscreteSettings):
    """Naive Bayes: each feature depends on the class alone.

    Parameters
    ----------
    {n_bins}
    {parameters}

    Examples
    --------
    >>> from distbayes import NaiveBayesClassifier
    >>> model = NaiveBayesClassifier().fit([["red"], ["red"], ["red"], ["blue"]], ["A", "A", "A", "B"])
    >>> model.predict_proba([["red"], ["green"]]).round(2)
    array([[0.84, 0.16],
           [0.67, 0.33]])
    """

    model_type = NaiveBayes


@dataclass(eq=False, repr=False)
class TANClassifier(BayesClassifier, DiscreteSettings):
    """Tree-augmented naive Bayes: each feature also depends on one other, chosen to form the best tree.

    Parameters
    ----------
    {n_bins}
    {parameters}
    """

    model_type = TAN

    @property
    def parents_(self) -> np.ndarray:
        """Each feature's parent, and -1 for the first, which is the root."""
        return self._model.parents.copy()


@dataclass(eq=False, repr=False)
class KDBClassifier(BayesClassifier, KDBSettings):
    """The k-dependence Bayesian classifier: each feature also depends on up to k more informative ones.

    Parameters
    ----------
    k : int, default=2
        The most parents that a feature may have. 0 is naive Bayes.
    {n_bins}
    {parameters}

    Examples
    --------
    >>> from distbayes import KDBClassifier
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> KDBClassifier(k=1).fit(X * 5, [0, 1, 1, 0] * 5).predict(X)
    array([0, 1, 1, 0])
    """

    model_type = KDB

    @property
    def order_(self) -> np.ndarray:
        """The features by falling mutual information with the class."""
        return self._model.order.copy()

    @property
    def parents_(self) -> list[np.ndarray]:
        """Each feature's parents, the strongest dependence first."""
        return [parents.copy() for parents in self._model.parents]


@dataclass(eq=False, repr=False)
class AODEClassifier(BayesClassifier, AveragedSettings):
    """Averaged one-dependence estimators: a mean over each feature as the parent of all the others.

    Parameters
    ----------
    min_count : float, default=1
        How often a value must have been seen to act as a parent.
    {n_bins}
    {parameters}
    """

    model_type = AODE


@dataclass(eq=False, repr=False)
class A2DEClassifier(BayesClassifier, AveragedSettings):
    """Averaged two-dependence estimators: a mean over each pair of features as the parents of all the others.

    Parameters
    ----------
    min_count : float, default=1
        How often a pair of values must have been seen to act as parents.
    {n_bins}
    {parameters}
    """

    model_type = A2DE


@dataclass(eq=False, repr=False)
class HiddenNaiveBayesClassifier(BayesClassifier, DiscreteSettings):
    """Hidden naive Bayes: each feature's parent is a weighted blend of all the others.

    Parameters
    ----------
    {n_bins}
    {parameters}
    """

    model_type = HiddenNaiveBayes

    @property
    def weights_(self) -> np.ndarray:
        """Row i holds the weight of each other feature as the parent of feature i."""
        return self._model.weights.copy()
