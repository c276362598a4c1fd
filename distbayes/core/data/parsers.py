"""From one value of a record, as Python or parsed JSON gives it, to its canonical value."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from .text import is_text
from .values import value_type
from .vectors import is_list, is_vectors
from .zones import on_clock_of

Value = str | bytes | int | float | list[Any] | None  # times are microseconds, and None is missing
Parser = Callable[[Any], Value]

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_AMOUNT = r"\d+(?:\.\d+)?"
_ISO_DURATION = re.compile(
    rf"(?P<sign>-)?P(?=.)(?:(?P<weeks>{_AMOUNT})W)?(?:(?P<days>{_AMOUNT})D)?"
    rf"(?:T(?=.)(?:(?P<hours>{_AMOUNT})H)?(?:(?P<minutes>{_AMOUNT})M)?(?:(?P<seconds>{_AMOUNT})S)?)?"
)


class WrongValue(Exception):
    """A parser cannot take a value. The message says what it takes."""


def parser_of(type_: pa.DataType) -> Parser:
    """What reads a record's value for a column that was fitted as this type."""
    type_ = value_type(type_)
    if type_ == pa.null():
        return _parse_undeclared
    if is_list(type_):
        return partial(
            _parse_list, parse_item=_parse_any_item if type_.value_type == pa.null() else parser_of(type_.value_type)
        )
    if is_vectors(type_):
        return partial(_parse_list, parse_item=parse_number_or_flag)
    if is_text(type_):
        return parse_text
    if pa.types.is_boolean(type_):
        return parse_flag
    if pa.types.is_date(type_) or pa.types.is_timestamp(type_):
        return partial(_parse_moment, zone=getattr(type_, "tz", None))
    if pa.types.is_time(type_):
        return _parse_time
    return _parse_duration if pa.types.is_duration(type_) else parse_number


def parse_text(value: Any) -> Value:
    return value if isinstance(value, str | bytes) else _missing_or_wrong(value, "text")


def parse_tokens(value: Any) -> Value:
    """For a text feature of no declared type, which may hold text or lists."""
    if isinstance(value, list | tuple | np.ndarray):
        return _parse_list(value, _parse_any_item)
    return parse_text(value)


def _parse_any_item(value: Any) -> Value:
    """A whole number is the same token as its digits, so one list may hold both."""
    item = value if isinstance(value, str | bytes) else _parse_undeclared(value)
    return str(int(item)) if isinstance(item, int | float) and item % 1 == 0 else parse_text(item)


def _parse_list(value: Any, parse_item: Parser) -> Value:
    if not isinstance(value, list | tuple | np.ndarray):
        return _missing_or_wrong(value, "a list")
    try:
        return [None if item is None else parse_item(item) for item in value]
    except WrongValue as wanted:
        raise WrongValue(f"a list whose items are each {wanted}") from None


def parse_number(value: Any) -> Value:
    if type(value) is float:
        return value if value == value else None
    if type(value) is int:
        return value if -(2**63) <= value < 2**64 else float(Decimal(value))  # which overflows to infinity
    if isinstance(value, float | np.floating):
        return parse_number(float(value))
    if isinstance(value, Decimal):
        return parse_number(int(value) if value.is_finite() and value.as_tuple().exponent == 0 else float(value))
    if isinstance(value, int | np.integer) and not isinstance(value, bool | np.timedelta64):
        return parse_number(int(value))
    return _missing_or_wrong(value, "a number")


def parse_flag(value: Any) -> Value:
    if isinstance(value, int | float | np.bool_ | np.number) and value in (0, 1):
        return int(value)
    return _missing_or_wrong(value, "true or false")


def parse_number_or_flag(value: Any) -> Value:
    return int(value) if value is True or value is False or type(value) is np.bool_ else parse_number(value)


def parse_any_scalar(value: Any) -> Value:
    """For a column in which no value was fitted, so that all are equally unseen."""
    import pandas as pd

    if not pd.api.types.is_scalar(value):
        raise WrongValue("a single value")
    return None if pd.isna(value) else str(value)


def _parse_undeclared(value: Any) -> Value:
    """Dask declares no type for a column of Python objects. This one held no text."""
    if isinstance(value, str) and value[4:5] == "-":  # and so is no number, although "20240301" is ISO 8601 too
        return _parse_moment(value)
    for type_, parse in ((date, _parse_moment), (time, _parse_time), (timedelta, _parse_duration)):
        if isinstance(value, type_):
            return parse(value)
    return parse_number_or_flag(value)


def _parse_moment(value: Any, zone: str | None = None) -> Value:
    """A time with no zone of its own is on the wall clock of the `zone` that was fitted, as it is in a frame."""
    wanted = "a date or timestamp, or an ISO 8601 string such as '2024-03-01T12:30:00'"
    if isinstance(value, str):
        value = _from_iso(datetime.fromisoformat, value, wanted)
    elif isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if not isinstance(value, date) or value != value:
        return _missing_or_wrong(value, wanted)
    if not isinstance(value, datetime):
        value = datetime.combine(value, time())
    if value.tzinfo:
        return (value - _EPOCH) // _MICROSECOND
    in_utc = (value.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
    return in_utc if zone is None or zone == "UTC" else on_clock_of(zone, pa.scalar(in_utc, pa.timestamp("us"))).value


def _parse_time(value: Any) -> Value:
    wanted = "a time of day with no zone, or an ISO 8601 string such as '12:30:00'"
    if isinstance(value, str):
        value = _from_iso(time.fromisoformat, value, wanted)
    if not isinstance(value, time) or value.tzinfo:
        return _missing_or_wrong(value, wanted)
    return (datetime.combine(_EPOCH, value, UTC) - _EPOCH) // _MICROSECOND


def _parse_duration(value: Any) -> Value:
    wanted = "a duration, or an ISO 8601 string of days and less, such as 'P1DT2H30M'"
    if isinstance(value, str):
        value = _from_iso(_duration_from_iso, value, wanted)
    elif isinstance(value, np.timedelta64):
        value = value.astype("timedelta64[us]").item()
    return value // _MICROSECOND if isinstance(value, timedelta) else _missing_or_wrong(value, wanted)


def _duration_from_iso(text: str) -> timedelta:
    """pandas is no help here: it reads the month of 'P1M' as a minute."""
    if not (match := _ISO_DURATION.fullmatch(text)):
        raise ValueError(text)
    amounts = match.groupdict(default="0")
    sign = -1 if amounts.pop("sign") == "-" else 1
    return sign * timedelta(**{unit: float(amount) for unit, amount in amounts.items()})


def _from_iso(parse: Callable[[str], Any], text: str, wanted: str) -> Any:
    try:
        return parse(text)
    except (ValueError, OverflowError):
        raise WrongValue(wanted) from None


def _missing_or_wrong(value: Any, wanted: str) -> Value:
    """A frame's `to_dict` spells a missing value as NaN, NaT or NA, whatever the type of its column."""
    import pandas as pd

    if pd.isna(value) is not True:
        raise WrongValue(wanted)
    return None
