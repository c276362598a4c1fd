"""The models of counts. They differ only in how they turn the sums of the columns into one weight for each."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...contracts.aggregate import Learner
from ...counting.counts import Counting, Counts
from ...counting.documents import Document, check_array, ensure, load_counts
from ...counting.layout import all_scopes
from ...data.schema import Schema
from ...encoding.classes import Classes
from ...encoding.encoding import Encoding
from ...learning.checks import check_labels, check_rows
from ...learning.driver import state_of, together
from ...scoring.description import Form, Sum
from ...scoring.smoothing import Smoothing
from ...settings.classifiers import BernoulliSettings, ComplementSettings, CountSettings, MultinomialSettings
from ...settings.values import parse_size
from ...text.counting import TokenCounts, checked_remainder, with_classes
from ..base import Model
from .nonzeros import column_name
from .sums import ColumnSumming, ColumnSums
from .term import LinearTerm


@dataclass(frozen=True, eq=False)
class CountModel(Model):
    """Its features are either numeric columns or one column of vectors. Its `counts` hold only the classes."""

    settings: CountSettings
    columns: ColumnSums

    arity, has_choices = 1, False

    @classmethod
    def learn(cls, schema: Schema, settings: CountSettings) -> Learner[Self]:
        n_features, budget = len(schema.names), parse_size(settings.max_table_size)
        summing, encoding = cls.summing_of(schema, settings), Encoding.blank(schema).with_bags(tuple(range(n_features)))
        counting = Counting(encoding, Classes.none(schema.label), all_scopes(n_features, 1), budget)
        counts, columns = yield from together(state_of(counting), state_of(summing))
        check_rows(counts.totals, counts.classes.name, "fit")
        check_labels(counts.classes, counts.totals, settings)
        if not columns.width:
            raise ValueError(f"Column {schema.names[0]!r} holds only empty vectors.")
        return cls(settings, counts, columns)

    @classmethod
    def summing_of(cls, schema: Schema, settings: Any) -> ColumnSumming:
        return ColumnSumming(schema, parse_size(settings.max_table_size))

    @property
    def summing(self) -> ColumnSumming:
        """The aggregate that sums more rows as these were summed."""
        return self.summing_of(self.schema, self.settings)

    # Scoring

    @cached_property
    def sums(self) -> np.ndarray:
        """By column and class, with the classes that have been declared but not yet seen."""
        return with_classes(self.columns.sums, self.columns.classes, self.counts.classes)

    @cached_property
    def smoothing(self) -> Smoothing:
        """Weights are frequencies however small they are, as in scikit-learn and MLlib."""
        smoothing, fit_prior = Smoothing.of(self.counts, self.settings), getattr(self.settings, "fit_prior", False)
        alpha, per_class = float(self.settings.alpha), smoothing.class_counts
        shares = per_class + alpha * (fit_prior == "smoothed") if fit_prior else np.ones(len(per_class))
        log_prior = np.log(np.maximum(shares / shares.sum(), 1e-300))  # a declared class may have no rows yet
        return replace(smoothing, alpha=alpha, log_prior=log_prior)

    @abstractmethod
    def weights(self) -> np.ndarray:
        """What one count adds to the score, by column and class."""

    def form(self) -> Form:
        return Sum(self.smoothing.log_prior, terms=[])

    @cached_property
    def bag_term(self) -> LinearTerm:
        return LinearTerm(self.schema.names, self.weights(), self.summing.threshold)

    # Describing

    @property
    def width(self) -> int:
        return len(self.columns.sums)

    @property
    def nbytes(self) -> int:
        return self.columns.sums.nbytes

    def bag_treatments(self) -> dict[int, str]:
        n_features = len(self.schema.names)
        return dict.fromkeys(range(n_features), "count" if n_features == self.width else f"{self.width:,} counts")

    def token_counts(self, feature: int) -> TokenCounts:
        columns = np.arange(self.width).reshape(len(self.schema.names), -1)[feature]

        def spell(rows: np.ndarray) -> list[str]:
            return [column_name(self.schema.names, self.width, j) for j in columns[rows]]

        return TokenCounts(self.sums[columns], _totals(self.sums), spell)

    def column_information(self) -> np.ndarray:
        """What each column adds to the mutual information between the class and the column that a count falls in."""
        joint = self.sums / (self.sums.sum() or 1)
        columns, classes = np.nonzero(joint)
        cells, independent = joint[columns, classes], joint.sum(axis=1)[columns] * joint.sum(axis=0)[classes]
        return np.bincount(columns, cells * np.log(cells / independent), self.width).clip(0)

    def information(self) -> np.ndarray:
        return self.column_information().reshape(len(self.schema.names), -1).sum(axis=1)

    # Updating

    def with_counts(self, counts: Counts) -> Self:
        return replace(self, counts=counts)

    def with_rows(self) -> Learner[Self]:
        summing = self.summing
        counted, columns = yield from together(super().with_rows(), state_of(summing))
        return replace(counted, columns=summing.merge(self.columns, columns))

    def without_rows(self) -> Learner[Self]:
        summing = self.summing
        counted, removed = yield from together(super().without_rows(), state_of(summing))
        rest = summing.merge(self.columns, ColumnSums.of(removed.classes, -removed.sums))
        sums = checked_remainder(rest.sums, (self.columns.sums, removed.sums))
        classes, kept = rest.classes.among(counted.counts.classes)
        return replace(counted, columns=ColumnSums.of(classes, np.ascontiguousarray(sums[:, kept])))

    def with_model(self, other: Self) -> Self:
        columns = self.summing.merge(self.columns, other.columns)
        return replace(super().with_model(other), columns=columns)

    # Saving

    def to_document(self) -> Document:
        return super().to_document() | {"learned": {"sums": self.sums}}

    @classmethod
    def from_document(cls, document: Document, settings: CountSettings) -> Self:
        counts, sums = load_counts(document["counts"]), document["learned"]["sums"]
        check_array(sums, "sums", np.float64, (None, len(counts.classes)), least=0)
        return cls(settings, counts, ColumnSums.of(counts.classes, sums))

    def check_parts(self) -> None:
        super().check_parts()
        n_features = len(self.schema.names)
        ensure(self.width and n_features in (1, self.width) and len(self.counts.encoding.bags) == n_features, "sums")


def _totals(values: np.ndarray) -> np.ndarray:
    """For each class. With few classes, `sum` is several times slower."""
    return np.einsum("jc->c", values)


def _log_shares(sums: np.ndarray, alpha: float) -> np.ndarray:
    """Each column's smoothed share of its class's counts."""
    shares = sums + alpha
    np.log(shares, out=shares)
    shares -= np.log(_totals(sums) + alpha * len(sums))
    return shares


class Multinomial(CountModel):
    kind, settings_type = "multinomial-nb", MultinomialSettings

    def weights(self) -> np.ndarray:
        return _log_shares(self.sums, self.smoothing.alpha)


class Complement(CountModel):
    """A column speaks for a class as far as it is rare in the others (Rennie and others, 2003)."""

    settings: ComplementSettings

    kind, settings_type = "complement-nb", ComplementSettings

    def weights(self) -> np.ndarray:
        logs = _log_shares(np.einsum("jc->j", self.sums)[:, None] - self.sums, self.smoothing.alpha)
        return logs / np.minimum(_totals(logs), -1e-300) if self.settings.norm else -logs


class Bernoulli(CountModel):
    """The score of a row of zeros is the intercept, and each column that is present changes it."""

    kind, settings_type = "bernoulli-nb", BernoulliSettings

    @classmethod
    def summing_of(cls, schema: Schema, settings: BernoulliSettings) -> ColumnSumming:
        return replace(super().summing_of(schema, settings), threshold=settings.binarize, is_binary=True)

    def log_probabilities(self, of_presence: bool) -> np.ndarray:
        """The logarithm of the probability that each column is present, or absent, by column and class."""
        alpha, per_class = self.smoothing.alpha, self.smoothing.class_counts
        logs = self.sums.copy() if of_presence else np.subtract(per_class, self.sums)
        np.maximum(logs, 0, out=logs)  # in place throughout, since a million columns make large arrays
        logs += alpha
        logs /= per_class + 2 * alpha
        return np.log(logs, out=logs)

    @cached_property
    def _weights_and_intercept(self) -> tuple[np.ndarray, np.ndarray]:
        weights, absent = self.log_probabilities(of_presence=True), self.log_probabilities(of_presence=False)
        weights -= absent
        return weights, self.smoothing.log_prior + _totals(absent)

    def weights(self) -> np.ndarray:
        return self._weights_and_intercept[0]

    def form(self) -> Form:
        return Sum(self._weights_and_intercept[1], terms=[])
