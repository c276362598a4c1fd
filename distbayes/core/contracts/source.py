"""What a backend makes of the data that a user passes as `X`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Self

import pyarrow as pa

from ..data.schema import Schema
from .aggregate import Dataset
from .output import Output

PartWriter = Callable[[pa.Schema, Iterable[pa.Table]], str]  # writes one task's rows as a file, and returns its path


class Source(ABC):
    """Columns that can be given a label and fitted, or be scored."""

    columns: list[str]  # the features, unless some turn out to be the label or the weight
    all_columns: list[str]  # those that can be named, as a label or a column to keep
    named: bool = True  # otherwise the names are made up, and columns are matched by position

    def select(self, columns: Sequence[str]) -> Self:
        """The same rows, with these columns as the features."""
        selected = copy(self)
        selected.columns = list(columns)
        return selected

    def name_of(self, column: Any) -> str | None:
        """The name of a series that is one of the source's own columns. None for anything else."""
        return None

    @abstractmethod
    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> Dataset:
        """`label` and `weight` are column names or hold one value per row.

        `weight` may be None. So may `label`, for a pass that needs none: every row is then of one class.
        """

    @abstractmethod
    def map(self, output: Output, features: list[str], keep: list[str]) -> Any:
        """The output's results, in a container like the source's, beside the columns to `keep`."""


class WritingSource(Source):
    """A source whose workers can write their results to files themselves."""

    @abstractmethod
    def write_parts(
        self, writer: PartWriter, columns: list[str], fitted: Mapping[str, pa.DataType] | None
    ) -> list[str]:
        """Have each task hand these columns of its rows to `writer`. Returns the paths, at least one, in row order."""
