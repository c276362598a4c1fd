"""Keys that are spelt by the digits of views, and the sum of the values that they look up."""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint32, uint64

from .hashing import find_slot, scatter
from .jit import inlined, kernel

SAME, IN_RANGE = -1, -2  # the rules by which a digit is its code, or says whether the code lies in a range
BLOCK = 2048  # rows, whose keys stay in the first-level cache


class PackedViews(NamedTuple):
    rules: np.ndarray  # per view: column, radix, rule or else place in `digits`, and the low end and width of a range
    digits: np.ndarray


class PackedSteps(NamedTuple):
    """Look-ups, each of which goes on from the key of the one before unless it starts a chain."""

    steps: np.ndarray  # per look-up: end of its views, whether it starts a chain, is dense, first row or key, target
    slots: np.ndarray  # the hash table of all the sparse look-ups
    keys: np.ndarray
    first_sparse_row: int
    values: np.ndarray  # per row, and class after the first. Row 0 holds zeros.


@inlined
def _append_digits(views: PackedViews, v: int, codes: np.ndarray, keys: np.ndarray) -> None:
    """`codes` is the view's own column. An unseen code gets some digit that is valid."""
    radix, rule, low, width = views.rules[v, 1], views.rules[v, 2], views.rules[v, 3], views.rules[v, 4]
    if rule == IN_RANGE:
        for r in range(len(keys)):
            keys[r] += keys[r] + int64(uint64(codes[r] - low) < uint64(width))
    elif rule == SAME:
        for r in range(len(keys)):
            keys[r] = keys[r] * radix + min(int64(codes[r]), radix - 1)
    else:
        for r in range(len(keys)):
            keys[r] = keys[r] * radix + views.digits[uint64(rule + min(int64(codes[r]), width - 1))]


@kernel
def write_keys(views: PackedViews, codes: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, len(out), BLOCK):
        keys = out[start : start + BLOCK]
        for r in range(len(keys)):
            keys[r] = 0
        for v in range(len(views.rules)):
            _append_digits(views, v, codes[views.rules[v, 0], start:], keys)


@inlined
def _find_sparse(packed: PackedSteps, first_key: int, keys: np.ndarray, rows: np.ndarray) -> None:
    """The first loop does not branch, so that its cache misses overlap. A key that is absent becomes negative."""
    slots, known, mask = packed.slots, packed.keys, uint64(len(packed.slots) - 1)
    for r in range(len(keys)):
        rows[r] = slots[scatter(uint64(first_key + max(keys[r], 0))) & mask]
    for r in range(len(keys)):
        number = rows[r] if keys[r] >= 0 else -1
        if (number >= 0) & (known[uint64(max(number, 0))] != first_key + keys[r]):
            number = slots[find_slot(slots, known, first_key + keys[r])]
        rows[r] = number + packed.first_sparse_row if number >= 0 else 0
        keys[r] = keys[r] if number >= 0 else -1


@kernel
def add_steps(
    views: PackedViews,
    packed: PackedSteps,
    codes: np.ndarray,
    unseen_codes: np.ndarray,
    key_buffer: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each look-up's values to `out[target, row, 1:]`.

    A row leaves a chain at a key that is absent, or at one of the `unseen_codes`, which are -1 for columns that hold
    none. Its key is then negative, and further digits keep it so.
    """
    steps, values = packed.steps, packed.values
    for start in range(0, out.shape[1], len(key_buffer)):
        keys, first_view = key_buffer[: out.shape[1] - start], 0
        for s in range(len(steps)):
            end_view, starts_chain, is_dense, first = steps[s, 0], steps[s, 1], steps[s, 2], steps[s, 3]
            if starts_chain:
                for r in range(len(keys)):
                    keys[r] = 0
            for v in range(first_view, end_view):
                column, unseen = codes[views.rules[v, 0], start:], unseen_codes[views.rules[v, 0]]
                _append_digits(views, v, column, keys)
                if unseen >= 0:
                    for r in range(len(keys)):
                        keys[r] = -1 if column[r] == unseen else keys[r]
            first_view = end_view
            if is_dense:
                for r in range(len(keys)):
                    rows[r] = first + keys[r] if keys[r] >= 0 else 0
            else:
                _find_sparse(packed, first, keys, rows)
            sums = out[steps[s, 4], start:]
            if values.shape[1] == 1:
                for r in range(len(keys)):
                    sums[r, 1] += values[uint32(rows[r]), 0]
            else:
                for r in range(len(keys)):
                    row, total = values[uint32(rows[r])], sums[r, 1:]
                    for c in range(len(row)):
                        total[c] += row[c]
