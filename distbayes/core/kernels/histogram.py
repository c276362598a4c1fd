"""Finding the cells of numbers. A cell's key is their bits, less the lowest ones."""

import numpy as np
from numpy import uint64

from .hashing import GOLDEN
from .jit import inlined, kernel

RECALLED = 1 << 16


@inlined
def _rounded(bits: int, shift: int) -> int:
    low = (1 << shift) - 1
    return (bits & ~low) | ((low + 1) >> 1 if bits & low else 0)


@inlined
def _place(key: int, shift: int) -> np.uint64:
    """Neighbouring cells are consecutive numbers once shifted, which this spreads with hardly a collision."""
    return ((uint64(key) >> uint64(shift)) * GOLDEN) >> uint64(48)


@kernel
def round_to_odd(bits: np.ndarray, shift: int, out: np.ndarray) -> None:
    """Drop the low `shift` bits of floats, setting the highest of them if any was set."""
    for r in range(len(bits)):
        out[r] = _rounded(bits[r], shift)


@kernel
def recall_cells(
    bits: np.ndarray, shift: int, keys: np.ndarray, recalled: np.ndarray, rows: np.ndarray, missed: np.ndarray
) -> int:
    """Write the rows of the cells that are found at one try. Lists the other positions, and returns their number."""
    for row in range(len(keys) - 1, -1, -1):  # the first seen are likely the most frequent, so they win a collision
        recalled[_place(keys[row], shift)] = row
    n_missed = 0
    for r in range(len(bits)):
        key = _rounded(bits[r], shift)
        rows[r] = row = recalled[_place(key, shift)]
        if keys[uint64(row)] != key:
            missed[uint64(n_missed)] = r
            n_missed += 1
    return n_missed
