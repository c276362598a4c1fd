"""Logarithms of sums of Gaussian kernels.

Positions are in kernel widths. A sum is taken relative to the term of the nearest node, so it neither
underflows nor loses precision far from the data.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64

from ...kernels.exponential import exp
from ...kernels.jit import inlined, kernel, summing

_NEGLIGIBLE = 22.0  # terms are left out once all the rest are below e**-22 of the sum
_TOLERANCE = 1e-5  # of a spline, in the logarithm
_ARTANH = tuple(1 / n for n in range(17, 0, -2))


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
    nearest_term, reach_squared = base - gap * gap / 2, gap * gap + 2 * (_NEGLIGIBLE - base)
    left, right = x - nodes[uint64(max(at - 1, 0))], x - nodes[uint64(min(at + 1, len(nodes) - 1))]
    if ((at == 0) | (left * left >= reach_squared)) & ((at == len(nodes) - 1) | (right * right >= reach_squared)):
        return nearest_term, -gap, -1.0
    reach = math.sqrt(reach_squared)
    start, stop = min(_count_below(nodes, x - reach), at), max(_count_below(nodes, x + reach), at + 1)
    total, first, second = _sums(nodes[start:stop], log_weights[start:stop], nodes[at], gap, base)
    mean = first / total
    return nearest_term + math.log(total), mean - gap, second / total - mean * mean - 1


@kernel
def log_sums(nodes: np.ndarray, log_weights: np.ndarray, positions: np.ndarray, out: np.ndarray) -> None:
    """Write the logarithm of the sum and its two derivatives at each position."""
    for i in range(len(positions)):
        out[0, i], out[1, i], out[2, i] = _exactly(nodes, log_weights, positions[i])


@kernel
def fit_spline(knots: np.ndarray, out: np.ndarray) -> None:
    """Quintic pieces through every other knot, checked at the knots between. A piece that fails is NaN.

    The derivatives at the knots are per length of a piece.
    """
    for i in range(len(out)):
        a, b, middle = 2 * i, 2 * i + 2, 2 * i + 1
        c0, c1, c2 = knots[0, a], knots[1, a], knots[2, a] / 2
        rise, turn, curve = knots[0, b] - c0 - c1 - c2, knots[1, b] - c1 - 2 * c2, knots[2, b] - 2 * c2
        c3, c4, c5 = 10 * rise - 4 * turn + curve / 2, -15 * rise + 7 * turn - curve, 6 * rise - 3 * turn + curve / 2
        value = c0 + c1 / 2 + c2 / 4 + c3 / 8 + c4 / 16 + c5 / 32
        slope = c1 + c2 + c3 * 3 / 4 + c4 / 2 + c5 * 5 / 16
        close = abs(value - knots[0, middle]) + abs(slope - knots[1, middle]) / 4 < _TOLERANCE
        out[i, 0], out[i, 1], out[i, 2], out[i, 3], out[i, 4], out[i, 5] = c0 if close else np.nan, c1, c2, c3, c4, c5


@inlined
def _approximately(nodes: np.ndarray, log_weights: np.ndarray, spline: np.ndarray, place: float, x: float) -> float:
    """The logarithm of the sum at `x`, which lies `place` pieces into the spline, or else exactly."""
    result = np.nan
    if (place >= 0) & (place < len(spline)):
        i, t = uint64(np.int64(place)), place - np.int64(place)
        result = spline[i, 3] + t * (spline[i, 4] + t * spline[i, 5])
        result = spline[i, 0] + t * (spline[i, 1] + t * (spline[i, 2] + t * result))
    return result if result == result else _exactly(nodes, log_weights, x)[0]


@inlined
def _log_add(a: float, b: float) -> float:
    """log(e**a + e**b) within 1e-9, by the series of artanh, which unlike the library's logarithm vectorises."""
    ratio = exp(-abs(a - b))
    z, series = ratio / (2 + ratio), 0.0
    for coefficient in _ARTANH:
        series = series * z * z + coefficient
    return max(a, b) + 2 * z * series


class Packed(NamedTuple):
    """The densities of some features, as kernels take them."""

    bounds: np.ndarray  # per feature, to which its values are clipped
    log_floors: np.ndarray  # per feature, of what is added to each class's sum
    scales: np.ndarray  # per feature and class: centre, 1/width, first piece, pieces per width, log of the normaliser
    spans: np.ndarray  # per feature and class: the start and stop of its nodes, and of its spline
    nodes: np.ndarray
    log_weights: np.ndarray
    splines: np.ndarray


@kernel
def log_densities(packed: Packed, f: int, values: np.ndarray, terms: np.ndarray) -> None:
    """Write the log densities of feature `f` to `terms[class]`, or 0 where a value is not finite.

    The highest is taken off, so that one huge term does not swamp the other features. It is left in the last row.
    """
    scales, spans, highest = packed.scales[f], packed.spans[f], terms[len(terms) - 1]
    low, high, log_floor = packed.bounds[f, 0], packed.bounds[f, 1], packed.log_floors[f]
    for c in range(len(scales)):
        centre, scale, first_piece, per_width = scales[c, 0], scales[c, 1], scales[c, 2], scales[c, 3]
        span, spline = slice(spans[c, 0], spans[c, 1]), packed.splines[spans[c, 2] : spans[c, 3]]
        nodes, log_weights, of_class = packed.nodes[span], packed.log_weights[span], terms[c]
        for r in range(len(values)):
            x = (min(max(values[r], low), high) * 0.5 - centre * 0.5) * (2 * scale)
            of_class[r] = x if x == x else 0.0
        for r in range(len(values)):
            x = of_class[r]
            of_class[r] = _approximately(nodes, log_weights, spline, x * per_width - first_piece, x)
        if log_floor > -np.inf:
            for r in range(len(values)):
                of_class[r] = _log_add(of_class[r], log_floor)
        for r in range(len(values)):
            highest[r] = of_class[r] if c == 0 or of_class[r] > highest[r] else highest[r]
    for c in range(len(scales)):
        normaliser, of_class = scales[c, 4], terms[c]
        for r in range(len(values)):
            of_class[r] = of_class[r] - highest[r] + normaliser if abs(values[r]) < np.inf else 0.0


@kernel
def add_densities(
    packed: Packed,
    first: int,
    values: np.ndarray,
    codes: np.ndarray,
    starts: np.ndarray,
    known: np.ndarray,
    places: np.ndarray,
    terms: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out[class]` the log densities of `values[i]`, which belong to feature `first + i` and are overwritten.

    A feature `f` with recurring values has their densities in `known[class, starts[f] + code]`. Its last code stands
    for any other value, whose density is computed.
    """
    for i in range(len(values)):
        column, its_codes, f = values[i], codes[i], first + i
        if starts[f] == starts[f + 1]:
            log_densities(packed, f, column, terms)
            for c in range(len(out)):
                for r in range(len(column)):
                    out[c, r] += terms[c, r]
            continue
        n_others, other = 0, starts[f + 1] - starts[f] - 1
        for r in range(len(column)):
            if its_codes[r] == other:
                places[n_others], column[n_others] = r, column[r]
                n_others += 1
        log_densities(packed, f, column[:n_others], terms)
        for c in range(len(out)):
            table = known[c, starts[f] :]
            for r in range(len(column)):
                out[c, r] += table[its_codes[r]]
            for r in range(n_others):
                out[c, places[r]] += terms[c, r]
