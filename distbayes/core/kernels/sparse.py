"""Rows that each hold a few of very many things: the tokens of a text, or the non-zeros of a sparse matrix.

Row `r` holds `indices[bounds[r]:bounds[r + 1]]`, each once or, if there are `amounts`, that many times.
"""

import numpy as np
from numpy import uint64

from .jit import inlined, kernel


@kernel
def tally_sparse(
    bounds: np.ndarray,
    indices: np.ndarray,
    amounts: np.ndarray | None,
    labels: np.ndarray,
    weights: np.ndarray | None,
    counts: np.ndarray,
) -> None:
    """Add the rows to `counts[index, label]`."""
    for r in range(len(labels)):
        label, weight = labels[r], 1.0 if weights is None else weights[r]
        for i in range(uint64(bounds[r]), uint64(bounds[r + 1])):
            counts[uint64(indices[i]), label] += weight if amounts is None else weight * amounts[i]


@inlined
def _entry(
    indices: np.ndarray, amounts: np.ndarray | None, values: np.ndarray, i: np.uint64, last: np.uint64
) -> tuple[np.ndarray, float]:
    """The values and the amount of entry `i`. Past the `last`, the amount is zero."""
    amount = 1.0 if amounts is None else float(amounts[min(i, last)])
    return values[uint64(indices[min(i, last)])], amount * (i <= last)


@kernel
def add_sparse_product(
    bounds: np.ndarray, indices: np.ndarray, amounts: np.ndarray | None, values: np.ndarray, out: np.ndarray
) -> None:
    """`out += rows @ values`"""
    n_classes = out.shape[1]
    for r in range(len(out)):
        first, end = uint64(bounds[r]), uint64(bounds[r + 1])
        if n_classes < 8:  # too few for a vector, so each sum is kept in a register
            for c in range(n_classes):
                total = 0.0
                for i in range(first, end):
                    total += values[uint64(indices[i]), c] * (1.0 if amounts is None else amounts[i])
                out[r, c] += total
            continue
        sums, last = out[r], end - uint64(1)
        for i in range(first, end, uint64(4)):  # four at a time, whose cache misses overlap, padded with zeros
            v0, a0 = _entry(indices, amounts, values, i, last)
            v1, a1 = _entry(indices, amounts, values, i + uint64(1), last)
            v2, a2 = _entry(indices, amounts, values, i + uint64(2), last)
            v3, a3 = _entry(indices, amounts, values, i + uint64(3), last)
            for c in range(n_classes):
                sums[c] += v0[c] * a0 + v1[c] * a1 + v2[c] * a2 + v3[c] * a3
