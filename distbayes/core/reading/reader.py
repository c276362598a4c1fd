"""What a file format provides, and reading it as tables of one schema. This part runs on the workers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ..data.batch import coalesced
from ..data.text import BYTES, TEXT
from ..data.values import canonical
from .files import File
from .filters import Filters
from .hive import key_column

ROW = "\0row"  # can be read like any column: a number for each row, which rises through the scan

Result = TypeVar("Result")


class Contents(NamedTuple):
    """A file's columns, and the chunks that can be read apart. A file that cannot be split is one chunk.

    The numbers of rows must be exact, since they number the predictions. A format that does not store them counts them.
    """

    schema: pa.Schema
    chunks: dict[Any, int]  # the number of rows at each address, such as a row group's number
    index_columns: Collection[str] = ()  # these label the rows, and are not features unless asked for
    bounds: Mapping[str, tuple[pa.Array, pa.Array]] = {}  # each chunk's least and greatest value, or null if unknown


class FileFormat(ABC):
    """How to read one file. Listing, hive keys, one schema, filters and splits are shared by all formats."""

    name: str
    max_readers = 1  # how many tasks may share a chunk. Each must decode the rows before its own, and drop them.

    @abstractmethod
    def inspect(self, files: list[File], filtered: Collection[str]) -> list[Contents]:
        """Describe each file, with `for_each` if need be. Bounds are optional, and help only `filtered` columns."""

    @abstractmethod
    def read(self, file: File, addresses: list[Any], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Every row of some chunks, with the columns of `schema`, in any types that can be cast to those."""

    def column_type(self, name: str, found: pa.DataType, fitted: pa.DataType | None) -> pa.DataType:
        """The type to read a column as. Only a format that stores no types has cause to follow the `fitted` one."""
        return found

    def for_each(self, files: list[File], function: Callable[[File], Result]) -> list[Result]:
        """Call a function on each file: in threads if they are remote, and with the file's name in any error."""

        def call(file: File) -> Result:
            with file.named_in_errors(self.name):
                return function(file)

        if files[0].is_local:  # there is no latency to hide, and threads would fight for the GIL
            return list(map(call, files))
        with ThreadPoolExecutor(32) as pool:
            return list(pool.map(call, files))


class Chunk(NamedTuple):
    file: File
    stored_names: Mapping[str, str]  # how this file spells each of the scan's columns that it holds
    address: Any
    n_rows: int
    first_row: int  # among all those scanned
    share: range | None = None  # the rows to read, where several tasks share the chunk


Split = list[Chunk]  # one task's share of the rows


@dataclass(frozen=True)
class Reader:
    format: FileFormat
    schema: pa.Schema
    filters: Filters
    filter_schema: pa.Schema

    def tables(self, split: Split) -> Iterator[pa.Table]:
        """The rows of a split that pass the filters, as tables of about a batch each."""
        return coalesced(table for run in _consecutive(split) for table in self._read(run))

    def _read(self, chunks: list[Chunk]) -> Iterator[pa.Table]:
        first, n_rows = chunks[0], sum(chunk.n_rows for chunk in chunks)
        file, names = first.file, first.stored_names
        wanted = {names[field.name]: field.type for field in (*self.filter_schema, *self.schema) if field.name in names}
        with file.named_in_errors(self.format.name):
            try:
                batches = self.format.read(file, [chunk.address for chunk in chunks], pa.schema(wanted))
                yield from self._tables(_rows(batches, first.share or range(n_rows)), first)
            except Exception:
                file.require_unchanged()  # the likeliest cause
                raise
            file.require_unchanged()

    def _tables(self, batches: Iterator[pa.RecordBatch], first: Chunk) -> Iterator[pa.Table]:
        start = first.first_row + (first.share.start if first.share else 0)
        for batch in batches:
            stored = dict(zip(batch.schema.names, batch.columns, strict=True))
            columns = {name: stored[own] for name, own in first.stored_names.items() if own in stored}
            if ROW in self.schema.names:
                columns[ROW] = pa.array(np.arange(start, start + len(batch)))
            start += len(batch)
            table = conform(columns, len(batch), first.file, self.schema)
            if self.filter_schema:
                table = table.filter(self.filters.mask(conform(columns, len(batch), first.file, self.filter_schema)))
            yield table


def _consecutive(split: Split) -> Iterator[list[Chunk]]:
    """Runs of chunks that can be read in one go: whole ones from one file, or a share of a single one."""
    return (
        list(run) for _, run in groupby(split, lambda chunk: (chunk.file, chunk.share and chunk.first_row, chunk.share))
    )


def _rows(batches: Iterator[pa.RecordBatch], rows: range) -> Iterator[pa.RecordBatch]:
    start = 0
    for batch in batches:
        if start + len(batch) > rows.start:
            yield batch[max(rows.start - start, 0) : rows.stop - start]
        start += len(batch)
        if start >= rows.stop:
            return
    raise ValueError(f"it has {rows.stop - start:,} fewer rows than when it was listed. Scan the data again")


def conform(columns: Mapping[str, pa.Array], n_rows: int, file: File, schema: pa.Schema) -> pa.Table:
    """A table with exactly the columns and types of `schema`: hive keys are added, and absent columns are null."""
    conformed = []
    for name, type_ in zip(schema.names, schema.types, strict=True):
        column = columns.get(name)
        if name in file.keys:
            column = key_column(file.keys[name], type_, n_rows)
        elif column is None or column.null_count == n_rows:
            column = pa.nulls(n_rows, type_)
        elif column.type != type_:
            column = _cast(column, type_)
        conformed.append(column)
    return pa.Table.from_arrays(conformed, schema=schema)


def _cast(column: pa.Array, type_: pa.DataType) -> pa.Array:
    if type_ in (TEXT, BYTES, pa.float64()):
        return canonical(column).cast(type_, safe=False)
    if pa.types.is_dictionary(type_):
        return _cast(column, type_.value_type).dictionary_encode().cast(type_)
    return column.cast(type_, safe=False)
