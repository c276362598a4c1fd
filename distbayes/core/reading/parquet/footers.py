"""What a parquet file's footer says about its columns."""

import json
from base64 import b64decode
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...data.text import is_text
from ...data.values import value_type


def schema_of(parquet: pq.ParquetFile, untyped: tuple[str, ...]) -> tuple[pa.Schema, list[str]]:
    """The file's schema, with a dictionary type for each categorical column, and the names in its pandas index."""
    extras = parquet.metadata.metadata or {}
    serialised = parquet.schema_arrow.remove_metadata().serialize().to_pybytes()
    return _interpret(serialised, extras.get(b"pandas"), extras.get(b"ARROW:schema"), untyped)


@lru_cache(maxsize=16)
def _interpret(
    serialised: bytes, from_pandas: bytes | None, from_arrow: bytes | None, untyped: tuple[str, ...]
) -> tuple[pa.Schema, list[str]]:
    """Most files of a data set share one schema, so this is worked out, and held in memory, once."""
    pandas = json.loads(from_pandas or "{}")
    # Arrow restores only dictionaries of text, but the writer's own notes name the others.
    categorical = {c.get("field_name") for c in pandas.get("columns", ()) if c.get("pandas_type") == "categorical"}
    if from_arrow:
        written = pa.ipc.read_schema(pa.py_buffer(b64decode(from_arrow)))
        categorical |= {field.name for field in written if pa.types.is_dictionary(field.type)}

    def type_of(field: pa.Field) -> pa.DataType:
        if field.name in untyped or field.type == pa.null():
            return pa.null()
        is_category = field.name in categorical and not is_text(value_type(field.type))
        return pa.dictionary(pa.int32(), value_type(field.type)) if is_category else field.type

    schema = pa.schema([(field.name, type_of(field)) for field in pa.ipc.read_schema(pa.py_buffer(serialised))])
    return schema, [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]


def empty_columns(metadata: pq.FileMetaData, names: Collection[str]) -> tuple[str, ...]:
    """Which of these columns are known to hold only nulls."""
    return tuple(
        name
        for name, chunks in _column_chunks(metadata, names).items()
        if all(not c.num_values or getattr(c.statistics, "null_count", None) == c.num_values for c in chunks)
    )


def bounds_of(
    metadata: pq.FileMetaData, schema: pa.Schema, names: Collection[str]
) -> dict[str, tuple[pa.Array, pa.Array]]:
    """The least and the greatest value in each row group, for those of the columns whose statistics can be used."""
    bounds = {}
    for name, chunks in _column_chunks(metadata, names).items():
        # Bounds may be cut off within a character, or lie outside the years that Python has.
        with suppress(pa.ArrowException, ValueError, OverflowError, KeyError):
            pairs, type_ = [_least_and_greatest(chunk.statistics) for chunk in chunks], schema.field(name).type
            lows, highs = (pa.array([pair[end] for pair in pairs], value_type(type_)) for end in (0, 1))
            bounds[name] = lows, highs
    return bounds


def _least_and_greatest(statistics: pq.Statistics | None) -> tuple[Any, Any]:
    if statistics is None or not statistics.has_min_max:
        return None, None
    least, greatest = statistics.min, statistics.max
    return (least, greatest) if least <= greatest else (None, None)  # some writers let NaN in


def _column_chunks(metadata: pq.FileMetaData, names: Collection[str]) -> dict[str, list[pq.ColumnChunkMetaData]]:
    """Each row group's part of these columns, unless they are nested."""
    if not names:
        return {}
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    flat = {column.path: c for c, column in enumerate(metadata.schema) if column.path == column.name}
    return {name: [group.column(c) for group in groups] for name, c in flat.items() if name in names}
