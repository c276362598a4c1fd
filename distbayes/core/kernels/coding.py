"""Turning numbers and dictionary indices into codes."""

import numpy as np
from numpy import uint64

from .intrinsics import bits_of_float
from .jit import inlined, kernel
from .tiles import TILE, fetch_ahead

_SCAN_LIMIT = 48  # up to here, comparing with every edge in SIMD beats a binary search
_UNROLL = 8


@inlined
def _scan(values: np.ndarray, edges: np.ndarray, other: int, ranks: np.ndarray) -> None:
    last = len(edges) - 1
    for r in range(len(values)):
        ranks[r] = max(other, 0)
    for first in range(0, len(edges), _UNROLL):
        if other >= 0:
            for r in range(len(values)):
                rank = ranks[r]
                for step in range(_UNROLL):
                    e = min(first + step, last)
                    rank = e if values[r] == edges[uint64(e)] else rank
                ranks[r] = rank
        else:
            for r in range(len(values)):
                rank = ranks[r]
                for step in range(_UNROLL):
                    e = min(first + step, last)
                    rank = e if values[r] >= edges[uint64(e)] else rank
                ranks[r] = rank


@inlined
def _search(values: np.ndarray, edges: np.ndarray, other: int, ranks: np.ndarray) -> None:
    for r in range(len(values)):
        ranks[r] = 0
    span = len(edges)
    while span > 1:
        half = span // 2
        for r in range(len(values)):
            ranks[r] += half * (values[r] >= edges[uint64(ranks[r] + half)])
        span -= half
    if other >= 0:
        for r in range(len(values)):
            ranks[r] = ranks[r] if edges[uint64(ranks[r])] == values[r] else other


@kernel
def encode_numbers(
    matrix: np.ndarray, rules: np.ndarray, edges: np.ndarray, tile: np.ndarray, ranks: np.ndarray, out: np.ndarray
) -> None:
    """Encode columns of `matrix` into the same rows of `out`.

    Rows are taken a tile at a time, so that a row-major matrix is read from memory once. A rule is a column, the start
    and stop of its edges, the code of a value that equals no edge (-1 where edges bound intervals) and the code of NaN.
    """
    for start in range(0, len(matrix), TILE):
        values = tile[: min(TILE, len(matrix) - start)]
        for i in range(len(rules)):
            column, other, missing = rules[i, 0], rules[i, 3], rules[i, 4]
            own = edges[rules[i, 1] : rules[i, 2]]
            source, codes = matrix[start:, column], out[column, start:]
            for r in range(len(values)):
                values[r] = source[r]
            if len(own) <= _SCAN_LIMIT:
                _scan(values, own, other, ranks)
            else:
                _search(values, own, other, ranks)
            for r in range(len(values)):
                codes[r] = ranks[r] if values[r] == values[r] else missing


@kernel
def translate(indices: np.ndarray, codes: np.ndarray, out: np.ndarray) -> None:
    for r in range(len(indices)):
        out[r] = codes[uint64(indices[r])]


@kernel
def encode_by_table(values: np.ndarray, lowest: int, table: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """`out = table[values - lowest]`, where values beyond either end of the table take that end's code."""
    highest = lowest + len(table) - 1
    for start in range(0, len(values), TILE):
        fetch_ahead(values, start)
        tile, codes = values[start : start + TILE], out[start:]
        for r in range(len(tile)):
            places[r] = min(max(tile[r], lowest), highest) - lowest
        for r in range(len(tile)):
            codes[r] = table[places[r]]


@kernel
def encode_by_guide(
    values: np.ndarray,
    origin: float,
    first_bits: int,
    shift: int,
    cuts_below: np.ndarray,
    cuts: np.ndarray,
    missing: int,
    buckets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write each number's interval, by the fields of a `Guide`. `buckets` is a scratch buffer."""
    for start in range(0, len(values), TILE):
        fetch_ahead(values, start)
        tile, codes = values[start : start + TILE], out[start:]
        for r in range(len(tile)):
            bits = max(bits_of_float(tile[r] - origin), first_bits)
            buckets[r] = min((bits - first_bits) >> shift, len(cuts_below) - 1)
        for r in range(len(tile)):
            code = cuts_below[buckets[r]]
            codes[r] = code + (tile[r] >= cuts[code])
        for r in range(len(tile)):
            codes[r] = codes[r] if tile[r] == tile[r] else missing


@kernel
def overwrite(chosen: np.ndarray, code: int, out: np.ndarray) -> None:
    """`out[chosen] = code`, without the branches that make NumPy slow when the rows are scattered."""
    for r in range(len(out)):
        out[r] = code if chosen[r] else out[r]
