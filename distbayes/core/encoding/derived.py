"""Columns of codes that are derived from a feature, beside the feature's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..data.batch import Features, column_of
from ..data.records import Records
from ..data.values import is_missing, numbers
from .encoders import Categories, encode
from .encoding import Encoding
from .records import Coder, coder_of

Part = Literal["hour", "weekday", "month"]

PART_SIZES: dict[Part, int] = {"hour": 24, "weekday": 7, "month": 12}
_HOUR = 3_600_000_000  # in microseconds
_THURSDAY = 3  # the weekday of 1 January 1970


@dataclass(frozen=True)
class CalendarPart:
    """The hour, weekday or month of a date or time stamp, from 0. One more code stands for a missing value.

    The week starts on Monday. A time stamp with a zone is read in UTC, on which all engines agree.
    """

    feature: int
    part: Part

    @property
    def size(self) -> int:
        return PART_SIZES[self.part] + 1

    def codes_of(self, microseconds: Any) -> Any:
        """Of an array of integers, or of one."""
        if self.part == "hour":
            return microseconds // _HOUR % 24
        if self.part == "weekday":
            return (microseconds // (24 * _HOUR) + _THURSDAY) % 7
        return np.asarray(microseconds).view("datetime64[us]").astype("datetime64[M]").view(np.int64) % 12

    def encode(self, features: Features, out: np.ndarray) -> None:
        column = column_of(features, self.feature)
        if column.null_count < len(column):
            out[:] = self.codes_of(numbers(column).view(np.int64))
        if (missing := is_missing(column)) is not None:
            out[missing] = self.size - 1

    def code_of(self, microseconds: Any) -> int:
        """For one value of a record."""
        return self.size - 1 if microseconds is None else self.codes_of(microseconds)


@dataclass(frozen=True)
class WholeNumbers:
    """The recurring values of a feature that is cut into bins, as categories. No value is unseen in this column."""

    feature: int
    values: Categories  # pooled, and with a missing category

    @property
    def size(self) -> int:
        return self.values.size

    def encode(self, features: Features, out: np.ndarray) -> None:
        encode(self.values, column_of(features, self.feature), out)

    @cached_property
    def code_of(self) -> Coder:
        """For one value of a record."""
        return coder_of(self.values)


Derived = CalendarPart | WholeNumbers


def with_derived(codes: np.ndarray, features: Features, derived: Sequence[Derived]) -> np.ndarray:
    """The features' codes, followed by one row of codes for each derived column."""
    if not derived:
        return codes
    widened = np.empty((len(codes) + len(derived), codes.shape[1]), codes.dtype)
    widened[: len(codes)] = codes
    if isinstance(features, Records):
        widened[len(codes) :] = [[own.code_of(row[own.feature]) for row in features.rows] for own in derived]
    else:
        for column, out in zip(derived, widened[len(codes) :], strict=True):
            column.encode(features, out)
    return widened


def column_sizes(encoding: Encoding, derived: Sequence[Derived]) -> np.ndarray:
    """The number of codes of each feature, and then of each derived column."""
    return np.array([*encoding.sizes, *(column.size for column in derived)], np.int64)


def column_features(encoding: Encoding, derived: Sequence[Derived]) -> np.ndarray:
    """The feature from which each of those columns comes."""
    return np.array([*range(len(encoding.encoders)), *(column.feature for column in derived)], np.int64)
