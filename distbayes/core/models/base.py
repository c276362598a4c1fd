"""What every fitted model is: settings and raw counts, from which its scorer is derived."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import pyarrow as pa

from ..contracts.aggregate import Dataset
from ..counting.counts import Counting, Counts
from ..counting.layout import all_scopes
from ..data.batch import Features, column_of, length_of, rows_of
from ..data.schema import Schema
from ..data.values import in_own_type
from ..learning.passes import Passes
from ..learning.structure import conditional_mutual_information, mutual_information
from ..scoring.smoothing import Smoothing
from ..settings import Settings, parse_size

_BLOCK_SCORES = 1 << 20


class CodeScorer(Protocol):
    """Scores encoded rows, given which features hold unseen codes."""

    def __call__(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        """Write log P(y, x) for each row and class."""

    def terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        """Write each feature's part of that to `out[feature]`, which holds zeros."""


@dataclass(frozen=True, eq=False)
class Model(ABC):
    settings: Any
    counts: Counts

    kind: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    arity: ClassVar[int]  # the model counts every set of this many features, unless it has its own `scopes`
    is_symmetric: ClassVar[bool] = False  # whether every feature is a parent of every other

    @classmethod
    def settings_from(cls, parameters: object) -> Settings:
        """A checked copy of the settings that `parameters` has as attributes."""
        values = {field.name: deepcopy(getattr(parameters, field.name)) for field in fields(cls.settings_type)}
        settings = cls.settings_type(**values)
        settings.validate()
        return settings

    @classmethod
    def learn(cls, data: Dataset, settings: Any) -> Self:
        return cls.of_counts(Passes(data, settings, cls.arity).count_all(), settings)

    @classmethod
    def of_counts(cls, counts: Counts, settings: Any) -> Self:
        """The model, with whatever structure the counts imply."""
        return cls(settings, counts)

    @abstractmethod
    def make_scorer(self) -> CodeScorer: ...

    def __post_init__(self) -> None:
        self.counts.tables.store.sort()  # so that the model does not depend on the order of the rows

    @property
    def schema(self) -> Schema:
        return self.counts.encoding.schema

    @property
    def scopes(self) -> np.ndarray:
        return all_scopes(len(self.schema.names), self.arity)

    def is_consistent(self) -> bool:
        """Whether the parts of a model that was read from a file fit each other."""
        return np.array_equal(self.counts.tables.scopes, self.scopes)

    @property
    def nbytes(self) -> int:
        return self.counts.tables.store.nbytes

    @property
    def coarsened(self) -> list[int]:
        """The features that were summarised less finely than usual, to fit the memory budget."""
        return list(self.counts.encoding.coarsened)

    @cached_property
    def smoothing(self) -> Smoothing:
        return Smoothing.of(self.counts, self.settings)

    @cached_property
    def _scorer(self) -> CodeScorer:
        return self.make_scorer()

    def log_scores(self, features: Features, out: np.ndarray) -> np.ndarray:
        """Write the log posterior of each row and class, up to a constant per row. Returns the rows' codes."""
        encoding = self.counts.encoding
        codes = encoding.encode(features)
        unseen = encoding.unseen(codes)
        if self.settings.handle_unknown == "error" and unseen.any():
            j = int(unseen.argmax())
            cell, type_ = column_of(features, j, codes[j].argmax(keepdims=True)), self.schema.features.types[j]
            value = str(in_own_type(cell, type_)[0]) if pa.types.is_temporal(type_) else cell[0].as_py()
            raise ValueError(
                f"Column {self.schema.names[j]!r} holds {value!r}, which was not seen in training. "
                "Fit with handle_unknown='ignore' to score such rows."
            )
        self._scorer(codes, unseen, out)
        if self.settings.class_prior is not None:
            with np.errstate(divide="ignore"):
                out += np.log(np.asarray(self.settings.class_prior, np.float64)) - self.smoothing.log_prior
        return codes

    def score_blocks(
        self, features: Features, out: np.ndarray | None = None, width: int = 1
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """The rows, codes and log scores of blocks that stay small for any number of classes, times a `width`."""
        n_rows, n_classes = length_of(features), len(self.counts.classes)
        for start in range(0, n_rows, step := max(1, _BLOCK_SCORES // (n_classes * width))):
            rows = slice(start, min(start + step, n_rows))
            block = features if n_rows <= step else rows_of(features, rows)
            scores = np.empty((rows.stop - start, n_classes)) if out is None else out[rows]
            yield rows, self.log_scores(block, scores), scores

    def feature_terms(self, features: Features, codes: np.ndarray) -> np.ndarray:
        """Each feature's part of the log scores, with the axes feature, row and class."""
        terms = np.zeros((*codes.shape, len(self.counts.classes)))
        self._scorer.terms(codes, self.counts.encoding.unseen(codes), terms)
        return terms

    def information(self) -> np.ndarray:
        """I(X_i; Y) for each feature."""
        return mutual_information(self.counts)

    def dependencies(self) -> np.ndarray:
        """I(X_i; X_j | Y) for each pair of features."""
        if self.arity < 2:
            raise AttributeError(
                "Naive Bayes counts no pairs of features, so it knows no dependencies. Fit TAN or AODE for those."
            )
        tables = self.counts.tables
        pairs = tables if self.arity == 2 else tables.margins(all_scopes(len(self.schema.names), 2))
        return conditional_mutual_information(replace(self.counts, tables=pairs))

    @property
    def edges(self) -> np.ndarray:
        """Each parent and child."""
        n_features = len(self.schema.names)
        return np.argwhere(~np.eye(n_features, dtype=bool)) if self.is_symmetric else np.empty((0, 2), np.int64)

    def counting(self) -> Counting:
        """The aggregate that counts more rows as these were counted."""
        budget = parse_size(self.settings.max_table_size)
        return Counting(self.counts.encoding, self.counts.classes, self.scopes, budget)

    def with_counts(self, counts: Counts) -> Self:
        return self.of_counts(counts, self.settings)

    def with_rows(self, data: Dataset) -> Self:
        return self.with_counts(self.counting().merge(self.counts, data.aggregate(self.counting())))

    def with_model(self, other: Self) -> Self:
        return self.with_counts(self.counting().merge(self.counts, other.counts))

    def __getstate__(self) -> dict[str, Any]:
        """Whatever was derived is derived again where it is needed, rather than shipped."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
