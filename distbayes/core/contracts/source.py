"""What a backend makes of the data that a user passes as `X`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

from ..data.schema import Schema
from .aggregate import Dataset
from .output import Output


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
    def write(
        self, output: Output, features: list[str], keep: list[str], url: str, storage_options: Mapping[str, Any]
    ) -> None:
        """Write the columns to `keep` and the output's results to a folder of parquet files."""
