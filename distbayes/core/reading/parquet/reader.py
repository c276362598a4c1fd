"""Reading row groups as tables of one schema. This is the part that runs on the workers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from fsspec import AbstractFileSystem

from ...data.batch import batch_rows, coalesced
from ...data.text import BYTES, TEXT
from ...data.values import canonical
from ..filters import Filters
from ..hive import Keys, key_column
from ..scan import ROW

_ROWS_PER_OPEN = 1 << 20  # a reader keeps all that it fetched from remote storage until it is closed


class File(NamedTuple):
    path: str
    keys: Keys
    n_rows: int
    text_columns: list[str]


class RowGroup(NamedTuple):
    file: File
    number: int
    n_rows: int
    first_row: int = 0  # among all those scanned


@contextmanager
def opened(filesystem: AbstractFileSystem, path: str, text_columns: Sequence[str] = ()) -> Iterator[pq.ParquetFile]:
    """Whatever goes wrong while the file is open is reported under its name."""
    try:
        with pq.ParquetFile(
            path,
            filesystem=filesystem,
            read_dictionary=text_columns,
            pre_buffer="local" not in filesystem.protocol,
            coerce_int96_timestamp_unit="us",  # as nanoseconds, far-off dates wrap round
        ) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        hint = ""
        if any(suffix in path.lower().rpartition("/")[2] for suffix in (".csv", ".tsv", ".txt")):
            hint = " For CSV, load it as a frame with pandas.read_csv or dask.dataframe.read_csv, and pass that."
        kind = OSError if isinstance(error, OSError) and error.errno else ValueError
        raise kind(f"Cannot read {path!r} as parquet: {str(error).strip().rstrip('.')}.{hint}") from error


@dataclass(frozen=True)
class ParquetReader:
    filesystem: AbstractFileSystem = field(repr=False)  # it holds the storage options
    schema: pa.Schema  # of the columns to read
    filters: Filters
    filter_schema: pa.Schema

    def tables(self, row_groups: Iterable[RowGroup]) -> Iterator[pa.Table]:
        """Tables of about a batch each, however small the files are."""
        return coalesced(table for run in _by_file(row_groups) for table in self._read(run))

    def _read(self, run: list[RowGroup]) -> Iterator[pa.Table]:
        file, first, n_rows = run[0].file, run[0].first_row, sum(group.n_rows for group in run)
        wanted = dict.fromkeys(name for name in self.schema.names + self.filter_schema.names if name not in file.keys)
        size = math.ceil(n_rows / math.ceil(n_rows / batch_rows(len(wanted))))  # a short last batch would be copied
        with opened(self.filesystem, file.path, [name for name in file.text_columns if name in wanted]) as parquet:
            if parquet.metadata.num_rows != file.n_rows:
                raise ValueError(f"{file.path!r} changed after it was listed. Scan the data again.")
            for batch in parquet.iter_batches(size, [group.number for group in run], list(wanted), use_threads=False):
                if ROW in wanted:
                    batch, first = batch.append_column(ROW, np.arange(first, first + len(batch))), first + len(batch)
                table = _conformed(batch, file, self.schema)
                if self.filter_schema:
                    table = table.filter(self.filters.mask(_conformed(batch, file, self.filter_schema)))
                yield table


def _by_file(row_groups: Iterable[RowGroup]) -> list[list[RowGroup]]:
    runs: list[list[RowGroup]] = []
    n_rows = 0
    for group in row_groups:
        if not runs or runs[-1][0].file.path != group.file.path or n_rows >= _ROWS_PER_OPEN:
            runs.append([])
            n_rows = 0
        runs[-1].append(group)
        n_rows += group.n_rows
    return runs


def _conformed(batch: pa.RecordBatch, file: File, schema: pa.Schema) -> pa.Table:
    stored, columns = dict(zip(batch.schema.names, batch.columns, strict=True)), []
    for name, type_ in zip(schema.names, schema.types, strict=True):
        column = stored.get(name)
        if name in file.keys:
            column = key_column(file.keys[name], type_, len(batch))
        elif column is None or column.null_count == len(column):
            column = pa.nulls(len(batch), type_)
        elif column.type != type_:
            column = _cast(column, type_)
        columns.append(column)
    return pa.Table.from_arrays(columns, schema=schema)


def _cast(column: pa.Array, type_: pa.DataType) -> pa.Array:
    by_value = type_ in (TEXT, BYTES, pa.float64())
    return (canonical(column) if by_value else column).cast(type_, safe=False)
