"""What a backend makes of the data that a user passes."""

from typing import Any, Protocol

from ..data.schema import Schema
from .aggregate import Dataset
from .output import Scorer


class Source(Protocol):
    """What a user passed as `X`: columns that can be given a label, or be scored."""

    columns: list[str]  # the features, unless some turn out to be the label or the weight
    all_columns: list[str]
    named: bool

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> Dataset:
        """`label` and `weight` are column names or hold one value per row. `weight` may be None."""

    def map(self, scorer: Scorer, features: list[str], keep: list[str]) -> Any:
        """The scorer's results, in a container like the source's, beside the columns to `keep`."""
