"""Settling each column's type. DuckDB proposes one from the first rows, and any later row or file may widen it.

A column starts with several candidate spellings, narrowest first, and loses each one that some value does not fit.
A column with none left is text.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.text import is_text
from ...data.values import value_type
from ..spellings import Spelling
from .options import CsvOptions

Candidates = tuple[Spelling, ...]

_INTEGER, _FLOAT = Spelling(pa.int64()), Spelling(pa.float64(), ".")
_GROUPED = (Spelling(pa.float64(), ".", grouped=True), Spelling(pa.float64(), ",", grouped=True))
_ISO_TIMES = (pa.date32(), *(pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")))
_NAMED_MONTHS = ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y")  # which DuckDB does not look for
_FEW = 64  # a spelling that does not fit nearly always fails on the first values
_NUMBER = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"
_AMOUNT = r"^\s*[-+(−]?[$€£¥]?\s*-?\d+([,.' ]\d\d\d)*([.,]\d+)?\s*[-%$€£)]?\s*$"  # noqa: RUF001
_DATE = r"^\s*((19|20)\d\d[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.](19|20)\d\d)([ T]\d\d?:\d\d.{0,20})?\s*$"


def kind_of(type_: pa.DataType) -> str:
    """Types of one kind can be widened to one another."""
    values = value_type(type_)
    if pa.types.is_date(values) or pa.types.is_timestamp(values):
        return "time"
    if pa.types.is_integer(values) or pa.types.is_floating(values) or pa.types.is_decimal(values):
        return "number"
    return "text" if is_text(values) else "boolean" if values == pa.bool_() else "other"


def all_spellings(date_formats: Mapping[pa.DataType, str], options: CsvOptions) -> Candidates:
    """Every spelling that a file may use, given the date formats that were found in it."""
    numbers = [_INTEGER, *(s for s in (_FLOAT, *_GROUPED) if options.decimal in (None, s.decimal))]
    times = [Spelling(type_) for type_ in _ISO_TIMES]
    if options.date_format is not None:
        has_time = any(code in options.date_format for code in ("%H", "%I", "%T", "%R"))
        times.insert(0, Spelling(pa.timestamp("us") if has_time else pa.date32(), format=options.date_format))
    else:
        for type_, found in date_formats.items():
            times += [Spelling(type_, format=format_) for format_ in _in_every_order(found)]
        times += [Spelling(pa.date32(), format=format_) for format_ in _NAMED_MONTHS]
    return (*numbers, Spelling(pa.bool_()), *times)


def _in_every_order(date_format: str) -> list[str]:
    """Where the day, month and year could be in several orders, DuckDB picks one. This gives them all."""
    if date_format.startswith("%Y"):
        return [date_format]
    template = re.sub("%[dmyY]", "%{}", date_format)
    return [template.format(*order) for order in (("dmy", "mdy", "ymd") if "%y" in date_format else ("dmY", "mdY"))]


def proposed(duckdb_type: str, spellings: Candidates) -> Candidates:
    """The candidates for a column of this type. DuckDB takes `1,234.5`, and a column with no values, for text."""
    if duckdb_type in ("BIGINT", "HUGEINT", "DOUBLE"):
        return of_kind("number", spellings)
    return of_kind("time", spellings) if duckdb_type.startswith(("DATE", "TIMESTAMP")) else spellings


def of_kind(kind: str, spellings: Candidates) -> Candidates:
    return tuple(spelling for spelling in spellings if kind_of(spelling.type) == kind)


def fitting(texts: pa.Array, candidates: Candidates, *, keep_codes: bool = True) -> Candidates:
    """The candidates that every value fits. With `keep_codes`, digits that a number would not preserve fit none."""
    if texts.null_count == len(texts):
        return candidates
    first = texts[: 16 * _FEW].drop_null()[:_FEW]
    left = [spelling for spelling in candidates if _parsed(first, spelling) is not None]
    if keep_codes and of_kind("number", tuple(left)) and _has_leading_zeros(texts):
        left = [spelling for spelling in left if kind_of(spelling.type) != "number"]
    fits: list[Spelling] = []
    for spelling in left:
        if _follows_from(fits, spelling):
            fits.append(spelling)
        elif (values := _parsed(texts, spelling)) is not None:
            if keep_codes and spelling.type == pa.float64() and _has_long_integers(texts, values):
                return ()
            fits.append(spelling)
    if _FLOAT in fits and _GROUPED[0] in candidates and _GROUPED[0] not in fits:
        fits.insert(fits.index(_FLOAT) + 1, _GROUPED[0])
    return tuple(fits)


def first_misfit(texts: pa.Array, candidates: Candidates) -> str | None:
    """The value at which the last of the candidates fails, if they all do."""

    def fails_by(row: int) -> bool:
        return not fitting(texts[: row + 1], candidates, keep_codes=False)

    row = bisect_left(range(len(texts)), True, key=fails_by)
    return texts[row].as_py() if row < len(texts) else None


def _follows_from(fits: list[Spelling], spelling: Spelling) -> bool:
    """Whether values that fit those spellings are sure to fit this one, which saves parsing them again."""
    if _INTEGER in fits:
        return kind_of(spelling.type) == "number"
    if _FLOAT in fits:
        return spelling == _GROUPED[0]
    return Spelling(pa.date32()) in fits and spelling == Spelling(pa.timestamp("us"))


def _parsed(texts: pa.Array, spelling: Spelling) -> pa.Array | None:
    try:
        return spelling.parse(texts)
    except pa.ArrowInvalid:
        return None


def _has_leading_zeros(texts: pa.Array) -> bool:
    """Whether some value is a code such as 007 or 0x1F."""
    offsets = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)
    data = np.frombuffer(texts.buffers()[2], np.uint8)
    rows = np.flatnonzero(data.take(offsets[:-1], mode="clip") == ord("0"))
    second = data[offsets[rows[offsets[rows + 1] - offsets[rows] > 1]] + 1]
    return bool(np.isin(second, np.frombuffer(b"0123456789xX", np.uint8)).any())


def _has_long_integers(texts: pa.Array, values: pa.Array) -> bool:
    """Whether some value is an identifier of more than 64 bits."""
    if not (pc.max(pc.abs(values)).as_py() or 0) >= 2.0**63:
        return False
    return pc.any(pc.match_substring_regex(texts, r"^[-+]?\d{19,}$")).as_py()


def stray_value(texts: pa.Array) -> str | None:
    """In text that is nearly all amounts or dates, a value that keeps it from being a column of those."""
    first = texts.drop_null()[: 16 * _FEW]
    if _mostly_match(first, _DATE):  # if all of them do, their format is the trouble
        return (texts.filter(pc.invert(pc.match_substring_regex(texts, _DATE))) or first)[0].as_py()
    if not _mostly_match(first, _AMOUNT):
        return None
    for pattern in (_AMOUNT, _NUMBER):
        strays = texts.filter(pc.invert(pc.or_(*(pc.match_substring_regex(texts, p) for p in (pattern, _NUMBER)))))
        if len(strays):
            return strays[0].as_py()
    return None


def _mostly_match(texts: pa.Array, pattern: str) -> bool:
    return len(texts) > 0 and pc.mean(pc.match_substring_regex(texts, pattern).cast(pa.int8())).as_py() >= 0.9


def in_common(all_candidates: Iterable[Candidates]) -> Candidates:
    first, *others = all_candidates
    return tuple(spelling for spelling in first if all(spelling in other for other in others))


def conventions_of(candidates: Candidates) -> set[str]:
    """The conventions under which a column could be read. It is ambiguous if there are two."""
    if not candidates or candidates[0].convention is None:
        return set()
    return {spelling.convention for spelling in candidates if spelling.convention}


def choose(candidates: Candidates, shown: set[str], delimiter: str) -> Spelling | None:
    """A column's spelling, or None if it is ambiguous. `shown` are the conventions that other columns are sure of."""
    conventions = conventions_of(candidates)
    if len(conventions) < 2:
        return candidates[0]
    if len(conventions & shown) == 1:
        return next(spelling for spelling in candidates if spelling.convention in shown)
    if candidates[0] == _FLOAT:
        return None if delimiter == ";" else _FLOAT  # semicolons are usual where 1.234 is over a thousand
    return candidates[0] if candidates[0].decimal and delimiter == "," else None
