"""The classifiers, as scikit-learn estimators."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..core.encoding.encoders import Intervals
from ..core.models.averaged import A2DE, AODE
from ..core.models.base import Model
from ..core.models.flexible import model as flexible
from ..core.models.hidden import HiddenNaiveBayes
from ..core.models.kdb import KDB
from ..core.models.naive import NaiveBayes
from ..core.models.tan import TAN
from ..core.settings.classifiers import (
    AveragedSettings,
    DiscreteSettings,
    FlexibleSettings,
    KDBSettings,
)
from ..core.storage import files
from .base import BayesClassifier, not_offered
from .counts import BernoulliNB as BernoulliNB
from .counts import ComplementNB as ComplementNB
from .counts import CountClassifier
from .counts import MultinomialNB as MultinomialNB
from .weighted import WeightedKDBClassifier as WeightedKDBClassifier


@dataclass(eq=False, repr=False)
class NaiveBayesClassifier(BayesClassifier, DiscreteSettings):
    """Naive Bayes: each feature depends on the class alone.

    Parameters
    ----------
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
    {parameters}
    """

    model_type = AODE


@dataclass(eq=False, repr=False)
class A2DEClassifier(BayesClassifier, AveragedSettings):
    """Averaged two-dependence estimators: a mean over each pair of features as the parents of all the others.

    Parameters
    ----------
    {parameters}
    """

    model_type = A2DE


@dataclass(eq=False, repr=False)
class HiddenNaiveBayesClassifier(BayesClassifier, DiscreteSettings):
    """Hidden naive Bayes: each feature's parent is a weighted blend of all the others.

    Parameters
    ----------
    {parameters}
    """

    model_type = HiddenNaiveBayes

    @property
    def weights_(self) -> np.ndarray:
        """Row i holds the weight of each other feature as the parent of feature i."""
        return self._model.weights.copy()


@dataclass(eq=False, repr=False)
class FlexibleNaiveBayes(BayesClassifier, FlexibleSettings):
    """Naive Bayes in which each numeric feature has a Gaussian kernel density per class.

    The densities come from a bounded sample, so the model's size and speed level off as rows are added.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> from distbayes import FlexibleNaiveBayes
    >>> X, y = [[-2.1], [-1.9], [1.9], [2.1], [-0.1], [0.1]], ["edge"] * 4 + ["middle"] * 2
    >>> FlexibleNaiveBayes(bandwidth=0.2).fit(X, y).predict([[-2.0], [0.0], [2.0]])
    array(['edge', 'middle', 'edge'], dtype=object)
    """

    model_type = flexible.FlexibleNaiveBayes
    forget = not_offered("Flexible naive Bayes cannot forget, since its samples do not keep rows apart.")

    @property
    def class_prior_(self) -> np.ndarray:
        """``class_prior`` if it was given, and otherwise each class's share of the weight."""
        given = self._model.settings.class_prior
        return np.exp(self._model.smoothing.log_prior) if given is None else np.array(given, np.float64)

    @property
    def bandwidth_(self) -> np.ndarray:
        """The kernel widths, classes by features, in standard deviations. NaN for categorical features."""
        widths = np.full((len(self.classes_), self.n_features_in_), np.nan)
        for j, feature in self._model.densities.items():
            widths[:, j] = feature.widths
        return widths

    @property
    def n_categories_(self) -> np.ndarray:
        """Per feature, its categories, or 0 if it is numeric."""
        return super().n_categories_ * [not isinstance(own, Intervals) for own in self._model.counts.encoding.encoders]


def estimator_type(model_type: type[Model]) -> type[BayesClassifier]:
    types = BayesClassifier.__subclasses__() + CountClassifier.__subclasses__()
    return next(type_ for type_ in types if getattr(type_, "model_type", None) is model_type)


def estimator_of(model: Model) -> BayesClassifier:
    """The fitted estimator around a core model."""
    estimator = estimator_type(type(model))(**asdict(model.settings))
    estimator.model_ = model
    return estimator


def load(path: files.Path, *, storage_options: Mapping[str, Any] | None = None) -> BayesClassifier:
    """Open a model file, local or at an fsspec URL, as a fitted estimator. Opening it runs no code."""
    return estimator_of(files.load(path, storage_options))
