"""An open-addressing hash table that numbers keys in order of first sight."""

import numpy as np
from numpy import uint64

from .jit import inlined, kernel

GOLDEN = uint64(0x9E3779B97F4A7C15)


@inlined
def scatter(word: np.uint64) -> np.uint64:
    """Two rounds, since the keys of floats differ in their high bits and those of integers in their low ones."""
    word = (word ^ (word >> uint64(32))) * GOLDEN
    return ((word ^ (word >> uint64(32))) * GOLDEN) >> uint64(32)


@inlined
def find_slot(slots: np.ndarray, keys: np.ndarray, key: int) -> np.uint64:
    """The slot that holds the number of `key`, or the free slot (-1) where it would go."""
    mask = uint64(len(slots) - 1)
    slot = scatter(uint64(key)) & mask
    while slots[slot] >= 0 and keys[uint64(slots[slot])] != key:
        slot = (slot + uint64(1)) & mask
    return slot


@kernel
def number_keys(
    slots: np.ndarray, keys: np.ndarray, size: int, queries: np.ndarray, misses: np.ndarray, out: np.ndarray
) -> tuple[int, int]:
    """Number `queries` until `keys` is full. Returns the new size and how many were numbered.

    Most keys lie in their first slot. A block tries that without branching, so that its cache misses overlap.
    """
    mask = uint64(len(slots) - 1)
    for start in range(0, len(queries), len(misses)):
        block, numbers, n_missed = queries[start : start + len(misses)], out[start:], 0
        for r in range(len(block)):
            numbers[r] = slots[scatter(uint64(block[r])) & mask]
        for r in range(len(block)):
            misses[uint64(n_missed)] = r
            n_missed += (numbers[r] < 0) | (keys[uint64(max(numbers[r], 0))] != block[r])
        for r in misses[:n_missed]:
            slot = find_slot(slots, keys, block[r])
            if slots[slot] < 0:
                if size == len(keys):
                    return size, start + r
                slots[slot], keys[size] = size, block[r]
                size += 1
            numbers[r] = slots[slot]
    return size, len(queries)
