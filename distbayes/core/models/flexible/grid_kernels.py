"""Gathering numbers into the cells of a grid."""

import numpy as np
from numpy import uint64

from ...kernels.intrinsics import prefetch
from ...kernels.jit import kernel

_AHEAD = 48  # values, by which a cell is fetched before it is needed


@kernel
def floor_to_grid(values: np.ndarray, width: float, out: np.ndarray) -> None:
    """The start of each value's cell. `width` is a power of two, or 0 for a cell per value."""
    scale = 1 / width
    for r in range(len(values)):
        steps = values[r] * scale
        out[r] = (np.floor(steps) * width if abs(steps) < 2.0**53 else values[r]) + 0.0  # never -0.0


@kernel
def recall_rows(
    starts: np.ndarray, origin: float, width: float, window: np.ndarray, rows: np.ndarray, missed: np.ndarray
) -> int:
    """Read each cell's row from a window on the grid. Lists the positions that it lacks, and returns their number."""
    scale, n_missed = 1 / width, 0
    for r in range(len(starts)):
        place = min(max((starts[r] - origin) * scale, 0.0), len(window) - 1.0)  # both ends are always empty
        rows[r], missed[uint64(n_missed)] = window[uint64(np.int64(place))], r
        n_missed += rows[r] < 0
    return n_missed


@kernel
def add_moments(
    rows: np.ndarray, values: np.ndarray, starts: np.ndarray, width: float, weights: np.ndarray | None, out: np.ndarray
) -> None:
    """Add the powers 0 to 3 of each value's place in its cell, which runs from 0 to 1."""
    scale = 1 / width if width else 0.0
    for r in range(len(rows)):
        prefetch(out, 4 * rows[uint64(min(r + _AHEAD, len(rows) - 1))])
        place, row = (values[r] - starts[r]) * scale, uint64(rows[r])
        term = 1.0 if weights is None else weights[r]
        for power in range(4):
            out[row, power] += term
            term *= place
