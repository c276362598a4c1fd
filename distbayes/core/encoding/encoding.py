"""The encoders of all the features."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ..data.batch import Features, column_of, length_of
from ..data.records import Records
from ..data.schema import Schema
from ..data.values import NO_VALUES, naming, time_kind, value_type
from ..kernels.lookup import find_unseen
from .baselines import Baseline
from .encoders import (
    Categories,
    Encoder,
    NumberRules,
    check_kind,
    code_type,
    encode,
    has_fractions,
    has_values,
    takes_numbers,
    united,
)
from .records import RecordEncoder

Admit = Callable[[int, Encoder], Encoder]  # may replace a feature's grown encoder, or refuse it


@dataclass(frozen=True)
class Encoding:
    schema: Schema = field(compare=False)
    encoders: tuple[Any, ...]  # each an `Encoder`
    coarsened: tuple[int, ...] = ()  # the features that were given fewer codes, to save memory
    identifiers: tuple[int, ...] = ()  # the features in which no value recurs enough to be a category
    bags: tuple[int, ...] = ()  # the features of text, lists or counts, which a term of their own scores
    baselines: Mapping[int, Baseline] = field(default_factory=dict, compare=False)  # by feature, for drift
    n_rows: int = field(default=0, compare=False)  # on which its cuts and pooling were chosen, if it has any

    @classmethod
    def blank(cls, schema: Schema) -> Self:
        """The encoding that has seen no value yet."""
        return cls(schema, (Categories(NO_VALUES),) * len(schema.names))

    def with_bags(self, bags: tuple[int, ...]) -> Self:
        """To the tables these features are always missing, so that all their rows have one code."""
        chosen, always_missing = set(bags), Categories(NO_VALUES, missing=True)
        encoders = tuple(always_missing if j in chosen else own for j, own in enumerate(self.encoders))
        return replace(self, encoders=encoders, bags=bags)

    @cached_property
    def _encoded(self) -> list[int]:
        return sorted({*range(len(self.encoders))} - {*self.bags})

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([encoder.size for encoder in self.encoders], np.int64)

    @cached_property
    def inert(self) -> np.ndarray:
        """Which features are bags, or identifiers and nothing else. Their codes take no part in the scores."""
        return np.isin(np.arange(len(self.encoders)), self.identifiers + self.bags) & (self.sizes == 1)

    @cached_property
    def _value_types(self) -> list[pa.DataType]:
        return [value_type(type_) for type_ in self.schema.features.types]

    @cached_property
    def code_type(self) -> type[np.unsignedinteger]:
        return code_type(self.sizes)

    @cached_property
    def _matrix_plans(self) -> dict[np.dtype, tuple[list[NumberRules], list[int]]]:
        return {}

    @cached_property
    def for_records(self) -> RecordEncoder:
        return RecordEncoder(self.schema, self.encoders, self.bags)

    def encode(self, features: Features, is_counting: bool = False) -> np.ndarray:
        """The codes, one row of them per feature."""
        if isinstance(features, Records):
            return self.for_records.encode(features)
        codes = np.empty((len(self.encoders), length_of(features)), self.code_type)
        singly = self._encoded
        if self.bags:
            codes[list(self.bags)] = 0
        if isinstance(features, np.ndarray):
            packs, singly = self._matrix_plan(features.dtype)
            for rules in packs:
                rules.apply(features, codes)
        for j in singly:
            with naming(self.schema.names[j]):
                check_kind(self.encoders[j], self._value_types[j], column := column_of(features, j))
                encode(self.encoders[j], column, codes[j], is_counting)
        return codes

    def _matrix_plan(self, dtype: np.dtype) -> tuple[list[NumberRules], list[int]]:
        """The numeric encoders, packed by the type in which they compare, and the other features."""
        if dtype not in self._matrix_plans:
            packs: dict[np.dtype, dict[int, Encoder]] = defaultdict(dict)
            others = []
            for j in self._encoded:
                encoder = self.encoders[j]
                is_plain = takes_numbers(encoder) and not has_fractions(encoder) and not time_kind(self._value_types[j])
                if is_plain and {dtype.kind, encoder.edges.dtype.kind} != {"i", "u"}:
                    packs[np.result_type(dtype, encoder.edges)][j] = encoder
                else:
                    others.append(j)
            self._matrix_plans[dtype] = [NumberRules(pack, common) for common, pack in packs.items()], others
        return self._matrix_plans[dtype]

    def unseen(self, codes: np.ndarray) -> np.ndarray:
        """Which features hold a value that has no code of its own."""
        flags = np.empty(len(codes), bool)
        find_unseen(codes, self.sizes, flags)
        return flags

    def absorb(self, features: Features, admit: Admit) -> tuple[Self, np.ndarray]:
        """This encoding with any new values, and their codes."""
        encoding = self
        if not self.sizes.any():
            n_rows = length_of(features)
            spread = np.arange(0, n_rows, -(-n_rows // 1024))  # a sample usually shows every value
            encoding = self._including(features, dict.fromkeys(range(len(self.encoders)), spread), admit)
        codes = encoding.encode(features, is_counting=True)
        if (unseen := encoding.unseen(codes)).any():
            rows = {j: np.flatnonzero(codes[j] == encoding.sizes[j]) for j in np.flatnonzero(unseen).tolist()}
            encoding = encoding._including(features, rows, admit)
            codes = encoding.encode(features, is_counting=True)
        return encoding, codes

    def _including(self, features: Features, rows: dict[int, np.ndarray], admit: Admit) -> Self:
        encoders, columns = list(self.encoders), {j: column_of(features, j, own) for j, own in rows.items()}
        for j, column in columns.items():
            with naming(self.schema.names[j]):
                encoders[j] = encoders[j].including(column)
            encoders[j] = admit(j, encoders[j])
        return self._grown(encoders, {j: column.type for j, column in columns.items()})

    def _grown(self, encoders: list[Encoder], shown: dict[int, pa.DataType]) -> Self:
        """With wider encoders. A column that was all missing, which pandas types as floats, may have `shown` times."""
        schema = self.schema
        for j, type_ in shown.items():
            is_first = has_values(encoders[j]) and not has_values(self.encoders[j])
            if is_first and self._value_types[j] != pa.null() and time_kind(type_) != time_kind(self._value_types[j]):
                schema = replace(schema, features=schema.features.set(j, pa.field(schema.names[j], type_)))
        return replace(self, schema=schema, encoders=tuple(encoders))

    def union(self, other: Self) -> Self:
        encoders = []
        for name, left, right in zip(self.schema.names, self.encoders, other.encoders, strict=True):
            with naming(name):
                encoders.append(united(left, right))
        return self._grown(encoders, {} if other.schema is self.schema else dict(enumerate(other._value_types)))

    def codes_in(self, wider: Self) -> list[np.ndarray]:
        return [old.codes_in(new) for old, new in zip(self.encoders, wider.encoders, strict=True)]
