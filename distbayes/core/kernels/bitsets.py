"""Counting pairs of features with few values, as the bits that two sets of rows have in common.

With AVX-512's population count, one instruction does that for 512 rows.
"""

import numpy as np
from numpy import uint64

from .intrinsics import equal_bits, popcount
from .jit import inlined, kernel

MAX_VALUES = 32
BLOCK = 1 << 14  # rows whose sets, for two features, about fit the first-level cache
SPARE_SETS = 3  # a tile may reach this far past a feature's last value
_VECTOR, _NO_CODE = 512, 255


@inlined
def _fill_sets(column: np.ndarray, rows: np.ndarray, codes: np.ndarray, sets: np.ndarray) -> None:
    """Set bit `r` of `sets[v]` where `column[rows[r]]` is `v`. `codes` is a scratch buffer of whole vectors."""
    for r in range(len(rows)):
        codes[r] = column[rows[r]]
    for r in range(len(rows), len(codes)):
        codes[r] = _NO_CODE
    for v in range(len(sets)):
        for w in range(len(codes) // 64):
            sets[v, w] = equal_bits(codes, 64 * w, v)


@inlined
def _common_bits(left: np.ndarray, right: np.ndarray, n_words: int) -> tuple[tuple[np.uint64, ...], ...]:
    """For two sets by four, so that each word that is loaded is used several times."""
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = uint64(0)
    for w in range(n_words):
        a, b = left[0, w], left[1, w]
        a0, b0 = a0 + popcount(a & right[0, w]), b0 + popcount(b & right[0, w])
        a1, b1 = a1 + popcount(a & right[1, w]), b1 + popcount(b & right[1, w])
        a2, b2 = a2 + popcount(a & right[2, w]), b2 + popcount(b & right[2, w])
        a3, b3 = a3 + popcount(a & right[3, w]), b3 + popcount(b & right[3, w])
    return (a0, a1, a2, a3), (b0, b1, b2, b3)


@inlined
def _add_table(left: np.ndarray, right: np.ndarray, n_words: int, height: int, width: int, out: np.ndarray) -> None:
    for a in range(0, height, 2):
        for b in range(0, width, 4):
            tile = _common_bits(left[a:], right[b:], n_words)
            for down in range(2):
                for across in range(4):
                    if a + down < height and b + across < width:
                        out[uint64((a + down) * width + b + across)] += tile[down][across]


@kernel
def group_rows(labels: np.ndarray, ends: np.ndarray, order: np.ndarray) -> None:
    """List the rows class by class, and write where each class's run ends. `ends` holds zeros."""
    for r in range(len(labels)):
        ends[labels[r]] += 1
    start = 0
    for c in range(len(ends)):
        ends[c], start = start, start + ends[c]
    for r in range(len(labels)):
        order[uint64(ends[labels[r]])] = r
        ends[labels[r]] += 1


@kernel
def count_pairs(
    codes: np.ndarray,
    order: np.ndarray,
    ends: np.ndarray,
    pairs: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    first_sets: np.ndarray,
    scratch: np.ndarray,
    sets: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add grouped rows to the tables of `pairs`. Feature `f` has the sets from `first_sets[f]` to the next one's."""
    for c in range(len(ends)):
        for start in range(ends[c - 1] if c else 0, ends[c], BLOCK):
            rows = order[start : min(start + BLOCK, ends[c])]
            padded = scratch[: -(-len(rows) // _VECTOR) * _VECTOR]
            for f in range(len(codes)):
                if first_sets[f] < first_sets[f + 1]:
                    _fill_sets(codes[f], rows, padded, sets[first_sets[f] : first_sets[f + 1]])
            for t in range(len(pairs)):
                i, j = pairs[t, 0], pairs[t, 1]
                left, right = sets[first_sets[i] :], sets[first_sets[j] :]
                _add_table(left, right, len(padded) // 64, sizes[i], sizes[j], counts[starts[t] :, c])
