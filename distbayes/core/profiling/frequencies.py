"""How often each value of a categorical column occurs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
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
    is_missing,
    mixed_kinds,
    numbers,
    simplest,
    widened_from_float32,
)
from ..kernels.counting import add_rows
from .tallies import occupied, tallied

EXACT_VALUES = 16_384

_LONG_VALUE = 256  # bytes, on average
_FEW_VALUES, _FEW_PARTS = 1024, 16  # which are not yet worth consolidating


@dataclass
class Frequencies:
    """Exact counts of up to `limit` values, and past that a Misra-Gries summary.

    The summary's counts depend on the order of the rows, but each is at most `error` too low, and
    it loses no value that holds more than 1/`limit` of the weight.
    """

    limit: float
    n_classes: int = 1  # for which it keeps separate counts, while they are exact
    # Values and their counts, which have one column for each class or, once there is any error, may have just one.
    parts: list[tuple[pa.Array, np.ndarray]] = field(default_factory=list)
    error: float = 0.0
    class_totals: np.ndarray | float = 0.0  # the weight of the rows in which a value is present, which stays exact

    @property
    def weight(self) -> float:
        return float(np.sum(self.class_totals))

    @property
    def nbytes(self) -> int:
        return sum(values.nbytes + 8 * len(values) for values, _ in self.parts[:1])

    def least_distinct(self) -> int:
        """A batch's part may list a value twice, so only the first part counts, and only once it is consolidated."""
        return len(self.consolidate()[0] if len(self.parts) == 1 else self.parts[0][0])

    def add(self, column: pa.Array, weights: np.ndarray | None, labels: np.ndarray | None = None) -> None:
        if holds_text(column):
            values, indices = column.dictionary, dictionary_indices(column)
        else:
            index, raw = KeyIndex(), numbers(column)
            indices = index.add(raw.view(np.int64))
            distinct = widened_from_float32(index.keys.view(raw.dtype) + 0)  # adding turns -0.0 into 0.0
            values = pa.array(distinct.astype(dtype_of(column)))
            if (missing := is_missing(column)) is not None:
                indices[missing] = len(values)
        one_class = np.zeros(len(column), np.uint16)
        labels = one_class if labels is None or self.n_classes == 1 else labels
        if self.n_classes > 1 and len(values) > self.limit:  # a count for each value and class may be too many
            used, totals = occupied(tallied(indices, one_class, weights, (len(values) + 1, 1))[:-1])
            alone = Frequencies(self.limit, parts=[(values.take(used), totals)])
            summarised = alone.consolidate()  # a dictionary may list a value twice, so they may yet be few enough
            if self.error or alone.error:
                is_present = (indices < len(values)).astype(np.int32)
                self.class_totals = self.class_totals + tallied(is_present, labels, weights, (2, self.n_classes))[1]
                self.error += alone.error
                self._append(*summarised)
                return
        used, counts = occupied(tallied(indices, labels, weights, (len(values) + 1, self.n_classes))[:-1])
        self._add_by_class(values if len(used) == len(values) else values.take(used), counts)

    def add_counts(self, values: np.ndarray, counts: np.ndarray) -> None:
        text_or_numbers = large(pa.array(values)) if values.dtype == object else pa.array(values)
        self._add_by_class(text_or_numbers, counts if self.n_classes > 1 else counts.sum(axis=1, keepdims=True))

    def add_frequencies(self, other: Self, classes: np.ndarray) -> None:
        """`classes` says which of its own each class of `other` is."""
        columns = classes[: other.n_classes] * (self.n_classes > 1)
        added = np.bincount(columns, np.broadcast_to(other.class_totals, len(columns)), self.n_classes)
        self.error, self.class_totals = self.error + other.error, self.class_totals + added
        for values, counts in other.parts:
            if counts.shape[1] == other.n_classes:
                counts = _regrouped(counts, np.arange(len(values)), columns, (len(values), self.n_classes))
            self._append(values, counts)

    def merge(self, other: Self) -> Self:
        """Of two that count the same classes."""
        merged = replace(self, parts=list(self.parts))
        merged.add_frequencies(other, np.arange(self.n_classes))
        return merged

    def _add_by_class(self, values: pa.Array, counts: np.ndarray) -> None:
        self.class_totals = self.class_totals + counts.sum(axis=0)
        self._append(values, counts)

    def _append(self, values: pa.Array, counts: np.ndarray) -> None:
        if self.parts and pa.types.is_primitive(values.type) != pa.types.is_primitive(self.parts[0][0].type):
            raise mixed_kinds()
        self.parts.append((values, counts))
        # Waiting until the parts double keeps the work linear in the number of values.
        n_values = sum(len(values) for values, _ in self.parts)
        if n_values >= 2 * len(self.parts[0][0]) and (n_values > _FEW_VALUES or len(self.parts) > _FEW_PARTS):
            self.consolidate()

    def consolidate(self) -> tuple[pa.Array, np.ndarray]:
        """The distinct values, and their counts: per class if those are exact, and otherwise as one column."""
        rows, distinct = _numbered([values for values, _ in self.parts])
        is_kept = np.ones(rows.max(initial=-1) + 1, bool)
        is_exact = not self.error and len(is_kept) <= self.limit
        amounts = np.concatenate([own if is_exact else own.sum(axis=1, keepdims=True) for _, own in self.parts])
        counts = _regrouped(amounts, rows, np.arange(amounts.shape[1]), (len(is_kept), amounts.shape[1]))
        if len(counts) > self.limit:
            cut = np.partition(counts[:, 0], -int(self.limit) - 1)[-int(self.limit) - 1]
            is_kept = counts[:, 0] > cut
            counts, self.error = counts[is_kept] - cut, self.error + cut
        values = distinct(is_kept)
        self.parts = [(values, counts)]
        return values, counts

    def candidates(self, total: float) -> pa.Array:
        """The values of a summary that may hold more than 1/`limit` of the weight."""
        values, counts = self.consolidate()
        return values.filter(counts.sum(axis=1) + self.error >= total / self.limit)

    def ranked(self, total: float, above: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """The values counted more than `above`, most frequent first and ties by value, and their counts."""
        values, per_class = self.consolidate()
        order, counts = pc.sort_indices(values).to_numpy(), per_class.sum(axis=1)
        order = order[counts[order] > above * (1 + 1e-12)]
        # Rounding keeps ties tied, in whatever order fractional weights were added up.
        order = order[np.argsort(-np.round(counts[order] / total, 13), kind="stable")]
        return simplest(values.take(order).to_numpy(zero_copy_only=False)), counts[order]


def _numbered(parts: list[pa.Array]) -> tuple[np.ndarray, Callable[[np.ndarray], pa.Array]]:
    """Numbers the values by first appearance. The function gives the distinct values that a mask picks."""
    lengths = [len(part) for part in parts]
    if len({part.type for part in parts}) > 1 or sum(part.nbytes for part in parts) <= _LONG_VALUE * sum(lengths):
        encoded = concatenate(parts).dictionary_encode()
        return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.filter

    # Arrow's hashing is quicker, but holds about four more copies of the text. Sorting copies none.
    ranks = pc.rank(pa.chunked_array(parts), tiebreaker="dense").to_numpy()
    _, firsts, groups = np.unique(ranks, return_index=True, return_inverse=True)
    in_order = np.sort(firsts)

    def distinct(is_kept: np.ndarray) -> pa.Array:
        is_picked = np.zeros(len(ranks), bool)
        is_picked[in_order[is_kept]] = True
        masks = np.split(is_picked, np.cumsum(lengths)[:-1])
        picked = [part if mask.all() else part.filter(mask) for part, mask in zip(parts, masks, strict=True)]
        return picked[0] if len(picked) == 1 else pa.concat_arrays(picked)

    return in_order.searchsorted(firsts)[groups], distinct


def _regrouped(counts: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The counts, with each row and column added to a new one."""
    out = np.zeros(shape)
    add_rows(source=counts, rows=np.arange(len(counts)), classes=columns, targets=rows, out=out)
    return out


@dataclass(frozen=True)
class Among:
    """Picks the rows that hold one of some values."""

    values: pa.Array

    def __call__(self, column: pa.Array) -> np.ndarray:
        if not holds_text(column):
            return np.isin(widened_from_float32(numbers(column)), numbers(self.values))
        wanted = pc.is_in(column.dictionary, self.values).to_numpy(zero_copy_only=False)
        return np.append(wanted, False)[dictionary_indices(column)]
