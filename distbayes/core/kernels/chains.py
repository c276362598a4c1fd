"""Following rows down chains of tables, and adding up the values that they reach."""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint32, uint64

from .hashing import find_slot, scatter
from .jit import inlined, kernel
from .lookup import add_values
from .scoring import fill
from .views import PackedViews, append_digits

CHAIN_TILE = 1024  # rows, whose keys stay in the first-level cache
NO_TARGET = -1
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


class Scratch(NamedTuple):
    """Buffers for one tile of rows."""

    keys: np.ndarray
    rows: np.ndarray
    numbers: np.ndarray
    misses: np.ndarray


@inlined
def _number_keys(slots: np.ndarray, known: np.ndarray, keys: np.ndarray, scratch: Scratch) -> None:
    """Write each key's number, or -1. Most lie in their first slot, which is tried without branching."""
    numbers, misses, mask, n_missed = scratch.numbers, scratch.misses, uint64(len(slots) - 1), 0
    for r in range(len(keys)):
        numbers[r] = scatter(uint64(max(keys[r], -1))) & mask
    for r in range(len(keys)):
        numbers[r] = slots[uint32(numbers[r])] | (keys[r] >> 63)  # which is -1 for a negative key
    for r in range(len(keys)):
        misses[uint64(n_missed)] = r
        n_missed += (numbers[r] >= 0) & (known[uint32(max(numbers[r], 0))] != keys[r])
    for r in misses[:n_missed]:
        numbers[r] = slots[find_slot(slots, known, keys[r])]


@inlined
def _take_step(chains: PackedChains, step: Any, keys: np.ndarray, scratch: Scratch) -> None:
    """Move the rows whose keys the step has to its values. The others stay, and their keys become negative."""
    rows, numbers, first_row = scratch.rows, scratch.numbers, step.first_row
    if step.n_slots:
        slots = chains.slots[step.first_slot : step.first_slot + step.n_slots]
        _number_keys(slots, chains.keys[step.first_key :], keys, scratch)
        for r in range(len(keys)):
            rows[r] = first_row + numbers[r] if numbers[r] >= 0 else rows[r]
            keys[r] = keys[r] if numbers[r] >= 0 else -1
    else:
        for r in range(len(keys)):
            rows[r] = first_row + keys[r] if keys[r] >= 0 else rows[r]


@kernel
def add_chains(
    chains: PackedChains,
    codes: np.ndarray,
    unseen_codes: np.ndarray,
    first: int,
    lanes: int,
    scratch: Scratch,
    sums: np.ndarray,
) -> None:
    """Add to `sums[target]`, which has `lanes` floats for each of some rows from `first` on.

    A row leaves a chain at a key that is absent, or at one of the `unseen_codes`, which are -1 for columns that hold
    none. Its key is then negative, and further digits keep it so.
    """
    views, n_rows = chains.views, sums.shape[1] // lanes
    for c in range(len(chains.bounds) - 1):
        for start in range(0, n_rows, CHAIN_TILE):
            keys, rows = scratch.keys[: n_rows - start], scratch.rows[: n_rows - start]
            fill(keys, 0)
            fill(rows, 0)
            for step in chains.steps[chains.bounds[c] : chains.bounds[c + 1]]:
                for v in range(step.first_view, step.end_view):
                    column, unseen = codes[views.rules[v, 0], first + start :], unseen_codes[views.rules[v, 0]]
                    append_digits(views, v, column, keys)
                    if unseen >= 0:
                        for r in range(len(keys)):
                            keys[r] = -1 if column[r] == unseen else keys[r]
                _take_step(chains, step, keys, scratch)
                if step.target != NO_TARGET:
                    add_values(sums[step.target, start * lanes :], chains.values, rows, chains.row_length, lanes)
                    fill(rows, 0)
