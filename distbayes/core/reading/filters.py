"""Row filters, written as for pandas and Dask: `[(column, operator, value), ...]`, or a list of such lists."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..data.text import is_text
from ..data.values import value_type

Term = tuple[str, str, Any]

_OPERATORS = ("=", "==", "!=", "<", "<=", ">", ">=", "in", "not in")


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

    def only(self, keep: Callable[[str, str], bool]) -> Self:
        """The weaker filter that is left with only the terms whose column and operator pass `keep`."""
        return type(self)([[term for term in terms if keep(*term[:2])] for terms in self.alternatives])

    def expression(self, schema: pa.Schema) -> pc.Expression:
        def typed(terms: list[Term]) -> list[Term]:
            return [(name, op, _literal(value, schema.field(name).type)) for name, op, value in terms]

        return pq.filters_to_expression([*map(typed, self.alternatives)])

    def mask(self, table: pa.Table) -> np.ndarray:
        """Which rows pass."""
        mask = np.zeros(len(table), bool)
        try:
            numbered = table.append_column("\0row", [np.arange(len(table))])
            mask[numbered.filter(self.expression(table.schema))["\0row"].to_numpy()] = True
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise ValueError(f"The filters {self.alternatives} do not suit their columns' types: {error}") from None
        return mask


def _is_term(term: Any) -> bool:
    if not (isinstance(term, list | tuple) and len(term) == 3 and isinstance(term[0], str) and term[1] in _OPERATORS):
        return False
    return _is_collection(term[2]) == term[1].endswith("in")


def _is_collection(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def _literal(value: Any, type_: pa.DataType) -> Any:
    """Text compared with a date or a number is parsed as one. A time with no zone is UTC."""
    if _is_collection(value):
        return [_literal(item, type_) for item in value]
    if not isinstance(value, str) or is_text(value_type(type_)) or type_ == pa.null():
        return value
    return pa.scalar(datetime.fromisoformat(value) if pa.types.is_timestamp(type_) else value).cast(value_type(type_))
