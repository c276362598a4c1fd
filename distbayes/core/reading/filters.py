"""Row filters, written as for pandas and Dask: `[(column, operator, value), ...]`, or a list of such lists.

They are evaluated here, and not by Arrow's data sets, whose pruning loses rows around -0.0, NaN and float32.
"""

from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from numbers import Real
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.text import is_text
from ..data.values import value_type

Term = tuple[str, str, Any]

_COMPARISONS = {
    "=": pc.equal,
    "==": pc.equal,
    "!=": pc.not_equal,
    "<": pc.less,
    "<=": pc.less_equal,
    ">": pc.greater,
    ">=": pc.greater_equal,
}
_OPERATORS = (*_COMPARISONS, "in", "not in")
_ANY_DECIMAL = pa.decimal256(76, 38)


@dataclass(frozen=True)
class Filters:
    """A row passes if it meets every term of some alternative."""

    alternatives: list[list[Term]]

    @classmethod
    def parse(cls, filters: Sequence[Any] | None) -> Self:
        if filters is None or (isinstance(filters, list | tuple) and not filters):
            return cls([[]])
        if isinstance(filters, list | tuple):
            alternatives = [filters] if _is_term(filters[0]) else filters
            if all(isinstance(terms, list | tuple) and all(map(_is_term, terms)) for terms in alternatives):
                return cls([[(name, op, value) for name, op, value in terms] for terms in alternatives])
        raise ValueError(
            f"filters must be a list of (column, operator, value), or a list of such lists, not {filters!r}. "
            f"The operators are {', '.join(_OPERATORS)}; the last two take a list."
        )

    @property
    def columns(self) -> list[str]:
        names = dict.fromkeys(name for terms in self.alternatives for name, _, _ in terms)
        return list(names) if all(self.alternatives) else []  # an alternative with no terms passes every row

    def on(self, columns: Container[str]) -> Self:
        """The weaker filter that looks at these columns only."""
        return type(self)([[term for term in terms if term[0] in columns] for terms in self.alternatives])

    def typed(self, schema: pa.Schema) -> list[list[Term]]:
        """The alternatives, with each value as an Arrow scalar or array that compares with its column."""
        return [
            [(name, op, _literal(value, value_type(schema.field(name).type))) for name, op, value in terms]
            for terms in self.alternatives
        ]

    def mask(self, table: pa.Table) -> np.ndarray:
        """Which rows pass."""
        return self._combine(table, lambda name, op, value: _meets(table[name].combine_chunks(), op, value))

    def may_pass(self, lows: pa.Table, highs: pa.Table) -> np.ndarray:
        """For groups of rows with these least and greatest values, null where unknown, whether any row could pass."""
        return self._combine(lows, lambda name, op, value: ~_rules_out(lows[name], highs[name], op, value))

    def _combine(self, table: pa.Table, holds: Callable[[str, str, Any], np.ndarray]) -> np.ndarray:
        try:
            alternatives = [[holds(*term) for term in terms] for terms in self.typed(table.schema)]
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"The filters {self.alternatives} do not suit their columns' types: {error}") from None
        return np.any([np.all(terms, axis=0) for terms in alternatives], axis=0)


def _is_term(term: Any) -> bool:
    if not (isinstance(term, list | tuple) and len(term) == 3 and isinstance(term[0], str) and term[1] in _OPERATORS):
        return False
    return _is_collection(term[2]) == term[1].endswith("in")


def _is_collection(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def _literal(value: Any, type_: pa.DataType) -> pa.Scalar | pa.Array:
    """Text compared with a date or a number is parsed as one. A time with no zone is UTC."""
    if _is_collection(value):
        items = [_literal(item, type_) for item in value]
        types = {item.type for item in items if item.is_valid}
        return pa.array([item.as_py() for item in items], types.pop() if len(types) == 1 else None)
    if isinstance(value, str) and not is_text(type_) and type_ != pa.null():
        value = datetime.fromisoformat(value) if pa.types.is_timestamp(type_) else pa.scalar(value).cast(type_).as_py()
    if pa.types.is_timestamp(type_) and isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return pa.scalar(moment, pa.timestamp("ns" if getattr(moment, "nanosecond", 0) else "us", type_.tz))
    if pa.types.is_floating(type_) and isinstance(value, Real):  # so that 0.1 equals a float32's 0.1
        return pa.scalar(float(value) + 0.0).cast(type_).cast(pa.float64())
    if pa.types.is_decimal(type_) and isinstance(value, Real | Decimal):
        return pa.scalar(Decimal(str(value)), _ANY_DECIMAL)
    if type_ == pa.uint64() and isinstance(value, int) and value >= 0:
        return pa.scalar(value, type_)
    return value if isinstance(value, pa.Scalar) else pa.scalar(value)


def _meets(column: pa.Array, op: str, value: pa.Scalar | pa.Array) -> np.ndarray:
    if op == "not in":
        return ~_meets(column, "in", value)
    if op == "in" and (column.null_count == len(column) or value.null_count == len(value)):
        return _is_true(column.is_null()) & (value.null_count > 0)
    if column.null_count == len(column):
        return np.zeros(len(column), bool)
    if isinstance(column, pa.DictionaryArray):
        with_null = pa.concat_arrays([column.dictionary, pa.nulls(1, column.dictionary.type)])
        return _meets(with_null, op, value)[column.indices.cast(pa.int64()).fill_null(len(column.dictionary))]
    if pa.types.is_floating(column.type):
        column = pc.add(column.cast(pa.float64()), 0.0)  # which makes -0.0 the same as 0.0
    elif pa.types.is_decimal(column.type):
        column = column.cast(_ANY_DECIMAL)
    return _is_true(pc.is_in(column, value) if op == "in" else _COMPARISONS[op](column, value))


def _rules_out(lows: pa.ChunkedArray, highs: pa.ChunkedArray, op: str, value: pa.Scalar | pa.Array) -> np.ndarray:
    """Whether no value within the bounds meets a term. They leave out null and NaN, which may meet a negation."""
    lows, highs = lows.combine_chunks(), highs.combine_chunks()
    if op in ("<", "<="):
        return _meets(lows, ">=" if op == "<" else ">", value)
    if op in (">", ">="):
        return _meets(highs, "<=" if op == ">" else "<", value)
    if op in ("=", "=="):
        return _meets(lows, ">", value) | _meets(highs, "<", value)
    if op == "in" and len(value) and not pc.any(value.is_null(nan_is_null=True)).as_py():
        return _meets(lows, ">", pc.max(value)) | _meets(highs, "<", pc.min(value))
    return np.zeros(len(lows), bool)


def _is_true(results: pa.BooleanArray) -> np.ndarray:
    return results.fill_null(False).to_numpy(zero_copy_only=False)
