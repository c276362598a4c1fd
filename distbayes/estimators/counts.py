"""Naive Bayes for matrices of counts, as scikit-learn estimators."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from ..core.contracts.source import Source
from ..core.data.frames import select
from ..core.data.vectors import is_vectors, vector_table
from ..core.models.multinomial.model import Bernoulli, Complement, Multinomial
from ..core.settings.classifiers import BernoulliSettings, ComplementSettings, MultinomialSettings
from ..memory import MemorySource
from .base import BayesClassifier
from .inputs import matrix_of, source_of


class CountClassifier(BayesClassifier):
    """The base of the classifiers of counts. They take a matrix as one feature, so that its width costs nothing."""

    def _training_source(self, X: Any) -> Source:
        return source_of(X, self.n_jobs) if (matrix := matrix_of(X)) is None else self._source_of_vectors(matrix)

    def _source(self, X: Any) -> Source:
        if not self._holds_vectors:
            return source_of(X, self.n_jobs)
        if (matrix := matrix_of(X.data if isinstance(X, MemorySource) else X)) is None:
            source = source_of(X, self.n_jobs)
            if not (isinstance(source, MemorySource) and len(source.columns) == self.n_features_in_ > 1):
                return source
            matrix = np.column_stack(select(source.data, source.columns).columns)
        if matrix.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return self._source_of_vectors(matrix)

    def _source_of_vectors(self, matrix: Any) -> Source:
        if not (isinstance(matrix, np.ndarray) or sparse.issparse(matrix)):
            from ..dask.vectors import DaskVectorSource

            return DaskVectorSource(matrix)
        source = source_of(vector_table(matrix), self.n_jobs)
        source.named = False
        return source

    @property
    def _holds_vectors(self) -> bool:
        types = self._model.schema.features.types
        return len(types) != self._model.width or is_vectors(types[0])

    @property
    def n_features_in_(self) -> int:
        return self._model.width

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self._holds_vectors:
            raise AttributeError("feature_names_in_ is set only by a fit on named columns.")
        return super().feature_names_in_

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of what a count tells about the class."""
        information = self._model.column_information()
        return information / (information.sum() or 1)

    @property
    def class_count_(self) -> np.ndarray:
        """The weight of each class."""
        return self._model.counts.class_counts().astype(np.float64)

    @property
    def class_log_prior_(self) -> np.ndarray:
        given = self._model.settings.class_prior
        with np.errstate(divide="ignore"):
            return self._model.smoothing.log_prior.copy() if given is None else np.log(given)

    @property
    def feature_count_(self) -> np.ndarray:
        """The sum of each column, classes by columns."""
        return self._model.sums.T.copy()

    @property
    def feature_log_prob_(self) -> np.ndarray:
        """What one count adds to the score, classes by columns."""
        return self._model.weights().T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.positive_only, tags.classifier_tags.poor_score = False, True, True
        return tags


@dataclass(eq=False, repr=False)
class MultinomialNB(CountClassifier, MultinomialSettings):
    """Naive Bayes for counts, such as those of words: each class draws them from a distribution of its own.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> from distbayes import MultinomialNB
    >>> MultinomialNB().fit([[3, 0], [0, 3]], ["A", "B"]).predict_proba([[1, 0]])
    array([[0.8, 0.2]])
    """

    model_type = Multinomial


@dataclass(eq=False, repr=False)
class ComplementNB(CountClassifier, ComplementSettings):
    """Naive Bayes for counts that judges each class by the counts of all the others, which suits unequal classes.

    Parameters
    ----------
    {parameters}
    """

    model_type = Complement


@dataclass(eq=False, repr=False)
class BernoulliNB(CountClassifier, BernoulliSettings):
    """Naive Bayes for whether each column is present, in which an absence is evidence too.

    Parameters
    ----------
    {parameters}
    """

    model_type = Bernoulli

    def _source_of_vectors(self, matrix: Any) -> Source:
        if sparse.issparse(matrix) and not matrix.has_canonical_format:  # a cell may be stored in parts
            (matrix := matrix.copy()).sum_duplicates()
        return super()._source_of_vectors(matrix)

    @property
    def feature_log_prob_(self) -> np.ndarray:
        """The logarithm of the probability that each column is present, classes by columns."""
        return self._model.log_probabilities(of_presence=True).T
