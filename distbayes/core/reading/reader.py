"""What a file format provides, and reading it as tables of one schema. This part runs on the workers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..data.batch import coalesced
from ..data.text import BYTES, TEXT
from ..data.values import canonical
from .discovery import File
from .filters import Filters
from .hive import key_column

ROW = "\0row"  # can be read like any column: a number for each row, which rises through the scan
_ROWS_PER_OPEN = 1 << 20  # an open file keeps all that it has fetched from remote storage


class Contents(NamedTuple):
    """A file's columns, and the chunks that can be read apart."""

    schema: pa.Schema
    chunks: dict[Any, int]  # the number of rows at each address, such as a row group's number
    index_columns: Collection[str] = ()  # these label the rows, and are not features unless asked for


class FileFormat(ABC):
    """How to read one file. Listing, hive keys, one schema, filters and splits are shared by all formats."""

    name: str

    @abstractmethod
    def inspect(self, file: File, filters: Filters) -> Contents:
        """Describe a file. Chunks in which no row can pass the filters may be left out."""

    @abstractmethod
    def read(self, file: File, addresses: list[Any], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Every row of some chunks, with the columns of `schema`, in any types that can be cast to those."""

    def empty_columns(self, file: File, names: Collection[str]) -> Collection[str]:
        """Which of these columns are known to hold only nulls, so that their declared types can be ignored."""
        return ()


class Chunk(NamedTuple):
    file: File
    columns: frozenset[str]  # those that are read from the file
    address: Any
    n_rows: int
    first_row: int  # among all those scanned


Split = list[Chunk]  # one task's share of the rows


@dataclass(frozen=True)
class Reader:
    format: FileFormat
    schema: pa.Schema
    filters: Filters
    filter_schema: pa.Schema

    def tables(self, split: Split) -> Iterator[pa.Table]:
        """The rows of a split that pass the filters, as tables of about a batch each."""
        runs = groupby(split, lambda chunk: (chunk.file, chunk.first_row // _ROWS_PER_OPEN))
        return coalesced(table for (file, _), chunks in runs for table in self._read(file, list(chunks)))

    def _read(self, file: File, chunks: list[Chunk]) -> Iterator[pa.Table]:
        stored = {field.name: field for field in (*self.filter_schema, *self.schema) if field.name in chunks[0].columns}
        start = chunks[0].first_row
        with file.named_in_errors(self.format.name):
            for batch in self.format.read(file, [chunk.address for chunk in chunks], pa.schema(stored.values())):
                if ROW in self.schema.names:
                    batch = batch.append_column(ROW, np.arange(start, start + len(batch)))
                start += len(batch)
                table = _conform(batch, file, self.schema)
                if self.filter_schema:
                    table = table.filter(self.filters.mask(_conform(batch, file, self.filter_schema)))
                yield table
        if start - chunks[0].first_row != sum(chunk.n_rows for chunk in chunks):
            raise ValueError(f"{file.path!r} changed after it was listed. Scan the data again.")


def _conform(batch: pa.RecordBatch, file: File, schema: pa.Schema) -> pa.Table:
    """The batch with exactly the columns and types of `schema`: hive keys are added, and absent columns are null."""
    stored, columns = dict(zip(batch.schema.names, batch.columns, strict=True)), []
    for name, type_ in zip(schema.names, schema.types, strict=True):
        column = stored.get(name)
        if name in file.keys:
            column = key_column(file.keys[name], type_, len(batch))
        elif column is None or column.null_count == len(column):
            column = pa.nulls(len(batch), type_)
        elif column.type != type_:
            column = (canonical(column) if type_ in (TEXT, BYTES, pa.float64()) else column).cast(type_, safe=False)
        columns.append(column)
    return pa.Table.from_arrays(columns, schema=schema)
