"""How to read row groups quickly, in memory that depends neither on their size nor on the length of their text."""

from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ...data.batch import batch_rows
from ...data.text import BYTES, TEXT

_BATCH_BYTES = 32 << 20  # of text and lists. `batch_rows` bounds the rest.
_HELD_BYTES = 128 << 20  # Arrow holds all that it has fetched in one go until it is done with the last of it
_SMALL_BYTES = 2 << 20  # a dictionary page is seldom larger


class Plan(NamedTuple):
    batch_rows: int
    as_dictionaries: tuple[str, ...]
    buffer_size: int  # of each column's stream, or 0 to fetch the whole column at once


def usual_plan(schema: pa.Schema) -> Plan:
    """The plan for a small row group."""
    return Plan(batch_rows(len(schema)), tuple(field.name for field in schema if field.type in (TEXT, BYTES)), 0)


def plan_reads(
    metadata: pq.FileMetaData, row_groups: list[int], schema: pa.Schema, *, is_local: bool
) -> Iterator[tuple[Plan, list[int]]]:
    """Runs of row groups to read in one go, each with its plan."""
    usual, groups = usual_plan(schema), list(map(metadata.row_group, row_groups))
    plans = [_plan(group, schema, usual, is_local) for group in groups]
    held = accumulate(0 if is_local else group.total_byte_size for group in groups)
    for (plan, _), run in groupby(zip(plans, held, row_groups, strict=True), lambda x: (x[0], x[1] // _HELD_BYTES)):
        yield plan, [number for _, _, number in run]


def _plan(group: pq.RowGroupMetaData, schema: pa.Schema, usual: Plan, is_local: bool) -> Plan:
    most_rows, text, _ = usual
    if group.total_byte_size <= min(_SMALL_BYTES, 4 * _BATCH_BYTES * group.num_rows // most_rows):
        return usual
    names = set(schema.names)
    nested = tuple(f"{field.name}." for field in schema if pa.types.is_nested(field.type))
    stored = map(group.column, range(group.num_columns))
    columns = [c for c in stored if c.path_in_schema in names or c.path_in_schema.startswith(nested)]
    plain = {column.path_in_schema for column in columns if not _is_dictionary(column)}
    as_dictionaries = tuple(name for name in text if name not in plain)
    decoded_bytes = sum(
        max(column.total_uncompressed_size, 8 * column.num_values)
        for column in columns
        if column.path_in_schema not in names or (column.path_in_schema in text and not _is_mostly_indices(column))
    )
    while most_rows > 1 and most_rows * decoded_bytes > _BATCH_BYTES * group.num_rows:
        most_rows //= 2
    is_large = sum(column.total_compressed_size for column in columns) > _HELD_BYTES // 2
    # A request to a remote store costs far more than one to a disk.
    buffer_size = max(_HELD_BYTES // (16 if is_local else 1) // max(len(columns), 8), 1 << 16) if is_large else 0
    return Plan(most_rows, as_dictionaries, buffer_size)


def _is_dictionary(column: pq.ColumnChunkMetaData) -> bool:
    """Whether to read text as a dictionary. That is far quicker, but keeps every distinct value of the row group."""
    is_small = column.total_uncompressed_size <= _SMALL_BYTES
    return _is_mostly_indices(column) or (is_small and column.has_dictionary_page)


def _is_mostly_indices(column: pq.ColumnChunkMetaData) -> bool:
    """Whether the writer kept to its dictionary. If that fills, it goes on in plain text, at over 4 bytes a value."""
    if not column.has_dictionary_page or any(encoding.startswith("DELTA") for encoding in column.encodings):
        return False
    dictionary_bytes = column.data_page_offset - column.dictionary_page_offset
    is_short = column.total_uncompressed_size < 4 * column.num_values
    return is_short or (
        column.num_values > 1 << 12 and 2 * dictionary_bytes > column.total_compressed_size > _SMALL_BYTES
    )
