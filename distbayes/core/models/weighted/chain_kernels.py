"""The arithmetic of weighted KDB."""

import numpy as np
from numpy import uint64

from ...kernels.hashing import GOLDEN
from ...kernels.intrinsics import prefetch
from ...kernels.jit import inlined, kernel

_AHEAD = 24  # rows, by which their counts are fetched before they are needed


@inlined
def _gain(count: float, estimate: float, m: float) -> float:
    return m + count / estimate if count else m  # the estimate of a class with no rows may have underflowed


@inlined
def _shrink(counts: np.ndarray, m: float, estimates: np.ndarray, changes: np.ndarray) -> None:
    """Move `estimates` toward the frequencies in `counts`. A change is relative to that of the first class."""
    total = m
    for c in range(len(counts)):
        total += counts[c]
    first = _gain(counts[0], estimates[0], m)
    for c in range(len(changes)):
        changes[c] = _gain(counts[c + 1], estimates[c + 1], m) / first
    for c in range(len(counts)):
        estimates[c] = (counts[c] + m * estimates[c]) * (1 / total)


@kernel
def shrink(counts: np.ndarray, m: float, estimates: np.ndarray, changes: np.ndarray) -> None:
    for r in range(len(counts)):
        _shrink(counts[r], m, estimates[r], changes[r])


@kernel
def shrink_left_out(
    counts: np.ndarray,
    rows: np.ndarray,
    own: np.ndarray,
    features: np.ndarray,
    m: float,
    others: np.ndarray,
    estimates: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Row `r` takes the counts at `rows[t, r]`, less its `own`, into the estimates of `features[t]`."""
    for t in range(len(rows)):
        for r in range(len(own)):
            prefetch(counts, rows[t, uint64(min(r + _AHEAD, len(own) - 1))] * len(others))
            for c in range(len(others)):
                others[c] = counts[uint64(rows[t, r]), c] - own[r, c]
            _shrink(others, m, estimates[features[t], r], changes[t, r])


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
