"""Parquet files, whose chunks are their row groups."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...data.batch import batch_rows
from ...data.text import BYTES, TEXT
from ..discovery import File, Paths, find_files
from ..filters import Filters
from ..reader import Contents, FileFormat
from ..scan import Scan


class ParquetScan(Scan):
    def __init__(self, path: Paths, columns: Any = None, filters: Any = None, storage_options: Any = None) -> None:
        super().__init__(Parquet(), find_files(path, storage_options), columns, filters)


class Parquet(FileFormat):
    name = "parquet"

    def inspect(self, file: File, filters: Filters) -> Contents:
        with _open(file) as parquet:
            metadata, (schema, index) = parquet.metadata, _interpret(parquet.schema_arrow.serialize().to_pybytes())
        # Statistics leave out NaN, which differs from everything, so they cannot settle a negation.
        filters = filters.only(lambda name, op: name in {*schema.names} - {*file.keys} and op not in ("!=", "not in"))
        numbers: Sequence[int] = range(metadata.num_row_groups)
        if filters.columns:
            from pyarrow.dataset import ParquetFileFormat  # slow to import, and seldom needed

            # The file's types may be too narrow for the filters' values, and then nothing is ruled out.
            with file.filesystem.open(file.path) as stream, suppress(pa.ArrowException, ValueError):
                fragment = ParquetFileFormat(coerce_int96_timestamp_unit="us").make_fragment(stream)
                numbers = [group.id for group in fragment.subset(filters.expression(schema)).row_groups]
        return Contents(schema, {number: metadata.row_group(number).num_rows for number in numbers}, index)

    def read(self, file: File, addresses: list[int], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with _open(file, [field.name for field in schema if field.type in (TEXT, BYTES)]) as parquet:
            n_rows = sum(parquet.metadata.row_group(number).num_rows for number in addresses)
            size = math.ceil(n_rows / math.ceil(n_rows / batch_rows(len(schema))))  # a short last batch would be copied
            yield from parquet.iter_batches(size, addresses, schema.names, use_threads=False)

    def empty_columns(self, file: File, names: Collection[str]) -> list[str]:
        with _open(file) as parquet:
            metadata = parquet.metadata
        groups = [group for group in map(metadata.row_group, range(metadata.num_row_groups)) if group.num_rows]
        return [
            column.path
            for c, column in enumerate(metadata.schema)
            if column.path in names
            and all(getattr(group.column(c).statistics, "null_count", None) == group.num_rows for group in groups)
        ]


def _open(file: File, as_dictionaries: Sequence[str] = ()) -> pq.ParquetFile:
    return pq.ParquetFile(
        file.path,
        filesystem=file.filesystem,
        read_dictionary=as_dictionaries,
        pre_buffer=not file.is_local,
        coerce_int96_timestamp_unit="us",  # as nanoseconds, far-off dates wrap round
    )


@lru_cache(maxsize=16)
def _interpret(serialised: bytes) -> tuple[pa.Schema, list[str]]:
    """A schema and its pandas index. Most files of a data set share them, so they are held in memory once."""
    schema = pa.ipc.read_schema(pa.py_buffer(serialised))
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    return schema.remove_metadata(), index
