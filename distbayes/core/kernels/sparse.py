"""Rows that each hold a few of very many things: the tokens of a text, or the non-zeros of a sparse matrix.

Row `r` holds `indices[bounds[r]:bounds[r + 1]]`, each once or, if there are `amounts`, that many times.
"""

import numpy as np
from numpy import uint64

from .jit import kernel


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
        for i in range(first, end):
            index, amount = uint64(indices[i]), 1.0 if amounts is None else amounts[i]
            for c in range(n_classes):
                out[r, c] += values[index, c] * amount
