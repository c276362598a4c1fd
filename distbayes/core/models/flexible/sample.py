"""A bounded stand-in for any number of weighted values."""

import sys
from bisect import bisect_left
from typing import Any, Self

import numpy as np

from ...data.key_index import KeyedCounts, n_distinct
from ...kernels.counting import add_rows
from .grid_kernels import add_moments, floor_to_grid, recall_rows

MAX_CELLS = 65_536
CELL_BYTES = 40
_EXPONENTS = range(-1000, 1024)


class Sample:
    """The distinct values while there are at most `cells`, and then a histogram on the finest grid that has so few.

    The grid's `width` is a power of two, so that any two samples can merge, or 0 while the values are exact.
    A cell keeps the first four moments of its values. They depend on the set of values alone, and
    give two weighted points that stand for the cell: exactly if it holds one or two values, and
    otherwise with an error of the fourth order in its width.
    """

    def __init__(self, cells: int = MAX_CELLS) -> None:
        self.cells, self.width, self.n_rows = cells, 0.0, 0
        self.store = KeyedCounts(4, np.float64)
        self._window: tuple[float, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.store.index)

    @property
    def starts(self) -> np.ndarray:
        return self.store.index.keys.view(np.float64)

    def add(self, values: np.ndarray, weights: np.ndarray | None) -> None:
        """Add finite values with positive weights."""
        if not len(self) and len(values) > self.cells:  # sorting is quicker than overfilling the index
            self._fit(values)
        starts = _floored(values, self.width)
        rows = self._rows(starts)
        add_moments(rows, values, starts, self.width, weights, self.store.counts)
        self.n_rows += len(values)
        self.limit(self.cells)

    def _rows(self, starts: np.ndarray) -> np.ndarray:
        """Each cell's row in the store. A window on the middle of the grid finds most of them without hashing."""
        if not self.width or not len(starts):
            return self.store.rows_of(starts.view(np.int64))
        if self._window is None:
            middle = float(np.sort(starts[:255])[len(starts[:255]) // 2])
            origin = max(middle - self.cells * self.width, -sys.float_info.max)
            self._window = origin, np.full(2 * self.cells, -1, np.int32)
        origin, window = self._window
        rows, missed = np.empty((2, len(starts)), np.int32)
        missed = missed[: recall_rows(starts, origin, self.width, window, rows, missed)]
        rows[missed] = self.store.rows_of(starts[missed].view(np.int64))
        with np.errstate(over="ignore", invalid="ignore"):
            places = (starts[missed] - origin) / self.width
        inside = (places > 0) & (places < len(window) - 1)
        window[places[inside].astype(np.int64)] = rows[missed[inside]]
        return rows

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None}

    def limit(self, cells: int) -> None:
        self.cells = cells
        if len(self) > cells:
            self._fit(self.starts)

    def merge(self, other: Self) -> Self:
        merged = type(self)(min(self.cells, other.cells))
        merged.width, merged.n_rows = max(self.width, other.width), self.n_rows + other.n_rows
        for part in (self, other):
            merged._add_cells(part.store, part.width)
        merged.limit(merged.cells)
        return merged

    def _fit(self, values: np.ndarray) -> None:
        """Widen the grid until these values fit."""
        ordered = np.sort(values)
        if n_distinct(_floored(ordered, self.width)) <= self.cells:
            return
        at = bisect_left(_EXPONENTS, True, key=lambda e: n_distinct(_floored(ordered, 2.0**e)) <= self.cells)
        old_store, old_width = self.store, self.width
        self.store, self.width = KeyedCounts(4, np.float64), 2.0 ** _EXPONENTS[at]
        self._window = None
        self._add_cells(old_store, old_width)

    def _add_cells(self, store: KeyedCounts, width: float) -> None:
        """Add the cells of a grid that is no wider than this one."""
        old_starts, moments = store.index.keys.view(np.float64), store.counts
        starts = _floored(old_starts, self.width)
        if width != self.width:
            place = (old_starts - starts) / self.width
            m0, m1, m2, m3 = moments.T * (width / self.width) ** np.arange(4)[:, None]
            n1, n2 = m1 + place * m0, m2 + place * (2 * m1 + place * m0)
            moments = np.column_stack((m0, n1, n2, m3 + place * (3 * m2 + place * (3 * m1 + place * m0))))
        rows = self.store.rows_of(starts.view(np.int64)).astype(np.int64)
        add_rows(moments, np.arange(len(rows)), np.arange(4), rows, self.store.counts)

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Sorted positions and their weights, by two-point Gaussian quadrature in each cell."""
        order = np.argsort(self.starts)
        starts, (weights, *sums) = self.starts[order], self.store.counts[order].T
        if not self.width:
            return starts, weights.copy()
        mean, square, cube = sums / weights
        variance = square - mean**2
        has_spread = variance > 1e-12
        skew = np.where(has_spread, (cube - 3 * mean * square + 2 * mean**3) / np.where(has_spread, 2 * variance, 1), 0)
        radius = np.sqrt(np.where(has_spread, variance, 1) + skew**2)
        sides = np.array([-1, 1])
        places = np.clip(mean[:, None] + has_spread[:, None] * (skew[:, None] + sides * radius[:, None]), 0, 1)
        shares = np.where(has_spread[:, None], (1 - sides * (skew / radius)[:, None]) / 2, [1, 0])
        kept = shares > 0
        return (starts[:, None] + places * self.width)[kept], (weights[:, None] * shares)[kept]


def _floored(values: np.ndarray, width: float) -> np.ndarray:
    starts = np.empty(len(values))
    floor_to_grid(values, width, starts)
    return starts
