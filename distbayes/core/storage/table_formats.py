"""The formats in which predictions are written."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

from ..data.text import is_text
from ..data.values import naming

WriteTable = Callable[[pa.Table], None]

_FORMULA = r"^([\t\r\n]|\s*[=+\-@])"  # how a cell starts that a spreadsheet may run
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?(e[-+]?\d+)?$"


@contextmanager
def parquet_writer(file: IO[bytes], schema: pa.Schema) -> Iterator[WriteTable]:
    with pq.ParquetWriter(file, schema) as writer:
        yield writer.write_table


@contextmanager
def csv_writer(file: IO[bytes], schema: pa.Schema) -> Iterator[WriteTable]:
    """UTF-8, with text in quotes and nothing for a missing value."""
    if nested := [field for field in schema if pa.types.is_nested(field.type)]:
        raise ValueError(
            f"Column {nested[0].name!r} is nested ({nested[0].type}), so CSV cannot hold it. "
            "Leave it out, or write parquet."
        )
    file.write(csv_header(schema.names))

    def write(table: pa.Table) -> None:
        columns = [*map(_without_formulas, table.column_names, table.columns)]
        csv.write_csv(pa.table(columns, names=table.column_names), file, csv.WriteOptions(include_header=False))

    yield write


def csv_header(names: list[str]) -> bytes:
    safe = _without_formulas("", pa.array(names)).to_pylist()
    csv.write_csv(pa.table([pa.nulls(0)] * len(names), names=safe), line := io.BytesIO())
    return line.getvalue()


def _without_formulas(name: str, column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Text that would start a formula gets an apostrophe, which tells a spreadsheet that it is text."""
    if not is_text(column.type):
        return column
    with naming(name):
        texts = column.cast(pa.string())
        guarded = pc.replace_substring_regex(texts, _FORMULA, r"'\1", max_replacements=1)
        return pc.if_else(pc.match_substring_regex(texts, _NEGATIVE_NUMBER), texts, guarded)


WRITERS = {"parquet": parquet_writer, "csv": csv_writer}
