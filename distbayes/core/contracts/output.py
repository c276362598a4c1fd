"""Functions of rows, as backends see them when they predict."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..data.batch import Features, feature_batches
from ..data.frames import Table
from ..data.schema import Schema


class Scorer(Protocol):
    """A function of rows that gives one result, or one per class, for each."""

    @property
    def schema(self) -> Schema: ...

    @property
    def names(self) -> list[str]:
        """What to call the columns of the result in a table."""

    @property
    def example(self) -> np.ndarray:
        """A result for one row, which shows the shape and type of all."""

    @property
    def type(self) -> pa.DataType:
        """The results' type in Arrow's terms, which unlike NumPy's has time zones and decimals."""

    def __call__(self, features: Features, out: np.ndarray) -> None: ...


class Columns(Protocol):
    """A function of a table of features that gives columns of any types, to be written to files."""

    @property
    def schema(self) -> Schema: ...

    @property
    def fields(self) -> pa.Schema: ...

    def __call__(self, features: pa.Table) -> list[pa.Array]: ...


@dataclass(frozen=True)
class ScorerColumns:
    """A scorer's results as `Columns`."""

    scorer: Scorer

    @property
    def schema(self) -> Schema:
        return self.scorer.schema

    @property
    def fields(self) -> pa.Schema:
        return pa.schema([(name, self.scorer.type) for name in self.scorer.names])

    def __call__(self, features: pa.Table) -> list[pa.Array]:
        return [pa.array(np.ascontiguousarray(column)) for column in np.atleast_2d(score_all(self.scorer, features).T)]


def allocate(scorer: Scorer, n_rows: int) -> np.ndarray:
    example = scorer.example
    return np.empty((n_rows, *example.shape[1:]), example.dtype)


def score_rows(scorer: Scorer, table: Table, out: np.ndarray, rows: range | None = None) -> np.ndarray:
    for span, features in feature_batches(table, rows):
        scorer(features, out[span])
    return out


def score_all(scorer: Scorer, table: Table) -> np.ndarray:
    return score_rows(scorer, table, allocate(scorer, table.shape[0]))
