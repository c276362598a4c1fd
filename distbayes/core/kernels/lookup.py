"""Finding the table rows of a block of encoded rows, and adding up the values stored there.

Sums are kept per row as `lanes` floats: the classes, rounded up to a whole SIMD vector. The spare
lanes pick up whatever follows in the table, and are never read.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from .hashing import find_slot, scatter
from .intrinsics import add_2, add_4, add_8, add_product_2, add_product_4, add_product_8, prefetch, stack_words
from .jit import inlined, kernel
from .keys import fill_keys

WIDEST = 8
_KEYS = 256  # of a sparse table, looked up at a time


class Lookup(NamedTuple):
    """Tables of one value per class, as kernels take them."""

    scopes: np.ndarray
    strides: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray  # per feature; also the code of an unseen value
    dense_rows: int
    slots: np.ndarray
    keys: np.ndarray
    absent_rows: np.ndarray  # per table, the row of a combination that never occurred
    unseen_rows: np.ndarray  # per table, the row of a combination with an unseen value
    values: np.ndarray  # flat, with `WIDEST` spare floats at the end
    n_classes: int


def lanes_for(n_classes: int) -> int:
    return 2 if n_classes <= 2 else 4 if n_classes <= 4 else -(-n_classes // WIDEST) * WIDEST


@kernel
def find_unseen(codes: np.ndarray, sizes: np.ndarray, out: np.ndarray) -> bool:
    """Mark the features that hold an unseen value, and tell whether any does."""
    found = False
    for f in range(len(codes)):
        column, highest = codes[f], uint32(0)
        for r in range(len(column)):
            highest = max(highest, uint32(column[r]))
        out[f] = highest >= sizes[f]
        found |= out[f]
    return found


@inlined
def _locate_sparse(lookup: Lookup, t: int, codes: np.ndarray, start: int, rows: np.ndarray) -> None:
    """In stages, each of which fetches what the next will read, so that their cache misses overlap."""
    keys, mask = stack_words(_KEYS), uint64(len(lookup.slots) - 1)
    fill_keys(codes, start, len(rows), lookup.scopes[t], lookup.strides[t], lookup.starts[t], keys)
    for r in range(len(rows)):
        rows[r] = scatter(uint64(keys[r])) & mask
    for r in range(len(rows)):
        prefetch(lookup.keys, max(lookup.slots[rows[r]], 0))
    for r in range(len(rows)):
        number = lookup.slots[find_slot(lookup.slots, lookup.keys, keys[r])]
        rows[r] = lookup.dense_rows + number if number >= 0 else lookup.absent_rows[t]


@inlined
def locate(lookup: Lookup, t: int, codes: np.ndarray, unseen: np.ndarray, start: int, rows: np.ndarray) -> None:
    """Fill `rows` with the rows of table `t` for the codes from `start` on."""
    scopes, strides, first = lookup.scopes, lookup.strides, lookup.starts[t]
    if first < lookup.dense_rows:
        column, stride = codes[scopes[t, 0], start:], uint32(strides[t, 0])
        for r in range(len(rows)):
            rows[r] = uint32(first) + column[r] * stride
        for a in range(1, scopes.shape[1]):
            column, stride = codes[scopes[t, a], start:], uint32(strides[t, a])
            if stride:
                for r in range(len(rows)):
                    rows[r] += column[r] * stride
    else:
        for done in range(0, len(rows), _KEYS):
            _locate_sparse(lookup, t, codes, start + done, rows[done : done + _KEYS])
    for feature in scopes[t]:
        if feature >= 0 and unseen[feature]:
            column, code, row = codes[feature, start:], lookup.sizes[feature], lookup.unseen_rows[t]
            for r in range(len(rows)):
                rows[r] = row if column[r] == code else rows[r]


@inlined
def add_values(sums: np.ndarray, values: np.ndarray, rows: np.ndarray, n_classes: int, lanes: int) -> None:
    """`sums[r] += values[rows[r]]`"""
    if lanes == 2:
        for r in range(len(rows)):
            add_2(sums, 2 * r, values, rows[r] * n_classes)
    elif lanes == 4:
        for r in range(len(rows)):
            add_4(sums, 4 * r, values, rows[r] * n_classes)
    else:
        for c in range(0, lanes, 8):
            for r in range(len(rows)):
                add_8(sums, lanes * r + c, values, rows[r] * n_classes + c)


@inlined
def add_products(
    sums: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    factors: np.ndarray,
    codes: np.ndarray,
    stride: int,
    n_classes: int,
    lanes: int,
) -> None:
    """`sums[r] += values[rows[r]] * factors[codes[r]]`, where the rows of `factors` are `stride` apart."""
    if lanes == 2:
        for r in range(len(rows)):
            add_product_2(sums, 2 * r, values, rows[r] * n_classes, factors, codes[r] * stride)
    elif lanes == 4:
        for r in range(len(rows)):
            add_product_4(sums, 4 * r, values, rows[r] * n_classes, factors, codes[r] * stride)
    else:
        for c in range(0, lanes, 8):
            for r in range(len(rows)):
                add_product_8(sums, lanes * r + c, values, rows[r] * n_classes + c, factors, codes[r] * stride + c)
