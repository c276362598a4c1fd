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
VECTOR = 512  # rows


@inlined
def _fill_sets(codes: np.ndarray, sets: np.ndarray) -> None:
    """Set bit `r` of `sets[v]` where `codes[r]` is `v`."""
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
def place_by_class(labels: np.ndarray, next_places: np.ndarray, places: np.ndarray) -> None:
    """Give each row the next place in its class's run."""
    for r in range(len(labels)):
        places[r] = next_places[labels[r]]
        next_places[labels[r]] += 1


@kernel
def count_pairs(
    codes: np.ndarray,
    places: np.ndarray,
    runs: np.ndarray,
    pairs: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    first_sets: np.ndarray,
    grouped: np.ndarray,
    sets: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add rows to the tables of `pairs`. Feature `f` has the sets from `first_sets[f]` to the next one's.

    The codes are first moved to their `places` in `grouped`, where class `c` runs from `runs[c]` to the next one's.
    Runs are of whole vectors, and their spare places hold no valid code.
    """
    for f in range(len(codes)):
        if first_sets[f] < first_sets[f + 1]:
            source, target = codes[f], grouped[f]
            for r in range(len(places)):
                target[places[r]] = source[r]
    for c in range(len(runs) - 1):
        for start in range(runs[c], runs[c + 1], BLOCK):
            stop = min(start + BLOCK, runs[c + 1])
            for f in range(len(codes)):
                _fill_sets(grouped[f, start:stop], sets[first_sets[f] : first_sets[f + 1]])
            for t in range(len(pairs)):
                i, j = pairs[t, 0], pairs[t, 1]
                left, right = sets[first_sets[i] :], sets[first_sets[j] :]
                _add_table(left, right, (stop - start) // 64, sizes[i], sizes[j], counts[starts[t] :, c])
