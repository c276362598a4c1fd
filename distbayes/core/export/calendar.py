"""The hour, weekday and month of a time, in integer arithmetic."""

import numpy as np

from ..encoding.derived import CalendarPart
from .graph import Tensor

_HOUR, _DAY = 3_600_000_000, 86_400_000_000  # in microseconds
_THURSDAY = 3  # the weekday of 1 January 1970
_DAYS_TO_1970, _DAYS_IN_400_YEARS = 719_468, 146_097  # the first from 1 March of the year 0


def calendar_codes(column: CalendarPart, microseconds: Tensor, is_missing: Tensor) -> Tensor:
    # The input holds floats if the column's type was never declared, as Dask leaves that of Python objects.
    microseconds = is_missing.choose(0, microseconds.astype(np.int64))
    time_of_day = microseconds % _DAY
    if column.part == "hour":
        codes = time_of_day / _HOUR
    else:
        days = (microseconds - time_of_day) / _DAY
        codes = (days + _THURSDAY) % 7 if column.part == "weekday" else _months(days)
    return is_missing.choose(column.size - 1, codes)


def _months(days: Tensor) -> Tensor:
    """By Howard Hinnant's method. Its years start in March, so that a leap day comes last, and repeat every 400."""
    day = (days + _DAYS_TO_1970) % _DAYS_IN_400_YEARS
    year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365
    day_of_year = day - (year * 365 + year / 4 - year / 100)
    return ((day_of_year * 5 + 2) / 153 + 2) % 12
