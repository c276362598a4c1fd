"""How a file lays out its fields. DuckDB finds that from the first lines, and Arrow parses the rest, twice as fast."""

import codecs
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from .blocks import end_of_records, record_blocks
from .options import CsvOptions

SAMPLE_BYTES = 1 << 18

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n|$)")
_NOT_UTF8 = "it is not UTF-8 text. Save it as UTF-8, or set its encoding, such as 'cp1252' or 'utf-16'"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str  # empty for none
    escape: str  # likewise
    null_values: tuple[str, ...]
    names: tuple[str, ...]  # one for each field
    is_padded: bool = False  # with spaces around the delimiters

    def blocks(self, stream: Any) -> Iterator[bytes]:
        return record_blocks(stream, self.delimiter, self.quote, self.escape)

    def parse(self, block: bytes, names: Sequence[str]) -> pa.RecordBatch:
        """Some columns of a block of whole records, as text."""
        positions = {name: str(position) for position, name in enumerate(self.names)}
        wanted = [positions[name] for name in names] or ["0"]  # with none, Arrow would parse them all
        block = self._with_plain_escapes_doubled(block) if self.escape else block
        try:
            table = csv.read_csv(
                pa.BufferReader(block),
                csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(len(self.names))))
                ),
                csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char=self.quote or False,
                    escape_char=self.escape or False,
                    newlines_in_values=True,
                    ignore_empty_lines=len(self.names) > 1,  # in a single column, they are missing values
                    invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
                ),
                csv.ConvertOptions(
                    include_columns=wanted,
                    column_types=dict.fromkeys(wanted, pa.string()),
                    null_values=self.null_values,
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid as error:
            raise ValueError(_explained(error)) from None
        columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
        columns = list(map(self._trimmed, columns)) if self.is_padded else columns
        return pa.record_batch(columns, names=list(names) or [""]).select(range(len(names)))

    def _with_plain_escapes_doubled(self, block: bytes) -> bytes:
        r"""Arrow drops an escape before any character, which would spoil `C:\tmp` and `\N`."""
        escape, special = re.escape(self.escape), re.escape(self.escape + self.quote + self.delimiter + "\r\n")
        return re.sub(f"({escape}[{special}])|({escape})".encode(), rb"\1\2\2", block)

    def _trimmed(self, texts: pa.Array) -> pa.Array:
        texts = pc.utf8_trim(texts, " ")
        return pc.if_else(pc.is_in(texts, pa.array(self.null_values, pa.string())), None, texts)


def _explained(error: pa.ArrowInvalid) -> str:
    if ragged := re.search(r"Expected (\d+) columns, got (\d+): (.*)", str(error), re.DOTALL):
        return (
            f"the row {ragged[3]!r} has {ragged[2]} fields, but the first row has {ragged[1]}. "
            "Mend or remove that row, or set the delimiter, or skip_rows to pass over a title"
        )
    return _NOT_UTF8 if "UTF8" in str(error) else str(error)


class Head(NamedTuple):
    """What the first lines of a file show."""

    dialect: Dialect
    header: bytes | None  # the line itself
    data_start: int  # in bytes
    unnamed: list[str]  # the columns whose heading is blank
    types: list[str]  # DuckDB's name for the type of each column
    date_formats: dict[pa.DataType, str]


def read_head(sample: bytes, is_whole: bool, options: CsvOptions, connection: Any) -> Head:
    """`sample` is the start of a file that is not blank, or the whole of it."""
    start = len(codecs.BOM_UTF8) if sample.startswith(codecs.BOM_UTF8) else 0
    start += _length_of_lines(sample[start:], options.skip_rows or 0)
    start = len(sample) - len(sample[start:].lstrip(b"\r\n"))
    lines = sample[start:] if is_whole else sample[start : max(sample.rfind(b"\n"), sample.rfind(b"\r")) + 1]
    found = _sniff_usual_first(lines, options, connection)

    delimiter, quote, escape = (found[key].replace("(empty)", "") for key in ("Delimiter", "Quote", "Escape"))
    if options.quote is None:
        # Quotes may yet come, though the sample has none. Only in TSV is it usual for them to be plain text.
        quote = "" if delimiter == "\t" and quote != '"' and re.search(rb'(?m)(^|\t)"', lines) else '"'
    escape = options.escape if options.escape is not None else escape if escape == "\\" else ""
    names = [column["name"] for column in found["Columns"]]
    dialect = Dialect(delimiter, quote, "" if escape == quote else escape, tuple(options.null_values), tuple(names))

    header, unnamed = None, []
    if found["HasHeader"]:
        header = _first_record(sample[start:], dialect)
        start += len(header)
        # DuckDB's own names for blank and repeated headings would hide them.
        headings = [
            text.strip() for text in replace(dialect, null_values=()).parse(header, names).to_pylist()[0].values()
        ]
        unnamed = [name for name, heading in zip(names, headings, strict=True) if not heading]
        names = [heading or name for name, heading in zip(names, headings, strict=True)]
    if options.names is not None:
        if len(options.names) != len(names):
            raise ValueError(f"it has {len(names)} columns, but {len(options.names)} names were given")
        names, unnamed = list(options.names), []

    first = re.sub(rb'"[^"]*"', b"_", _first_record(sample[start:], dialect)).split(delimiter.encode())
    is_padded = len(first) > 1 and all(b" " in (left[-1:], right[:1]) for left, right in pairwise(first))
    formats = {pa.date32(): found["DateFormat"], pa.timestamp("us"): found["TimestampFormat"]}
    return Head(
        replace(dialect, names=tuple(names), is_padded=is_padded),
        header,
        start,
        unnamed,
        [column["type"] for column in found["Columns"]],
        {type_: format_ for type_, format_ in formats.items() if format_},
    )


def connect() -> Any:
    import duckdb  # slow to import, and only CSV needs it

    no_downloads = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(config={"threads": 1, **no_downloads})


def _sniff_usual_first(lines: bytes, options: CsvOptions, connection: Any) -> dict[str, Any]:
    """DuckDB spends most of its time on trying ways to quote, so it is first told to expect the usual one."""
    if options.quote is None and options.escape is None and _looks_usual(lines):
        with suppress(ValueError):
            if len((found := _sniff(lines, replace(options, quote='"', escape='"'), connection))["Columns"]) > 1:
                return found
    return _sniff(lines, options, connection)


def _sniff(lines: bytes, options: CsvOptions, connection: Any) -> dict[str, Any]:
    """DuckDB's findings. It sees only a local copy of the lines, and takes every option as a parameter."""
    import duckdb

    try:
        text = lines.decode()
    except UnicodeDecodeError:
        raise ValueError(_NOT_UTF8) from None
    if "\0" in text:
        raise ValueError(f"it holds NUL bytes, so {_NOT_UTF8}")
    given = {"delim": options.delimiter, "quote": options.quote, "escape": options.escape, "header": options.header}
    parameters = {name: value for name, value in given.items() if value is not None} | {
        # Ragged rows are left for the parser to report. Otherwise DuckDB drops the rows above them, as a title.
        "ignore_errors": True,
        "skip": 0,
        "comment": "",  # a value may start with #
        "nullstr": [*options.null_values, *(f" {null}" for null in options.null_values)] or ["\1"],
        "max_line_size": max(2 << 20, len(lines) + 2),
    }
    with tempfile.TemporaryDirectory() as folder, connection.cursor() as cursor:
        path = Path(folder, "sample")
        path.write_bytes(re.sub(rb"\r\n?", b"\n", lines))  # it refuses mixed line endings
        arguments = ", ".join(f"{name} = ${name}" for name in parameters)
        try:
            result = cursor.execute(f"FROM sniff_csv($path, {arguments})", {"path": str(path), **parameters})
            return dict(zip((column[0] for column in result.description), result.fetchone(), strict=True))
        except duckdb.Error as error:
            reason = str(error).replace(str(path), "").partition("\n")[0]
            raise ValueError(f"its layout is not recognised ({reason}). Set its delimiter and quote") from None


def _looks_usual(lines: bytes) -> bool:
    """Whether the first line has one kind of delimiter, and nothing hints at escapes, single quotes or unquoted TSV."""
    first = lines.partition(b"\n")[0]
    has_hints = any(mark in lines for mark in (b"\\", b",'", b";'", b"|'", b"\t'", b"\n'"))
    return sum(mark in first for mark in b",;|\t") == 1 and not has_hints and not (b"\t" in lines and b'"' in lines)


def _length_of_lines(text: bytes, n_lines: int) -> int:
    return sum(len(line[0]) for line in islice(_LINE.finditer(text), n_lines))


def _first_record(text: bytes, dialect: Dialect) -> bytes:
    """The first line, with any more that its quoted fields run on to."""
    for line in islice(_LINE.finditer(text), 1000):
        if end_of_records(text[: line.end()], dialect.delimiter, dialect.quote, dialect.escape):
            break
    return text[: line.end()]
