"""What the engines ask of files, whatever their format: a schema, splits to share out, and a reader."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import pyarrow as pa

ROW = "\0row"  # can be read like any column: a number for each row, which rises through the scan

Split = Any  # one task's share of the rows, in whatever form the format's reader takes


class Reader(Protocol):
    """Reads some columns of a scan. It is pickled, and runs on the workers."""

    @property
    def schema(self) -> pa.Schema: ...

    def tables(self, split: Split) -> Iterator[pa.Table]:
        """The rows of a split that pass the filters, as tables of about a batch each."""


class Scan(ABC):
    """Files with a choice of columns and rows. None of their rows has been read yet."""

    columns: list[str]  # those that were selected
    stored_columns: list[str]  # those that the data holds, selected or not
    all_columns: list[str]  # those that can be read, which include the keys of folders above the data
    urls: list[str]  # every file that was found, whether or not the filters rule it out
    n_rows: int  # before filters

    @abstractmethod
    def splits(self, n_splits: int) -> list[Split]:
        """From one to `n_splits` shares of about equal size, which together hold every row once, in order."""

    @abstractmethod
    def row_bounds(self, splits: list[Split]) -> list[int]:
        """The first `ROW` of each split, and then the last of all."""

    @abstractmethod
    def reader(self, columns: Sequence[str], fitted: Mapping[str, pa.DataType] | None = None) -> Reader:
        """A reader of some columns. Those that the files leave untyped are parsed as their `fitted` types."""
