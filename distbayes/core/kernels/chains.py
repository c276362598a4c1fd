"""The arithmetic of weighted KDB."""

import math

import numpy as np
from numpy import uint64

from .hashing import GOLDEN
from .jit import kernel


@kernel
def shrink(
    counts: np.ndarray, earlier: np.ndarray, before: np.ndarray, m: float, estimates: np.ndarray, terms: np.ndarray
) -> None:
    """Shrink each row's class frequencies toward `earlier[before[row]]`. A term is the log of the change."""
    for r in range(len(counts)):
        total, previous = 0.0, earlier[uint64(before[r])]
        for c in range(counts.shape[1]):
            total += counts[r, c]
        kept = m / (total + m)
        log_kept = math.log(kept) if total else 0.0
        for c in range(counts.shape[1]):
            change = kept * (1 + counts[r, c] / (m * previous[c]))
            estimates[r, c], terms[r, c] = previous[c] * change, math.log(change) if counts[r, c] else log_kept


@kernel
def hash_rows(codes: np.ndarray, out: np.ndarray) -> None:
    """A fixed, non-negative hash of each encoded row."""
    for start in range(0, len(out), 2048):
        block = out[start : start + 2048]
        for r in range(len(block)):
            block[r] = GOLDEN
        for f in range(len(codes)):
            column = codes[f, start:]
            for r in range(len(block)):
                word = (block[r] ^ uint64(column[r])) * GOLDEN
                block[r] = word ^ (word >> uint64(32))
        for r in range(len(block)):
            block[r] = (block[r] * GOLDEN) >> uint64(1)
