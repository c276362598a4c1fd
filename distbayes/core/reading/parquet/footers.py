"""What each parquet file says about itself."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from fsspec import AbstractFileSystem
from pyarrow.fs import FSSpecHandler, PyFileSystem

from ...data.text import BYTES, TEXT
from ..filters import Filters
from ..hive import Keys
from ..unify import read_type
from .reader import File, RowGroup, opened


class Footer(NamedTuple):
    file: File
    schema: pa.Schema  # without the columns that hive keys stand in for
    has_stored_keys: bool  # whether there are any such
    pandas_index: list[str]
    row_groups: list[RowGroup]


def read_footers(
    filesystem: AbstractFileSystem, keys: dict[str, Keys], above: Keys, filters: Filters
) -> dict[str, Footer]:
    """A file's own `keys` win over its columns, and those win over the keys `above` the data set."""

    def read_all(disputed: Collection[str]) -> list[Footer]:
        read = partial(_read_footer, filesystem, above, filters, disputed)
        if "local" in filesystem.protocol:  # there is no latency to hide, and threads would fight for the GIL
            return list(map(read, keys, keys.values()))
        with ThreadPoolExecutor(32) as pool:
            return list(pool.map(read, keys, keys.values()))

    footers, types = read_all(()), defaultdict(set)
    for schema in {footer.schema for footer in footers}:
        for field in schema:
            types[field.name].add(read_type(field.type))
    # pandas writes a column with no values as floats. Looking for those is slow, so it waits for a dispute.
    disputed = {name for name in types if len(types[name] - {pa.null()}) > 1}
    return dict(zip(keys, read_all(disputed) if disputed else footers, strict=True))


def _read_footer(
    filesystem: AbstractFileSystem, above: Keys, filters: Filters, disputed: Collection[str], path: str, keys: Keys
) -> Footer:
    with opened(filesystem, path) as parquet:
        metadata, stored = parquet.metadata, parquet.schema_arrow
        empty = _without_values(metadata, disputed) if disputed else ()
        schema, index, text_columns = _interpret(stored.serialize().to_pybytes(), tuple(keys), empty)
        inherited = {name: value for name, value in above.items() if name not in stored.names}
        file = File(path, inherited | keys, metadata.num_rows, text_columns)
        unfit = keys.keys() | filters.negated  # statistics leave out NaN, which differs from everything
        numbers = _matching(filesystem, path, stored, filters.on(set(stored.names) - unfit))
        numbers = range(metadata.num_row_groups) if numbers is None else numbers
        groups = [RowGroup(file, number, metadata.row_group(number).num_rows) for number in numbers]
    return Footer(file, schema, len(schema) < len(stored), index, [group for group in groups if group.n_rows])


@lru_cache(maxsize=16)
def _interpret(
    serialised: bytes, keys: tuple[str, ...], empty: tuple[str, ...]
) -> tuple[pa.Schema, list[str], list[str]]:
    """Most files of a data set share one schema, so this is worked out, and held in memory, once."""
    stored = pa.ipc.read_schema(pa.py_buffer(serialised))
    index = [name for name in (stored.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    schema = pa.schema([(f.name, pa.null() if f.name in empty else f.type) for f in stored if f.name not in keys])
    return schema, index, [field.name for field in schema if read_type(field.type) in (TEXT, BYTES)]


def _without_values(metadata: pq.FileMetaData, names: Collection[str]) -> tuple[str, ...]:
    groups = [group for group in map(metadata.row_group, range(metadata.num_row_groups)) if group.num_rows]
    return tuple(
        column.path
        for c, column in enumerate(metadata.schema)
        if column.path in names
        and all(getattr(group.column(c).statistics, "null_count", None) == group.num_rows for group in groups)
    )


def _matching(filesystem: AbstractFileSystem, path: str, schema: pa.Schema, filters: Filters) -> Sequence[int] | None:
    """The row groups that their statistics do not rule out, or None for all."""
    if filters.columns:
        from pyarrow.dataset import ParquetFileFormat  # slow to import, and seldom needed

        format_ = ParquetFileFormat(coerce_int96_timestamp_unit="us")
        fragment = format_.make_fragment(path, PyFileSystem(FSSpecHandler(filesystem)))
        with suppress(pa.ArrowException, ValueError):  # this file's types may be narrower than the data set's
            return [group.id for group in fragment.subset(filters.expression(schema)).row_groups]
    return None
