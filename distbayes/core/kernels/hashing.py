"""Open-addressing hash tables that number keys, or strings, in order of first sight."""

import numpy as np
from numpy import uint64

from .intrinsics import load_word
from .jit import inlined, kernel

GOLDEN = uint64(0x9E3779B97F4A7C15)
_MASKS = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)


@inlined
def _scatter(word: np.uint64) -> np.uint64:
    """Two rounds, since the keys of floats differ in their high bits and those of integers in their low ones."""
    word = (word ^ (word >> uint64(32))) * GOLDEN
    return ((word ^ (word >> uint64(32))) * GOLDEN) >> uint64(32)


@inlined
def find_slot(slots: np.ndarray, keys: np.ndarray, key: int) -> np.uint64:
    """The slot that holds the number of `key`, or the free slot (-1) where it would go."""
    mask = uint64(len(slots) - 1)
    slot = _scatter(uint64(key)) & mask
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
            numbers[r] = slots[_scatter(uint64(block[r])) & mask]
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


@inlined
def _head(data: np.ndarray, start: int, length: int) -> np.uint64:
    """Up to eight bytes from `start`, never reading past the end of `data`."""
    if start + 8 <= len(data):
        return load_word(data, start) & _MASKS[uint64(min(length, 8))]
    word = uint64(0)
    for i in range(length):
        word |= uint64(data[start + i]) << uint64(8 * i)
    return word


@kernel
def number_strings(offsets: np.ndarray, data: np.ndarray, slots: np.ndarray, seen: np.ndarray, out: np.ndarray) -> int:
    """Number Arrow strings. Returns how many are distinct, or -1 if `seen` cannot hold them.

    A row of `seen` is a string's first word, last word, length and first position. The first
    three identify a string of up to 16 bytes, so most comparisons need no loop.
    """
    size, mask = 0, uint64(len(slots) - 1)
    for r in range(len(out)):
        start = np.int64(offsets[r])
        length = offsets[r + 1] - start
        head = digest = _head(data, start, length)
        tail = uint64(0)
        if length > 8:
            tail = load_word(data, start + length - 8)
            for i in range(8, length - 8, 8):
                digest = (digest * GOLDEN) ^ load_word(data, start + i)
            digest = (digest * GOLDEN) ^ tail
        slot = _scatter(digest) & mask
        while slots[slot] >= 0:
            known = uint64(slots[slot])
            same = (seen[known, 0] == head) & (seen[known, 1] == tail) & (seen[known, 2] == uint64(length))
            if length > 16 and same:
                other = np.int64(offsets[seen[known, 3]])
                for i in range(8, length - 8, 8):
                    same &= load_word(data, start + i) == load_word(data, other + i)
            if same:
                break
            slot = (slot + uint64(1)) & mask
        else:
            if size == len(seen):
                return -1
            seen[size, 0], seen[size, 1], seen[size, 2], seen[size, 3] = head, tail, length, r
            slots[slot] = size
            size += 1
        out[r] = slots[slot]
    return size
