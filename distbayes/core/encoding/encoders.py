"""How one column's values map to codes.

Codes run through the categories or intervals, then the pooled and the missing category where the
column has them. One more code, `size`, stands for a value that training never saw.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self, TypeGuard

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.nulls import filled
from ..data.text import dictionary_indices
from ..data.values import (
    NO_VALUES,
    ColumnError,
    common_dtype,
    holds_text,
    is_missing,
    mixed_kinds,
    numbers,
    time_kind,
    union,
    vocabulary,
    widened_from_float32,
)
from ..kernels.coding import encode_by_table, encode_numbers, overwrite, translate
from ..kernels.jit import read_only
from ..kernels.tiles import TILE
from .guide import Guide

_LONGEST_TABLE, _MANY_ROWS = 1 << 19, 1 << 12  # integers in a table of codes, and rows that repay a table or a guide


class _Searched:
    """An encoder that looks numbers up among its `edges`."""

    def __reduce__(self: Any) -> tuple[Any, ...]:
        """Without what is cached, which may be far larger."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def _rules(self) -> dict[np.dtype, "NumberRules"]:
        return {}

    def rules(self: Any, dtype: np.dtype) -> "NumberRules":
        if dtype not in self._rules:
            self._rules[dtype] = NumberRules({0: self}, dtype)
        return self._rules[dtype]

    @cached_property
    def span(self: Any) -> range | None:
        """The integers from just below the first edge to just above the last, if they are few enough for a table."""
        edges = self.edges[np.isfinite(self.edges)]
        if not len(edges) or abs(edges.astype(float)).max() > 2**52 or int(edges[-1]) - int(edges[0]) > _LONGEST_TABLE:
            return None
        return range(int(edges[0]) - 2, int(edges[-1]) + 3)

    @cached_property
    def codes_of_span(self: Any) -> np.ndarray:
        integers = np.arange(self.span.start, self.span.stop)
        codes = np.empty((1, len(integers)), code_type([self.size]))
        self.rules(common_dtype(integers, self.edges)).apply(integers[:, None], codes)
        return codes[0]


@dataclass(frozen=True, eq=False)
class Categories(_Searched):
    """One code per value. If `pooled`, all other values share one more."""

    values: np.ndarray
    pooled: bool = False
    missing: bool = False

    @property
    def size(self) -> int:
        return len(self.values) + self.pooled + self.missing

    @property
    def other_code(self) -> int:
        return len(self.values) if self.pooled else self.size

    @property
    def edges(self) -> np.ndarray:
        return self.values

    @cached_property
    def _as_bytes(self) -> pa.Array:
        return pa.array(self.values, pa.large_binary())

    def codes_of_text(self, values: pa.Array) -> np.ndarray:
        return filled(pc.index_in(values.view(pa.large_binary()), self._as_bytes), self.other_code)

    @cached_property
    def _as_float32(self) -> np.ndarray:
        with np.errstate(over="ignore"):
            return self.values.astype(np.float32)

    def match_other_widths(self, values: np.ndarray, codes: np.ndarray, is_counting: bool) -> None:
        """Give a fraction that equals no category the code of the one that it equals as a float32.

        While counting, only a float32 is matched, and only to its own decimal. Otherwise which of two close values
        became a category would depend on the order of the rows.
        """
        missed = np.flatnonzero(codes == self.other_code)
        with np.errstate(over="ignore"):
            wanted = widened_from_float32(values[missed]) if is_counting else values[missed].astype(np.float32)
        known = self.values if is_counting else self._as_float32
        nearest = np.minimum(known.searchsorted(wanted), len(known) - 1)
        found = (known[nearest] == wanted) & (wanted != np.floor(wanted))
        codes[missed[found]] = nearest[found]

    def including(self, column: pa.Array) -> Self:
        values = NO_VALUES if self.pooled else vocabulary(column)
        return self.union(type(self)(values, missing=is_missing(column) is not None))

    def union(self, other: Self) -> Self:
        return type(self)(union(self.values, other.values), self.pooled or other.pooled, self.missing or other.missing)

    def codes_in(self, wider: "Encoder") -> np.ndarray:
        """What each code becomes in an encoder that includes this one."""
        special = [wider.other_code] * self.pooled + [missing_code(wider)] * self.missing
        kept = np.searchsorted(wider.edges, self.values.astype(wider.edges.dtype))
        return np.concatenate((kept, np.array(special, np.int64)))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Categories)
            and (self.pooled, self.missing) == (other.pooled, other.missing)
            and np.array_equal(self.values, other.values)
        )


@dataclass(frozen=True, eq=False)
class Intervals(_Searched):
    """One code per interval between cuts. A value on a cut lies in the upper one."""

    cuts: np.ndarray
    missing: bool = False
    other_code = -1  # no number lies outside the intervals

    @property
    def size(self) -> int:
        return len(self.cuts) + 1 + self.missing

    @cached_property
    def edges(self) -> np.ndarray:
        return np.concatenate(([-np.inf], self.cuts))

    @cached_property
    def guide(self) -> Guide | None:
        return Guide.of(self.edges[1:])

    def including(self, column: pa.Array) -> Self:
        return replace(self, missing=self.missing or is_missing(column) is not None)

    def union(self, other: Self) -> Self:
        return replace(self, missing=self.missing or other.missing)

    def codes_in(self, wider: Self) -> np.ndarray:
        return np.arange(self.size)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Intervals) and self.missing == other.missing and np.array_equal(self.cuts, other.cuts)


Encoder = Categories | Intervals
UNCUT = Intervals(np.empty(0), missing=True)  # of a number that is scored by a density


def united(left: Any, right: Any) -> Encoder:
    """The encoder of both sets of rows. A column that has shown no value yet may turn out to be either kind."""
    if type(left) is type(right):
        return left if left == right else left.union(right)
    categories, intervals = (left, right) if isinstance(left, Categories) else (right, left)
    if has_values(categories):
        raise mixed_kinds()
    return intervals.union(categories)


def missing_code(encoder: Encoder) -> int:
    return encoder.size - encoder.missing


def takes_numbers(encoder: Encoder) -> bool:
    return len(encoder.edges) > 0 and encoder.edges.dtype != object


def has_fractions(encoder: Encoder) -> TypeGuard[Categories]:
    return isinstance(encoder, Categories) and encoder.values.dtype.kind == "f"


def has_values(encoder: Encoder) -> bool:
    return encoder.size > encoder.missing


def identifiers_among(encoders: Sequence[Encoder]) -> tuple[int, ...]:
    """The positions of the encoders that pool all their values, since none recurs enough to be a category."""
    return tuple(j for j, encoder in enumerate(encoders) if not len(encoder.edges) and has_values(encoder))


class NumberRules:
    """Numeric encoders, packed so that one kernel call encodes several columns of a matrix."""

    def __init__(self, encoders: dict[int, Encoder], dtype: np.dtype) -> None:
        self.edges = np.concatenate([encoder.edges for encoder in encoders.values()], dtype=dtype, casting="unsafe")
        self.rules, start = np.empty((len(encoders), 5), np.int64), 0
        for rule, (column, encoder) in zip(self.rules, encoders.items(), strict=True):
            rule[:] = column, start, start + len(encoder.edges), encoder.other_code, missing_code(encoder)
            start += len(encoder.edges)

    def apply(self, matrix: np.ndarray, out: np.ndarray) -> None:
        tile, ranks = np.empty(TILE, self.edges.dtype), np.empty(TILE, np.int64)
        encode_numbers(read_only(matrix), self.rules, self.edges, tile, ranks, out)


def encode(encoder: Encoder, column: pa.Array, out: np.ndarray, is_counting: bool = False) -> None:
    """Write the codes of a canonical column to `out`."""
    if holds_text(column) and isinstance(encoder, Categories) and encoder.values.dtype == object:
        codes = np.empty(len(column.dictionary) + 1, out.dtype)
        codes[:-1], codes[-1] = encoder.codes_of_text(column.dictionary), missing_code(encoder)
        translate(dictionary_indices(column), codes, out)
    elif takes_numbers(encoder) and not holds_text(column) and column.null_count < len(column):
        values = numbers(column)
        _encode_numbers(encoder, values, out)
        if has_fractions(encoder):
            encoder.match_other_widths(values, out, is_counting)
        if column.null_count:
            overwrite(is_missing(column), missing_code(encoder), out)
    else:
        missing = is_missing(column)
        out[:] = encoder.other_code if missing is None else np.where(missing, missing_code(encoder), encoder.other_code)


def _encode_numbers(encoder: Encoder, values: np.ndarray, out: np.ndarray) -> None:
    """By the quickest of three ways, which agree."""
    is_long = len(values) >= _MANY_ROWS
    if is_long and values.dtype == np.int64 and encoder.span and len(encoder.span) <= 4 * len(values):
        encode_by_table(read_only(values), encoder.span.start, encoder.codes_of_span, np.empty(TILE, np.uint32), out)
    elif is_long and isinstance(encoder, Intervals) and encoder.guide:
        encoder.guide.encode(values, missing_code(encoder), out)
    else:
        encoder.rules(common_dtype(values, encoder.edges)).apply(values[:, None], out[None])


def check_kind(encoder: Encoder, fitted: pa.DataType, column: pa.Array) -> None:
    """Refuse a canonical column whose values are of another kind than those fitted, which had the type `fitted`.

    This is the one check of served types: every prediction, evaluation and update encodes its rows.
    """
    if pa.types.is_nested(column.type) and has_values(encoder):
        raise ColumnError("it held single values in the rows fitted, but holds lists here.")
    given = "text" if holds_text(column) else time_kind(column.type) or "numbers"
    expected = "text" if encoder.edges.dtype == object else time_kind(fitted) or "numbers"
    if given == expected or not len(encoder.edges):
        return
    is_undeclared = fitted == pa.null() and "text" not in (given, expected)
    missing = is_missing(column)
    if not is_undeclared and len(column) and (missing is None or not missing.all()):
        raise ColumnError(f"it held {expected} in the rows fitted, but holds {given} here. Cast it to one type.")


def code_type(sizes: Sequence[int] | np.ndarray) -> type[np.unsignedinteger]:
    return np.uint16 if max(sizes, default=0) < 1 << 16 else np.uint32
