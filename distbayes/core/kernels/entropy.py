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


@inlined
def _running_entropies(counts: np.ndarray, step: int, sums: np.ndarray, terms: np.ndarray, out: np.ndarray) -> None:
    """`out[i]` is the class entropy, times the weight, of the rows up to `i` or, with a `step` of -1, from `i` on."""
    for c in range(len(sums)):
        sums[c] = terms[c] = 0.0
    for done in range(len(counts)):
        i, total, spread = done if step > 0 else len(counts) - 1 - done, 0.0, 0.0
        for c in range(counts.shape[1]):
            if counts[i, c] > 0:
                sums[c] += counts[i, c]
                terms[c] = _x_log_x(sums[c])
            total += sums[c]
            spread += terms[c]
        out[i] = _x_log_x(total) - spread


@inlined
def _weight_and_classes(counts: np.ndarray, sums: np.ndarray) -> tuple[float, int]:
    """The weight of some rows, and how many classes they hold."""
    for c in range(len(sums)):
        sums[c] = 0.0
    for i in range(len(counts)):
        for c in range(len(sums)):
            sums[c] += counts[i, c]
    weight, n_classes = 0.0, 0
    for c in range(len(sums)):
        weight, n_classes = weight + sums[c], n_classes + (sums[c] > 0)
    return weight, n_classes


@kernel
def best_mdl_cut(
    counts: np.ndarray, below: np.ndarray, above: np.ndarray, sums: np.ndarray, terms: np.ndarray
) -> tuple[float, int]:
    """The total gain of the best cut and the rows below it, or 0 rows unless it pays for its description.

    This is Fayyad and Irani's criterion. All the arguments but `counts` are scratch buffers.
    """
    _running_entropies(counts, 1, sums, terms, below)
    _running_entropies(counts, -1, sums, terms, above)
    (n, k), least, cut = _weight_and_classes(counts, sums), np.inf, 1
    for i in range(1, len(counts)):
        least = min(least, below[i - 1] + above[i])
    while cut < len(counts) - 1 and below[cut - 1] + above[cut] > least + TIE * n:
        cut += 1
    (n_left, k_left), (n_right, k_right) = (
        _weight_and_classes(counts[:cut], sums),
        _weight_and_classes(counts[cut:], sums),
    )
    whole, left, right = below[len(counts) - 1], below[cut - 1], above[cut]
    choices = (
        math.log(max(n - 1, 1)) + k * math.log(3) + math.log1p(-2 * math.exp(-k * math.log(3)))
    )  # of the cut, and of the classes
    description = choices - k * whole / n + k_left * left / n_left + k_right * right / n_right
    gain = whole - (left + right)
    return gain, cut if gain > max(description, TIE * n) else 0
