"""Encoding records value by value, which for a few rows is many times quicker than column by column."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from operator import call
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.parsers import (
    Parser,
    parse_any_scalar,
    parse_number,
    parse_number_or_flag,
    parse_text,
    parse_tokens,
    parser_of,
)
from ..data.records import RecordReader, Records, column_of_values
from ..data.schema import Schema
from ..data.values import canonical
from .encoders import Categories, Encoder, code_type, encode, has_values, missing_code

Coder = Callable[[Any], int]  # from a canonical value to its code


class RecordEncoder:
    def __init__(self, schema: Schema, encoders: Sequence[Encoder], bags: Sequence[int]) -> None:
        types = schema.features.types
        parsers = list(map(_parser, types, encoders))
        self._coders = list(map(coder_of, encoders))
        for j in bags:  # a raw term reads their values, and they have only one code
            parsers[j] = parse_tokens if types[j] == pa.null() else parser_of(types[j])
            self._coders[j] = lambda _: 0
        self.reader = RecordReader(schema.features, parsers)
        self._code_type = code_type([encoder.size for encoder in encoders])
        self._arguments = schema, encoders, bags

    def __reduce__(self) -> tuple[Any, ...]:
        """A model that has served records may go on to workers, and takes no code books along."""
        return type(self), self._arguments

    def encode(self, records: Records) -> np.ndarray:
        """The codes, one row of them per feature."""
        codes = [list(map(call, self._coders, row)) for row in records.rows]
        return np.ascontiguousarray(np.array(codes, self._code_type).reshape(-1, len(records)).T)


def _parser(type_: pa.DataType, encoder: Encoder) -> Parser:
    """The declared type decides, unless the values that were fitted tell more."""
    if not len(encoder.edges):  # none was fitted, or they were all pooled
        return parser_of(type_) if has_values(encoder) and type_ != pa.null() else parse_any_scalar
    if encoder.edges.dtype == object:
        return parse_text
    parser = parser_of(type_)
    return parse_number_or_flag if parser is parse_number and np.isin(encoder.edges, (0, 1)).all() else parser


def coder_of(encoder: Encoder) -> Coder:
    if isinstance(encoder, Categories):
        return _CodeBook(encoder).__getitem__
    cuts, missing = encoder.cuts.tolist(), missing_code(encoder)
    return lambda value: missing if value is None else bisect_right(cuts, float(value))


class _CodeBook(dict[Any, int]):
    """The code of each category, and of None."""

    def __init__(self, categories: Categories) -> None:
        values = categories.values.tolist()
        super().__init__(zip([*values, None], [*range(len(values)), missing_code(categories)], strict=True))
        self._categories, self._value_type = categories, type(values[0]) if values else None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._categories,)

    def __missing__(self, value: Any) -> int:
        """A value may still match in another spelling, as bytes or at another width. The column's encoder knows."""
        if self._value_type is int:
            is_certain = type(value) is int or abs(value) < 2**53
        else:
            is_certain = self._value_type is None or (type(value) is self._value_type and type(value) is not float)
        if is_certain:
            return self._categories.other_code
        encode(self._categories, canonical(column_of_values([value])), code := np.empty(1, np.uint32))
        return int(code[0])
