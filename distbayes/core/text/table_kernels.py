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
    slots: np.ndarray, known: np.ndarray, ceiling: int, n_buckets: int, keys: np.ndarray, out: np.ndarray
) -> None:
    """Each key's row: its bucket if it is above the ceiling, else its own, else the one past the last.

    The first sweep tries each key's first slot without branching, so that its cache misses overlap.
    """
    mask = uint64(len(slots) - 1)
    for t in range(len(keys)):
        out[t] = slots[scatter(uint64(keys[t])) & mask]
    for t in range(len(keys)):
        key, number = keys[t], out[t]
        if key > ceiling:
            out[t] = key & (n_buckets - 1)
            continue
        if number >= 0 and known[uint64(number)] != key:
            number = slots[find_slot(slots, known, key)]
        out[t] = n_buckets + (number if number >= 0 else len(known))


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
