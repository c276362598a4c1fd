"""Looking tokens up in a table of counts."""

import math

import numpy as np
from numpy import uint64

from ..kernels.hashing import find_slot, scatter
from ..kernels.jit import kernel


@kernel
def mark(indices: np.ndarray, flags: np.ndarray) -> None:
    for index in indices:
        flags[uint64(index)] = True


@kernel
def find_rows(
    slots: np.ndarray,
    known: np.ndarray,
    ceiling: int,
    n_buckets: int,
    keys: np.ndarray,
    misses: np.ndarray,
    out: np.ndarray,
) -> None:
    """Each key's row: its bucket if it is above the ceiling, else its own, else the one past the last.

    Most keys lie in their first slot. A block tries that without branching, so that its cache misses overlap.
    """
    mask = uint64(len(slots) - 1)
    for start in range(0, len(keys), len(misses)):
        block, rows, n_missed = keys[start : start + len(misses)], out[start:], 0
        for t in range(len(block)):
            rows[t] = slots[scatter(uint64(block[t])) & mask]
        for t in range(len(block) if len(known) else 0):
            key, number = block[t], rows[t]
            misses[uint64(n_missed)] = t
            n_missed += (number >= 0) & (key <= ceiling) & (known[uint64(max(number, 0))] != key)
        for t in misses[:n_missed]:
            rows[t] = slots[find_slot(slots, known, block[t])]
        for t in range(len(block)):
            own_row = n_buckets + (rows[t] if rows[t] >= 0 else len(known))
            rows[t] = block[t] & (n_buckets - 1) if block[t] > ceiling else own_row


@kernel
def sum_left_out(
    bounds: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    pseudocounts: np.ndarray,
    values: np.ndarray,
    classes: np.ndarray,
    amounts: np.ndarray,
    repeats: np.ndarray,
    out: np.ndarray,
) -> None:
    """Sum each text's `values` for `classes[text, k]`, as they would be if it weighed `amounts[text, k]` less.

    A value is log(1 + count / pseudocount). `repeats` holds a zero for each row of `values`, and is left so.
    """
    for r in range(len(out)):
        text = rows[bounds[r] : bounds[r + 1]]
        for row in text:
            repeats[row] += 1
        for row in text:
            for k in range(classes.shape[1]):
                c = classes[r, k]
                if amounts[r, k] > 0 and row < len(counts):
                    out[r, k] += math.log1p(max(counts[row, c] - repeats[row] * amounts[r, k], 0.0) / pseudocounts[c])
                else:
                    out[r, k] += values[row, c]
        for row in text:
            repeats[row] = 0
