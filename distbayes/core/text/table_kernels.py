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
            own = n_buckets + (rows[t] if rows[t] >= 0 else len(known))
            rows[t] = block[t] & (n_buckets - 1) if block[t] > ceiling else own


@kernel
def leave_out(
    bounds: np.ndarray,
    rows: np.ndarray,
    own: np.ndarray,
    counts: np.ndarray,
    pseudocounts: np.ndarray,
    repeats: np.ndarray,
    out: np.ndarray,
) -> None:
    """Change sums of log(count + pseudocount) to what they would be, had text `r` weighed `own[r, class]` less.

    `repeats` holds a zero for each row of `counts` and one more, and is left so.
    """
    for r in range(len(out)):
        text = rows[bounds[r] : bounds[r + 1]]
        for row in text:
            repeats[row] += 1
        for c in range(out.shape[1]):
            for row in text if own[r, c] > 0 else text[:0]:
                if row < len(counts):
                    rest = max(counts[row, c] - repeats[row] * own[r, c], 0.0)
                    out[r, c] += math.log((rest + pseudocounts[c]) / (counts[row, c] + pseudocounts[c]))
        for row in text:
            repeats[row] = 0
