"""The aggregate that sums each column of counts by class."""

from dataclasses import dataclass

import numpy as np

from ...data.batch import Batch
from ...data.key_index import KeyedCounts
from ...data.schema import Schema
from ...encoding.classes import Classes
from ...kernels.sparse import tally_sparse
from ...settings.values import format_size
from .nonzeros import different_widths, nonzeros_of


@dataclass(frozen=True)
class ColumnSums:
    classes: Classes
    store: KeyedCounts  # a direct row for each column, once the width is known

    @classmethod
    def of(cls, classes: Classes, sums: np.ndarray) -> "ColumnSums":
        return cls(classes, KeyedCounts.of(np.empty(0, np.int64), sums))

    @property
    def sums(self) -> np.ndarray:
        """By column and class."""
        return self.store.counts

    @property
    def width(self) -> int | None:
        return len(self.sums) or None


@dataclass(frozen=True)
class ColumnSumming:
    schema: Schema
    budget: int
    threshold: float | None = None  # if given, a count above it is summed as 1, and any other as 0
    is_binary: bool = False  # whether no count may then be above 1

    def empty(self) -> ColumnSums:
        return self.zeros(Classes.none(self.schema.label), width=0)

    def zeros(self, classes: Classes, width: int) -> ColumnSums:
        if (n_bytes := width * len(classes) * 8) > self.budget:
            raise ValueError(
                f"The sums of {width:,} columns for {len(classes):,} classes need {format_size(n_bytes)}, above "
                f"max_table_size of {format_size(self.budget)}. Raise that, or use fewer columns."
            )
        return ColumnSums.of(classes, np.zeros((width, len(classes))))

    def fold(self, state: ColumnSums, batch: Batch) -> ColumnSums:
        classes, labels = state.classes.absorb(batch)
        for chunk in nonzeros_of(batch.features, self.schema.names, state.width):
            if not state.width:
                state = self.zeros(classes, chunk.width)
            elif len(classes) > len(state.classes):
                state = self.merge(state, self.zeros(classes, width=0))
            chunk, weights = chunk.binarised(self.threshold), batch.weights
            if self.is_binary and (highest := chunk.amounts.max(initial=0)) > 1:
                raise ValueError(f"With binarize=None the counts must be 0 or 1, but one is {highest}. Set binarize=0.")
            weights = None if weights is None else weights[chunk.rows]
            tally_sparse(chunk.bounds, chunk.indices, chunk.amounts, labels[chunk.rows], weights, state.sums)
        return state

    def merge(self, left: ColumnSums, right: ColumnSums) -> ColumnSums:
        if left.width and right.width and left.width != right.width:
            raise different_widths(right.width, left.width)
        merged = self.zeros(left.classes.union(right.classes), left.width or right.width or 0)
        for part in (left, right):
            if part.width:
                is_same = len(part.classes) == len(merged.classes)
                merged.sums[:, slice(None) if is_same else part.classes.codes_in(merged.classes)] += part.sums
        return merged
