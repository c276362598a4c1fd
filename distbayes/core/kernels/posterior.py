"""The first and last steps of scoring: starting each row from the prior, and normalising it."""

import math

import numpy as np

from .exponential import exp
from .jit import kernel


@kernel
def fill_rows(out: np.ndarray, row: np.ndarray) -> None:
    """`out[:] = row`, at which NumPy is slow when rows are short."""
    for r in range(len(out)):
        for c in range(len(row)):
            out[r, c] = row[c]


@kernel
def normalise(scores: np.ndarray, flat: np.ndarray, logarithms: bool) -> None:
    """Turn log scores into probabilities, or their logarithms, in place. `flat` is the same memory."""
    for r in range(len(scores)):
        highest = -np.inf
        for c in range(scores.shape[1]):
            highest = scores[r, c] if scores[r, c] > highest else highest
        for c in range(scores.shape[1]):
            scores[r, c] -= highest
    if not logarithms:
        for i in range(len(flat)):
            flat[i] = exp(flat[i])
    for r in range(len(scores)):
        total = 0.0
        for c in range(scores.shape[1]):
            total += exp(scores[r, c]) if logarithms else scores[r, c]
        shift, scale = (math.log(total), 1.0) if logarithms else (0.0, 1 / total)
        for c in range(scores.shape[1]):
            scores[r, c] = (scores[r, c] - shift) * scale
