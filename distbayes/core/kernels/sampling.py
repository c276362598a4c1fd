"""Gathering numbers into the cells of a grid."""

import numpy as np
from numpy import uint64

from .jit import kernel


@kernel
def floor_to_grid(values: np.ndarray, width: float, out: np.ndarray) -> None:
    """The start of each value's cell. `width` is a power of two, or 0 for a cell per value."""
    scale = 1 / width
    for r in range(len(values)):
        steps = values[r] * scale
        out[r] = (np.floor(steps) * width if abs(steps) < 2.0**53 else values[r]) + 0.0  # never -0.0


@kernel
def add_moments(
    rows: np.ndarray, values: np.ndarray, starts: np.ndarray, width: float, weights: np.ndarray | None, out: np.ndarray
) -> None:
    """Add the powers 0 to 3 of each value's place in its cell, which runs from 0 to 1."""
    scale = 1 / width if width else 0.0
    for r in range(len(rows)):
        place, row = (values[r] - starts[r]) * scale, uint64(rows[r])
        term = 1.0 if weights is None else weights[r]
        for power in range(4):
            out[row, power] += term
            term *= place
