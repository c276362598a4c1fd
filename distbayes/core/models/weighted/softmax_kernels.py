"""The loss of a softmax regression with one weight per term, and its derivatives.

`terms[p]` holds, row after row, a score for each class but the first, relative to that one.
"""

import math

import numpy as np

from ...kernels.exponential import exp
from ...kernels.jit import inlined, kernel, summing


@summing
def _dot(terms: np.ndarray, errors: np.ndarray) -> float:
    total = 0.0
    for i in range(len(errors)):
        total += terms[i] * errors[i]
    return total


@inlined
def _add_loss(
    scores: np.ndarray, offsets: np.ndarray, labels: np.ndarray, weights: np.ndarray, probabilities: np.ndarray
) -> float:
    """Write the rows' `probabilities`, and replace their `scores` by the loss's derivatives.

    Nothing is subtracted from a probability near 1, which a heavy row would turn into a large error.
    """
    loss, width = 0.0, len(offsets) - 1
    for r in range(len(labels)):
        own, label, highest, others = probabilities[r], labels[r], offsets[0], 0.0
        own[0] = offsets[0]
        for c in range(width):
            own[c + 1] = scores[r * width + c] + offsets[c + 1]
            highest = max(highest, own[c + 1])
        shortfall = highest - own[label]
        for c in range(width + 1):
            own[c] = exp(own[c] - highest)
            others += own[c] if c != label else 0.0
        loss += weights[r] * (shortfall + math.log1p(others + (own[label] - 1)))
        scale = 1 / (others + own[label])
        for c in range(width + 1):
            own[c] *= scale
        for c in range(width):
            scores[r * width + c] = weights[r] * (own[c + 1] if c + 1 != label else -others * scale)
    return loss


@kernel
def add_gradient(
    terms: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    w: np.ndarray,
    block: int,
    scratch: np.ndarray,
    probabilities: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """Returns the loss, and writes each row's `probabilities`. A `block` of rows stays in cache for both uses."""
    loss, width = 0.0, len(offsets) - 1
    for start in range(0, len(labels), block):
        rows = slice(start, min(start + block, len(labels)))
        scores = scratch[: (rows.stop - start) * width]
        for i in range(len(scores)):
            scores[i] = 0.0
        for p in range(len(w)):
            own, factor = terms[p, start * width :], w[p]
            for i in range(len(scores)):
                scores[i] += factor * own[i]
        loss += _add_loss(scores, offsets, labels[rows], weights[rows], probabilities[rows])
        for p in range(len(w)):
            gradient[p] += _dot(terms[p, start * width :], scores)
    return loss


@kernel
def mix_classes(terms: np.ndarray, rows: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    """`out[p, i] = factors[i] @ terms[p, rows[i]]`"""
    width = factors.shape[1]
    for p in range(len(terms)):
        for i in range(len(rows)):
            total, first = 0.0, np.uint64(rows[i] * width)
            for c in range(width):
                total += factors[i, c] * terms[p, first + np.uint64(c)]
            out[p, i] = total
