"""How often each value of a categorical column occurs."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.key_index import KeyIndex
from ..data.text import dictionary_indices, large
from ..data.values import (
    concatenate,
    dtype_of,
    holds_text,
    in_single_precision,
    is_missing,
    mixed_kinds,
    numbers,
    simplest,
)
from ..kernels.counting import tally

EXACT_VALUES = 16_384


@dataclass
class Frequencies:
    """Exact counts of up to `limit` values, and past that a Misra-Gries summary.

    The summary's counts depend on the order of the rows, but each is at most `error` too low, and
    it loses no value that holds more than 1/`limit` of the weight.
    """

    limit: float
    parts: list[tuple[pa.Array, np.ndarray]] = field(default_factory=list)
    error: float = 0.0
    weight: float = 0.0  # of all the rows in which a value is present

    @property
    def nbytes(self) -> int:
        return sum(values.nbytes + counts.nbytes for values, counts in self.parts[:1])

    @property
    def least_distinct(self) -> int:
        return max(len(values) for values, _ in self.parts)

    def add(self, column: pa.Array, weights: np.ndarray | None) -> None:
        if holds_text(column):
            values, indices = column.dictionary, dictionary_indices(column)
        else:
            index, raw = KeyIndex(), numbers(column)
            indices = index.add(raw.view(np.int64))
            distinct = in_single_precision(index.keys.view(raw.dtype) + 0)  # adding turns -0.0 into 0.0
            values = pa.array(distinct.astype(dtype_of(column)))
            if (missing := is_missing(column)) is not None:
                indices[missing] = len(values)
        counts = np.zeros((len(values) + 1, 1))
        tally(indices, np.zeros(len(indices), np.uint16), weights, counts)
        used = np.flatnonzero(counts[:-1, 0])
        self.weight += counts[used, 0].sum()
        self._append([(values.take(used), counts[used, 0])])

    def add_counts(self, values: np.ndarray, counts: np.ndarray) -> None:
        self.weight += counts.sum()
        self._append([(large(pa.array(values)) if values.dtype == object else pa.array(values), counts)])

    def merge(self, other: Self) -> Self:
        merged = type(self)(self.limit, list(self.parts), self.error + other.error, self.weight + other.weight)
        merged._append(other.parts)
        return merged

    def _append(self, parts: list[tuple[pa.Array, np.ndarray]]) -> None:
        self.parts += parts
        # Waiting until the parts double keeps the work linear in the number of values.
        if sum(len(values) for values, _ in self.parts) >= 2 * len(self.parts[0][0]):
            self.consolidate()

    def consolidate(self) -> None:
        if len({pa.types.is_primitive(values.type) for values, _ in self.parts}) > 1:
            raise mixed_kinds()
        encoded = concatenate([values for values, _ in self.parts]).dictionary_encode()
        values = encoded.dictionary
        amounts = np.concatenate([counts for _, counts in self.parts])
        counts = np.bincount(encoded.indices.to_numpy(), amounts, len(values))
        if len(values) > self.limit:
            cut = np.partition(counts, -int(self.limit) - 1)[-int(self.limit) - 1]
            values, counts = values.filter(counts > cut), counts[counts > cut] - cut
            self.error += cut
        self.parts = [(values, counts)]

    def candidates(self, total: float) -> pa.Array:
        """The values of a summary that may hold more than 1/`limit` of the weight."""
        self.consolidate()
        values, counts = self.parts[0]
        return values.filter(counts + self.error >= total / self.limit)

    def ranked(self, total: float, above: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """The values counted more than `above`, most frequent first and ties by value, and their counts."""
        self.consolidate()
        values, counts = self.parts[0]
        order = pc.sort_indices(values).to_numpy()
        order = order[counts[order] > above * (1 + 1e-12)]
        # Rounding keeps ties tied, in whatever order fractional weights were added up.
        order = order[np.argsort(-np.round(counts[order] / total, 13), kind="stable")]
        return simplest(values.take(order).to_numpy(zero_copy_only=False)), counts[order]


@dataclass(frozen=True)
class Among:
    """Picks the rows that hold one of some values."""

    values: pa.Array

    def __call__(self, column: pa.Array) -> np.ndarray:
        if not holds_text(column):
            return np.isin(in_single_precision(numbers(column)), numbers(self.values))
        wanted = pc.is_in(column.dictionary, self.values).to_numpy(zero_copy_only=False)
        return np.append(wanted, False)[dictionary_indices(column)]
