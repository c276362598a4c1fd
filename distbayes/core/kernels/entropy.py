"""Entropies of count tables, and of the two sides of a cut."""

import math

import numpy as np

from .jit import inlined, kernel

TIE = 1e-12  # information scores this close, in nats, are equal


@inlined
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@kernel
def entropies(counts: np.ndarray, spans: np.ndarray, total: float, out: np.ndarray) -> None:
    """The entropy of each run of rows, by compensated summation so that ties survive large tables."""
    for t in range(len(out)):
        entropy = lost = 0.0
        for row in range(spans[t, 0], spans[t, 1]):
            for c in range(counts.shape[1]):
                term = -_x_log_x(counts[row, c] / total) - lost
                lost = (entropy + term) - entropy - term
                entropy += term
        out[t] = entropy


@kernel
def running_entropies(counts: np.ndarray, sums: np.ndarray, terms: np.ndarray, out: np.ndarray) -> None:
    """`out[i]` is the class entropy of `counts[:i + 1]` times its weight. `sums` and `terms` are zeros."""
    for i in range(len(counts)):
        total = spread = 0.0
        for c in range(counts.shape[1]):
            if counts[i, c] > 0:
                sums[c] += counts[i, c]
                terms[c] = _x_log_x(sums[c])
            total += sums[c]
            spread += terms[c]
        out[i] = _x_log_x(total) - spread
