"""Numbering the distinct strings of an Arrow column, in order of first sight.

A string is known by its first word, last word and length. Those identify one of up to 16 bytes, so
most rows need no loop, and no branch that depends on their length.
"""

import numpy as np
from numpy import uint64

from .hashing import GOLDEN
from .intrinsics import load_word, popcount
from .jit import inlined, kernel

SEEN = np.dtype([("head", np.uint64), ("tail", np.uint64), ("length", np.int64), ("row", np.int64)], align=True)
_MASKS = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)
_EVEN = uint64(0xD6E8FEB86659FD92)  # a short string's tail is its head, which is then multiplied by an odd number


@inlined
def _ends(data: np.ndarray, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    """This reads a whole word, however short the string is."""
    n = min(length, 8)
    return load_word(data, start) & _MASKS[uint64(n)], load_word(data, start + length - n) & _MASKS[uint64(n)]


@inlined
def _careful_ends(data: np.ndarray, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    if start + 8 <= len(data):
        return _ends(data, start, length)
    word = uint64(0)
    for i in range(length):
        word |= uint64(data[start + i]) << uint64(8 * i)
    return word, word


@inlined
def _same_middle(data: np.ndarray, start: int, other: int, length: int) -> bool:
    i = 8
    while i < length - 8 and load_word(data, start + i) == load_word(data, other + i):
        i += 8
    return i >= length - 8


@inlined
def _slot(head: np.uint64, tail: np.uint64, n_slots: int) -> np.uint64:
    word = head * _EVEN + tail
    return ((word ^ (word >> uint64(32))) * GOLDEN) >> uint64(64) - popcount(uint64(n_slots - 1))


@inlined
def _recall(offsets: np.ndarray, data: np.ndarray, slots: np.ndarray, seen: np.ndarray, out: np.ndarray, r: int) -> int:
    """Number the rows from `r` on, for as long as they are short and lie in their first slot."""
    end = np.int64(offsets[r])
    while r < len(out):
        start, end = end, np.int64(offsets[uint64(r + 1)])
        head, tail = _ends(data, start, end - start)
        number = slots[_slot(head, tail, len(slots))]
        known = seen[number]
        if end - start > 16 or known.head != head or known.tail != tail or known.length != end - start:
            break
        out[uint64(r)] = number
        r += 1
    return r


@kernel
def number_strings(offsets: np.ndarray, data: np.ndarray, slots: np.ndarray, seen: np.ndarray, out: np.ndarray) -> int:
    """Returns how many strings are distinct, or -1 if `seen` cannot hold them. The slots are a power of two."""
    size, free, r, n_padded = 0, len(seen) - 1, 0, len(out)
    seen[free].length = -1  # a free slot leads here, and matches no string
    for slot in range(len(slots)):
        slots[slot] = free
    while n_padded and offsets[n_padded - 1] + 8 > len(data):
        n_padded -= 1
    while r < len(out):
        start = np.int64(offsets[uint64(r)])
        length = offsets[uint64(r + 1)] - start
        head, tail = _careful_ends(data, start, length)
        digest, i = head, 8
        while i < length - 8:
            digest, i = (digest ^ (digest >> uint64(32))) * GOLDEN + load_word(data, start + i), i + 8
        place = _slot(digest, tail, len(slots))
        while slots[place] != free:
            known = seen[slots[place]]
            same_ends = known.head == head and known.tail == tail and known.length == length
            if same_ends and _same_middle(data, start, offsets[uint64(known.row)], length):
                break
            place = (place + uint64(1)) & uint64(len(slots) - 1)
        else:
            if size == free:
                return -1
            known = seen[size]
            known.head, known.tail, known.length, known.row = head, tail, length, r
            slots[place] = size
            size += 1
        out[uint64(r)] = slots[place]
        r = r + 1 if length > 16 else _recall(offsets, data, slots, seen, out[:n_padded], r + 1)
    return size
