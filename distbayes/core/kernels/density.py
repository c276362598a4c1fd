"""Logarithms of sums of Gaussian kernels.

Positions are in kernel widths. A sum is taken relative to the term of the nearest node, so it neither
underflows nor loses precision far from the data.
"""

import math

import numpy as np
from numpy import uint64

from .exponential import exp
from .jit import inlined, kernel, summing

STEPS = 2  # pieces of a spline per kernel width
_NEGLIGIBLE = 22.0  # terms are left out once all the rest are below e**-22 of the sum
_TOLERANCE = 1e-5  # of a spline, in the logarithm


@inlined
def _count_below(nodes: np.ndarray, x: float) -> int:
    first, span = 0, len(nodes)
    while span > 1:
        half = span // 2
        first += half * (nodes[uint64(first + half)] < x)
        span -= half
    return first + (nodes[uint64(first)] < x)


@summing
def _sums(nodes: np.ndarray, log_weights: np.ndarray, nearest: float, gap: float, base: float) -> tuple[float, ...]:
    """The sum of the terms, and its first two moments about the nearest node."""
    total = first = second = 0.0
    for i in range(len(nodes)):
        step = nodes[i] - nearest
        term = exp(log_weights[i] - base + step * (gap - step / 2))
        total += term
        first += term * step
        second += term * step * step
    return total, first, second


@inlined
def _exactly(nodes: np.ndarray, log_weights: np.ndarray, x: float) -> tuple[float, float, float]:
    """The logarithm of the sum at `x`, and its first two derivatives. The weights sum to 1."""
    above = min(_count_below(nodes, x), len(nodes) - 1)
    at = above - ((above > 0) & (x - nodes[uint64(max(above - 1, 0))] < nodes[uint64(above)] - x))
    gap, base = x - nodes[uint64(at)], log_weights[uint64(at)]
    own, reach_squared = base - gap * gap / 2, gap * gap + 2 * (_NEGLIGIBLE - base)
    left, right = x - nodes[uint64(max(at - 1, 0))], x - nodes[uint64(min(at + 1, len(nodes) - 1))]
    if ((at == 0) | (left * left >= reach_squared)) & ((at == len(nodes) - 1) | (right * right >= reach_squared)):
        return own, -gap, -1.0
    reach = math.sqrt(reach_squared)
    start, stop = min(_count_below(nodes, x - reach), at), max(_count_below(nodes, x + reach), at + 1)
    total, first, second = _sums(nodes[start:stop], log_weights[start:stop], nodes[at], gap, base)
    mean = first / total
    return own + math.log(total), mean - gap, second / total - mean * mean - 1


@kernel
def log_sums(nodes: np.ndarray, log_weights: np.ndarray, positions: np.ndarray, out: np.ndarray) -> None:
    """Write the logarithm of the sum and its two derivatives at each position."""
    for i in range(len(positions)):
        out[0, i], out[1, i], out[2, i] = _exactly(nodes, log_weights, positions[i])


@kernel
def fit_spline(knots: np.ndarray, out: np.ndarray) -> None:
    """Quintic pieces through every other knot, checked at the knots between. A piece that fails is NaN."""
    for i in range(len(out)):
        a, b, middle = 2 * i, 2 * i + 2, 2 * i + 1
        c0, c1, c2 = knots[0, a], knots[1, a] / STEPS, knots[2, a] / STEPS**2 / 2
        rise, turn, bend = (
            knots[0, b] - c0 - c1 - c2,
            knots[1, b] / STEPS - c1 - 2 * c2,
            knots[2, b] / STEPS**2 - 2 * c2,
        )
        c3, c4, c5 = 10 * rise - 4 * turn + bend / 2, -15 * rise + 7 * turn - bend, 6 * rise - 3 * turn + bend / 2
        value = c0 + c1 / 2 + c2 / 4 + c3 / 8 + c4 / 16 + c5 / 32
        slope = c1 + c2 + c3 * 3 / 4 + c4 / 2 + c5 * 5 / 16
        close = abs(value - knots[0, middle]) + abs(slope - knots[1, middle] / STEPS) / 4 < _TOLERANCE
        out[i, 0], out[i, 1], out[i, 2], out[i, 3], out[i, 4], out[i, 5] = c0 if close else np.nan, c1, c2, c3, c4, c5


@kernel
def log_densities(
    values: np.ndarray,
    centre: float,
    scale: float,
    nodes: np.ndarray,
    log_weights: np.ndarray,
    first_piece: float,
    spline: np.ndarray,
    out: np.ndarray,
) -> None:
    """The logarithm of the sum for each value: from the spline where it holds, and otherwise exactly."""
    for r in range(len(values)):
        x = (values[r] - centre) * scale
        place, result = x * STEPS - first_piece, np.nan
        if (place >= 0) & (place < len(spline)):
            i = uint64(np.int64(place))
            t = place - np.int64(place)
            result = spline[i, 3] + t * (spline[i, 4] + t * spline[i, 5])
            result = spline[i, 0] + t * (spline[i, 1] + t * (spline[i, 2] + t * result))
        out[r] = result if result == result else _exactly(nodes, log_weights, x)[0]


@kernel
def add_relative(
    terms: np.ndarray, offsets: np.ndarray, present: np.ndarray, highest: np.ndarray, out: np.ndarray
) -> None:
    """Add `terms[class]` less their maximum, so that a huge one does not swamp the other features."""
    for r in range(len(highest)):
        highest[r] = terms[0, r]
    for c in range(1, len(terms)):
        for r in range(len(highest)):
            highest[r] = terms[c, r] if terms[c, r] > highest[r] else highest[r]
    for c in range(len(terms)):
        for r in range(len(highest)):
            out[c, r] += terms[c, r] - highest[r] + offsets[c] if present[r] else 0.0
