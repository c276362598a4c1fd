"""Following rows down chains of tables, and adding up the values that they reach."""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from .hashing import find_slot, scatter
from .jit import inlined, kernel
from .lookup import add_values
from .scoring import fill
from .views import PackedViews, append_digits

CHAIN_TILE = 1024  # rows, whose keys stay in the first-level cache
NO_TARGET = -1
_ROWS, _NUMBERS, _MISSES = range(3)  # the buffers of a tile: its rows of values, its keys' numbers, and its collisions
_ABSENT = (1 << 32) - 1  # a hash table's -1, as an unsigned number
STEP = np.dtype(
    [
        ("first_view", np.int64),  # of those that lengthen the key of the step before
        ("end_view", np.int64),
        ("first_row", np.int64),
        ("first_key", np.int64),  # of a sparse step's own hash table, which is small enough to stay in cache
        ("first_slot", np.int64),
        ("n_slots", np.int64),  # 0 for a dense step
        ("target", np.int64),  # the sum that takes the last values reached, or else `NO_TARGET` to go on
    ]
)


class PackedChains(NamedTuple):
    views: PackedViews
    steps: np.ndarray  # of `STEP`
    bounds: np.ndarray  # chain `c` has the steps from `bounds[c]` to the next one's
    slots: np.ndarray
    keys: np.ndarray
    values: np.ndarray  # flat, with zeros in row 0 and `WIDEST` spare floats at the end
    row_length: int


@inlined
def _number_keys(
    slots: np.ndarray, known: np.ndarray, keys: np.ndarray, numbers: np.ndarray, misses: np.ndarray
) -> None:
    """Write each key's number, or `_ABSENT`. Most lie in their first slot, which is tried without branching."""
    mask, n_missed = uint64(len(slots) - 1), 0
    for r in range(len(keys)):
        numbers[r] = scatter(uint64(max(keys[r], -1))) & mask  # for now, its first slot
    for r in range(len(keys)):
        numbers[r] = slots[numbers[r]] | (keys[r] >> 63)  # which is absent for a negative key
    for r in range(len(keys)):
        is_filled, misses[uint64(n_missed)] = numbers[r] != _ABSENT, r
        n_missed += is_filled & (known[uint64(numbers[r] * is_filled)] != keys[r])
    for r in misses[:n_missed]:
        numbers[r] = slots[find_slot(slots, known, keys[r])]


@inlined
def _take_step(chains: PackedChains, step: Any, keys: np.ndarray, buffers: np.ndarray) -> None:
    """Move the rows whose keys the step has to its values. The others stay, and their keys become negative."""
    rows, numbers, first_row = buffers[_ROWS], buffers[_NUMBERS], step.first_row
    if step.n_slots:
        slots = chains.slots[step.first_slot : step.first_slot + step.n_slots]
        _number_keys(slots, chains.keys[step.first_key :], keys, numbers, buffers[_MISSES])
        for r in range(len(keys)):
            rows[r] = first_row + numbers[r] if numbers[r] != _ABSENT else rows[r]
            keys[r] = keys[r] if numbers[r] != _ABSENT else -1
    else:
        for r in range(len(keys)):
            rows[r] = first_row + keys[r] if keys[r] >= 0 else rows[r]


@inlined
def _append_view(
    views: PackedViews, v: int, codes: np.ndarray, unseen: np.ndarray, sizes: np.ndarray, start: int, keys: np.ndarray
) -> None:
    """An unseen code makes a key negative. Derived columns, which follow the features, have no such code."""
    column = views.rules[v, 0]
    own = codes[column, start:]
    append_digits(views, v, own, keys)
    if column < len(unseen) and unseen[column]:
        for r in range(len(keys)):
            keys[r] = -1 if own[r] == sizes[column] else keys[r]


@inlined
def _add_after_first(sums: np.ndarray, lanes: int, out: np.ndarray) -> None:
    for r in range(len(out)):
        for c in range(out.shape[1] - 1):
            out[r, c + 1] += sums[uint64(r * lanes + c)]


@kernel
def add_chains(
    chains: PackedChains,
    codes: np.ndarray,
    unseen: np.ndarray,
    sizes: np.ndarray,
    lanes: int,
    key_buffer: np.ndarray,
    buffers: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out[target, row, 1:]`, one block of rows at a time. `sums` has `lanes` floats for each row of a block.

    A row leaves a chain at a key that is absent or a code that is unseen. Its key is then negative, and further digits
    keep it so.
    """
    block_rows = sums.shape[1] // lanes
    for first in range(0, out.shape[1], block_rows):
        n_rows = min(block_rows, out.shape[1] - first)
        for target in range(len(sums)):
            fill(sums[target], 0.0)
        for c in range(len(chains.bounds) - 1):
            for start in range(0, n_rows, CHAIN_TILE):
                keys, rows = key_buffer[: n_rows - start], buffers[_ROWS, : n_rows - start]
                fill(keys, 0)
                fill(rows, 0)
                for step in chains.steps[chains.bounds[c] : chains.bounds[c + 1]]:
                    for v in range(step.first_view, step.end_view):
                        _append_view(chains.views, v, codes, unseen, sizes, first + start, keys)
                    _take_step(chains, step, keys, buffers)
                    if step.target != NO_TARGET:
                        add_values(sums[step.target, start * lanes :], chains.values, rows, chains.row_length, lanes)
                        fill(rows, 0)
        for target in range(len(sums)):
            _add_after_first(sums[target], lanes, out[target, first : first + n_rows])
