"""Values that arrive as text: hive keys, the fields of a CSV file, and the literals of filters."""

from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

_THOUSANDS = {".": "[,' \u00a0\u202f]", ",": "[.' \u00a0\u202f]"}  # for each decimal mark


def from_text(texts: pa.Array, type_: pa.DataType) -> pa.Array:
    """Arrow's cast, except that a time may come with or without a zone. One without is in UTC."""
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), type_)
    if pa.types.is_timestamp(type_):
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.timestamp(type_.unit, None if type_.tz else "UTC")).cast(type_)
    return texts.cast(type_)


@dataclass(frozen=True)
class Spelling:
    """One way to write the values of a type."""

    type: pa.DataType
    decimal: str | None = None  # the decimal mark of a number
    grouped: bool = False  # whether that number may have separators between its thousands
    format: str | None = None  # of a date or time, for `strptime`. None is ISO 8601.

    @property
    def convention(self) -> str | None:
        """What sets this spelling apart from another that reads the same text as a different value."""
        if self.format is None or self.format.startswith("%Y") or "%b" in self.format:
            return self.decimal
        if self.format.startswith("%y"):
            return "year first"
        return "day first" if self.format.find("%d") < self.format.find("%m") else "month first"

    def parse(self, texts: pa.Array) -> pa.Array:
        """The values, or `pyarrow.ArrowInvalid` if any is not spelt in this way."""
        if self.format is not None:
            times = pc.strptime(texts, self.format, "us")
            if "%Y" in self.format:  # which would take 24 for the year 0024
                early = texts.filter(pc.less(pc.year(times), 100))
                if len(short := early.filter(pc.invert(pc.match_substring_regex(early, r"\d{4}")))):
                    raise pa.ArrowInvalid(f"{short[0].as_py()!r} has no four-digit year")
            return times.cast(self.type)
        if self.grouped and self.decimal is not None:
            thousands = _THOUSANDS[self.decimal]
            whole = rf"(\d+|[1-9]\d?\d?({thousands}\d\d\d)+)"
            fits = pc.match_substring_regex(texts, rf"^\s*[-+]?{whole}([{self.decimal}]\d+)?([eE][-+]?\d+)?\s*$")
            if not pc.all(fits, min_count=0).as_py():
                raise pa.ArrowInvalid(f"{texts[pc.index(fits, False).as_py()].as_py()!r} is not a number")
            texts = pc.replace_substring(pc.replace_substring_regex(texts, rf"{thousands}|\s", ""), ",", ".")
        return texts.cast(self.type)
