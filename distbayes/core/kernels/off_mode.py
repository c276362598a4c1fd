"""Counting pairs by visiting only the rows in which one feature is off its mode, which is its most common code.

Every row is first counted as if it were at the mode, and the few that are not are then moved to their own cells.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from .intrinsics import equal_bits, popcount
from .jit import kernel

MOVED_ROWS = 272  # at a time. A power of two would make the tables' cells compete for the same cache lines.


class PairTables(NamedTuple):
    """Where the tables that pair one feature with its partners lie in the flat counts."""

    partners: np.ndarray
    at_mode: np.ndarray  # the cell for the feature's mode, the partner's first code and the first class
    own_strides: np.ndarray
    partner_strides: np.ndarray


@kernel
def find_off_mode(column: np.ndarray, mode: int, rows: np.ndarray) -> int:
    """List the rows whose code is not `mode`, and return their number."""
    n, whole_words = 0, len(column) // 64 * 64
    for start in range(0, whole_words, 64):
        bits = ~equal_bits(column, start, mode)
        while bits:
            rest = bits & (bits - uint64(1))
            rows[uint64(n)] = uint64(start) + popcount((bits ^ rest) - uint64(1))  # the place of the lowest bit
            n, bits = n + 1, rest
    for r in range(whole_words, len(column)):
        if column[r] != mode:
            rows[uint64(n)], n = r, n + 1
    return n


@kernel
def add_at_mode(tables: PairTables, singles: np.ndarray, single_starts: np.ndarray, counts: np.ndarray) -> None:
    """Add each partner's own counts, which lie in `singles` from its start to the next feature's."""
    for t in range(len(tables.partners)):
        single = singles[single_starts[tables.partners[t]] : single_starts[tables.partners[t] + 1]]
        for code in range(len(single)):
            cells = counts[tables.at_mode[t] + code * tables.partner_strides[t] :]
            for c in range(single.shape[1]):
                cells[c] += single[code, c]


@kernel
def move_off_mode(
    tables: PairTables,
    codes: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    distances: np.ndarray,
    cells: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Move each of `rows`, which has its label and its code's distance from the mode. `cells` is a scratch buffer."""
    for start in range(0, len(rows), MOVED_ROWS):
        tile, classes, steps = rows[start : start + MOVED_ROWS], labels[start:], distances[start:]
        for t in range(len(tables.partners)):
            column, old, new = codes[tables.partners[t]], cells[0, t], cells[1, t]
            first, stride = uint32(tables.at_mode[t]), uint32(tables.partner_strides[t])
            own_stride = uint32(tables.own_strides[t])
            for r in range(len(tile)):
                old[r] = column[tile[r]]
            for r in range(len(tile)):
                old[r] = first + old[r] * stride + classes[r]
                new[r] = old[r] + uint32(steps[r]) * own_stride
        for r in range(len(tile)):  # row by row, so that no increment waits for the one before
            for t in range(len(tables.partners)):
                counts[cells[0, t, r]] -= 1
                counts[cells[1, t, r]] += 1
