"""Per-class counts of a numeric column's values, bounded in size and independent of row order."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from ..data.key_index import KeyIndex, n_distinct
from ..data.values import is_missing, numbers
from ..kernels.coding import overwrite
from ..kernels.counting import add_rows, tally
from ..kernels.histogram import RECALLED, recall_cells, round_to_odd
from ..kernels.jit import read_only
from .tallies import occupied, tallied

EXACT_CELLS = 16_384
_MANTISSA_BITS = 52
_HEAVY = 1 / 256  # the most weight that one cell of several values may hold: the rank error of a cut


class Histogram:
    """Exact while the distinct values fit `cells`; past that, of the values rounded to fewer bits.

    The bits dropped are the fewest that make the values fit, which depends on the set of values
    alone. Rounding is to odd, which can be done in steps and leaves round values (zeros, sentinels)
    a cell of their own.
    """

    def __init__(self, n_classes: int, cells: int, dtype: np.dtype) -> None:
        self.cells, self.dtype, self.shift = cells, dtype, 0
        self.index, self.counts = KeyIndex(), np.zeros((0, n_classes))

    @property
    def nbytes(self) -> int:
        return self.counts.nbytes + self.index.keys.nbytes

    @property
    def values(self) -> np.ndarray:
        return self.index.keys.view(self.dtype)

    def add(self, column: pa.Array, labels: np.ndarray, weights: np.ndarray | None) -> None:
        """Add a column in which some value is present."""
        values, n_classes = numbers(column), self.counts.shape[1]
        if (missing := is_missing(column)) is not None:
            # Those rows count for a spare class at a value that is present, which is quicker than leaving them out.
            values, labels = values.copy(), labels.copy()
            overwrite(missing, values.view(np.int64)[np.argmin(missing)], values.view(np.int64))
            overwrite(missing, n_classes, labels)
        if values.dtype == np.int64 and (span := self._likely_span(values)):
            if not len(others := self._add_within(span, values, labels, weights)):
                return
            values, labels, weights = values[others], labels[others], None if weights is None else weights[others]
        if not len(self.index) or not self._holds(values):
            self._prepare_cells(values)
        rows = self._recalled_rows(values)
        if missing is None and self.counts.size > len(rows):
            tally(rows, labels, weights, self.counts)
        else:
            self.counts += tallied(rows, labels, weights, (len(self.counts), n_classes + 1))[:, :n_classes]

    def _likely_span(self, values: np.ndarray) -> range | None:
        """Integers among which nearly all these lie, if so few that a table of them all is quicker than hashing."""
        known = self.values if self.dtype == np.int64 else values[:1]
        sample = np.concatenate((known, values[:: len(values) // 256 + 1]))
        least, greatest = int(sample.min()), int(sample.max())
        span = range(least - (margin := (greatest - least) // 4), greatest + margin + 1)
        is_short = 2 * (span.stop - span.start) * (self.counts.shape[1] + 1) <= len(values)
        return span if is_short and max(-span.start, span.stop) < 2**62 else None

    def _add_within(
        self, span: range, values: np.ndarray, labels: np.ndarray, weights: np.ndarray | None
    ) -> np.ndarray:
        """Add the values that lie in a span, and return where the others are."""
        n_classes = self.counts.shape[1]
        table = tallied(values, labels, weights, (len(span) + 1, n_classes + 1), lowest=span.start)
        used, counts = occupied(table[:-1, :n_classes])
        self.add_counts(used + span.start, counts, np.arange(n_classes))
        return np.flatnonzero((values < span.start) | (values >= span.stop)) if table[-1].any() else np.empty(0, int)

    def _prepare_cells(self, values: np.ndarray) -> None:
        """Give the cells the type of these values, and about the precision that the first of them allow."""
        values = values[: 4 * self.cells] + 0  # adding turns -0.0 into 0.0
        if not len(self.index) and len(values) > self.cells and n_distinct(ordered := np.sort(values)) > self.cells:
            self._coarsen(ordered)  # sorting is quicker than overfilling the index
        self._rows(values)

    def _holds(self, values: np.ndarray) -> bool:
        return np.result_type(values, self.dtype) == self.dtype

    def _recalled_rows(self, values: np.ndarray) -> np.ndarray:
        """As `_rows`, but quicker where most of the cells exist."""
        index, (rows, missed) = self.index, np.empty((2, len(values)), np.int32)
        bits, recalled = _bits(values, self.dtype), np.zeros(RECALLED, np.uint16)
        missed = missed[: recall_cells(bits, self.shift, index.keys, recalled, rows, missed)]
        rows[missed] = self._rows(values[missed] + 0)
        return rows if self.index is index else self._recalled_rows(values)  # the cells had to be merged

    def add_counts(self, values: np.ndarray, counts: np.ndarray, classes: np.ndarray, shift: int = 0) -> None:
        if shift > self.shift:
            self._regroup(np.dtype(np.float64), shift)
        rows = self._rows(values).astype(np.int64)
        add_rows(counts, np.arange(len(rows)), classes, rows, self.counts)

    def add_histogram(self, other: Self, classes: np.ndarray) -> None:
        self.add_counts(other.values, other.counts, classes, other.shift)

    def _rows(self, values: np.ndarray) -> np.ndarray:
        """The row of `counts` for each value, after making room."""
        if not self._holds(values):
            self._regroup(np.result_type(values, self.dtype), self.shift)
        rows = self.index.add(_keys(values, self.dtype, self.shift))
        if len(self.index) > self.cells and self.shift < _MANTISSA_BITS:
            self._coarsen(np.sort(self.values))
            rows = self.index.add(_keys(values, self.dtype, self.shift))
        if len(self.index) > len(self.counts):
            more = np.zeros((len(self.index) - len(self.counts), self.counts.shape[1]))
            self.counts = np.concatenate((self.counts, more))
        return rows

    def _coarsen(self, ordered: np.ndarray) -> None:
        """Drop as few bits as make these sorted values fit."""
        floats = np.dtype(np.float64)
        ordered = ordered.astype(floats, copy=False)

        def fits(shift: int) -> bool:
            return n_distinct(_keys(ordered, floats, shift)) <= self.cells

        self._regroup(floats, bisect_left(range(_MANTISSA_BITS), True, lo=self.shift, key=fits))

    def _regroup(self, dtype: np.dtype, shift: int) -> None:
        values, counts = self.values[: len(self.counts)], self.counts
        self.dtype, self.shift = dtype, shift
        self.index, self.counts = KeyIndex(), np.zeros((0, counts.shape[1]))
        self.add_counts(values, counts, np.arange(counts.shape[1]))

    def coarse_cells(self, total: float) -> np.ndarray:
        """Which cells may hold several values and weigh too much to place a cut within them."""
        rounded = (self.index.keys & ((1 << self.shift) - 1) != 0) & (self.shift > 1)
        return rounded & (self.counts.sum(axis=1) > total * _HEAVY * (1 + 1e-12))


@dataclass(frozen=True, eq=False)
class Within:
    """Picks the rows that fall in some cells of a histogram."""

    keys: np.ndarray
    shift: int

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Within) and self.shift == other.shift and np.array_equal(self.keys, other.keys)

    def __call__(self, column: pa.Array) -> np.ndarray:
        return KeyIndex(self.keys).add(_keys(numbers(column), np.dtype(np.float64), self.shift)) < len(self.keys)


def _bits(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return read_only(values.astype(dtype, copy=False).view(np.int64))


def _keys(values: np.ndarray, dtype: np.dtype, shift: int) -> np.ndarray:
    if not shift:
        return _bits(values, dtype)
    keys = np.empty(len(values), np.int64)
    round_to_odd(_bits(values, dtype), shift, keys)
    return keys
