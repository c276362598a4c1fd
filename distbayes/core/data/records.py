"""Rows that arrive as dicts."""

import reprlib
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa

from .parsers import Parser, Value, WrongValue
from .schema import plainly_spelt
from .values import canonical, value_type


@dataclass(frozen=True)
class Records:
    """Features as rows of Python values, since making one Arrow column takes longer than encoding a whole row.

    They can also be read as a list of canonical columns, each of which is made when it is asked for.
    """

    rows: list[list[Value]]
    types: list[pa.DataType]  # as fitted

    def __len__(self) -> int:
        return len(self.types)

    def __iter__(self) -> Iterator[pa.Array]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, feature: int) -> pa.Array:
        column, type_ = column_of_values([row[feature] for row in self.rows]), value_type(self.types[feature])
        if pa.types.is_temporal(type_) and column.type == pa.int64():
            return column.view(canonical(pa.array([0], type_)).type)
        return canonical(column)

    def take(self, rows: slice) -> Self:
        return type(self)(self.rows[rows], self.types)


def column_of_values(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (OverflowError, pa.ArrowInvalid):  # an integer is too large for int64, or to lie beside floats
        if all(value is None or (isinstance(value, int) and value >= 0) for value in values):
            return pa.array(values, pa.uint64())
        if any(isinstance(value, list) for value in values):
            return pa.array(values, pa.large_list(column_of_values([*chain(*filter(None, values))]).type))
        return pa.array([None if value is None else float(value) for value in values])


def is_records(data: Any) -> bool:
    """Whether `data` is a dict or a list of dicts."""
    if isinstance(data, list | tuple):
        return not data or isinstance(data[0], Mapping)
    return isinstance(data, Mapping) and not hasattr(data, "shape")  # SciPy has a sparse matrix that is a dict


def misspellings(keys: Collection[str], features: Collection[str]) -> list[tuple[str, str]]:
    """Each of the keys that differs from one of the features only in case or separators, with that feature."""
    by_spelling = {plainly_spelt(name): name for name in features} if keys else {}
    return [(key, by_spelling[own]) for key in sorted(keys) if (own := plainly_spelt(key)) in by_spelling]


class RecordError(TypeError, ValueError):
    """A value in a record is of the wrong type, or is text that does not parse."""


class RecordReader:
    """Reads dicts as `Records`. Absent keys are missing values, and extra keys are ignored."""

    def __init__(self, features: pa.Schema, parsers: Sequence[Parser]) -> None:
        self._types, self._parsers = features.types, dict(zip(features.names, parsers, strict=True))

    def read(self, data: Any) -> Records:
        """`data` is a dict or a list of dicts."""
        if isinstance(data, list | tuple):
            return Records([self._row(record, position) for position, record in enumerate(data)], self._types)
        return Records([self._row(data, position=None)], self._types)

    def _row(self, record: Any, position: int | None) -> list[Value]:
        if type(record) is not dict or not record.keys() >= self._parsers.keys():
            record = self._by_name(record, position)
        row: list[Value] = []
        try:
            for name, parse in self._parsers.items():
                value = record.get(name)
                row.append(None if value is None else parse(value))
        except WrongValue as wanted:
            where = "" if position is None else f" of record {position}"
            is_column = isinstance(value, list | np.ndarray) and "list" not in str(wanted)
            advice = " To pass whole columns, make a DataFrame." if is_column else ""
            raise RecordError(
                f"Key {name!r}{where} must be {wanted}, as in the rows fitted, "
                f"but is the {type(value).__name__} {reprlib.repr(value)}.{advice}"
            ) from None
        return row

    def _by_name(self, record: Any, position: int | None) -> dict[str, Any]:
        """The names of features are text, whatever they were in the frame that was fitted."""
        if not isinstance(record, Mapping):
            raise RecordError(f"Record {position} must be a dict, like the first, but is {reprlib.repr(record)}.")
        named = {str(key): value for key, value in record.items()}
        if misspelt := misspellings(named.keys() - self._parsers.keys(), self._parsers.keys() - named.keys()):
            key, feature = misspelt[0]
            raise RecordError(
                f"A record has the key {key!r} but lacks the feature {feature!r}. Rename the key or, if the feature "
                "is missing, give it as None."
            )
        if named and named.keys().isdisjoint(self._parsers):
            warnings.warn(
                "A record has keys, but none that names a feature, so all its values count as missing. "
                f"The features are {reprlib.repr(list(self._parsers))}.",
                stacklevel=2,
            )
        return named
