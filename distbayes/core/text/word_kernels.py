"""Splitting UTF-8 text into words, and giving each token a key.

A key is the token's length in bytes, followed by 56 bits of its hash, so that short tokens sort first.
Saved models hold these keys, so they must not change.
"""

import numpy as np
from numba import int64
from numpy import uint64

from ..kernels.intrinsics import load_word
from ..kernels.jit import inlined, kernel
from .characters import ALONE, CODE_POINT, LETTER

_HASH_BITS, _LONGEST = 56, 126
_MULTIPLIER = uint64(0xD6E8FEB86659FD93)
_FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)


@inlined
def _decode(data: np.ndarray, i: int, end: int, characters: np.ndarray) -> tuple[int, int]:
    """The table's entry for the non-ASCII character at `i`, and its bytes. A byte that is not UTF-8 separates."""
    first = int64(data[i])
    width = 2 + (first >= 0xE0) + (first >= 0xF0)
    if first < 0xC2 or first > 0xF4 or i + width > end:
        return 0, 1
    code_point = first & (0x7F >> width)
    for k in range(1, width):
        if data[i + k] & 0xC0 != 0x80:
            return 0, 1
        code_point = code_point << 6 | data[i + k] & 0x3F
    return (int64(characters[code_point]) if code_point < len(characters) else 0), width


@inlined
def _encode(code_point: int, out: np.ndarray, n: int) -> int:
    """Write a character at `out[n]`, and return where it ends."""
    width = 1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000)
    for k in range(width - 1, 0, -1):
        out[n + k] = 0x80 | code_point & 0x3F
        code_point >>= 6
    out[n] = code_point if width == 1 else (0xF00 >> width | code_point) & 0xFF
    return n + width


@kernel
def split_words(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    characters: np.ndarray,
    words: np.ndarray,
    offsets: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Write the words of each `data[start:end]` as the bytes and offsets of an Arrow array.

    Text `r` gets the words from `bounds[r]` to `bounds[r + 1]`. ASCII takes no branch that depends on the text:
    every byte and offset is written, and the position moves on only if it is to be kept.
    """
    n_bytes = n_words = offsets[0] = bounds[0] = 0
    for r in range(len(starts)):
        i, end, in_word = starts[r], ends[r], 0
        while i < end:
            byte = data[uint64(i)]
            if byte < 0x80:
                lower = characters[byte] & 0x7F
                is_part = int64(lower != 0)
                words[uint64(n_bytes)], offsets[uint64(n_words + 1)] = lower, n_bytes
                n_words += in_word > is_part
                n_bytes, in_word, i = n_bytes + is_part, is_part, i + 1
                continue
            entry, width = _decode(data, i, end, characters)
            is_part = int64(entry > 0 and not entry & ALONE)
            offsets[n_words + 1] = n_bytes
            n_words += in_word > is_part
            if entry:
                n_bytes = _encode(entry & CODE_POINT, words, n_bytes)
            if entry & ALONE:
                n_words += 1
                offsets[n_words] = n_bytes
            in_word, i = is_part, i + width
        offsets[n_words + 1] = n_bytes
        n_words += in_word
        bounds[r + 1] = n_words


@kernel
def count_prose_words(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, characters: np.ndarray, out: np.ndarray
) -> None:
    """Count only the words that begin with a letter and follow a space or need none, as those of codes do not."""
    for r in range(len(starts)):
        i, after_space, out[r] = starts[r], True, 0
        while i < ends[r]:
            entry, width = (int64(characters[data[i]]), 1) if data[i] < 0x80 else _decode(data, i, ends[r], characters)
            out[r] += entry & LETTER != 0 and (after_space or entry & ALONE != 0)
            after_space, i = data[i] <= 0x20 or (after_space and not entry), i + width


@inlined
def _mixed(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> uint64(32))) * _MULTIPLIER
    return (word ^ (word >> uint64(32))) * _MULTIPLIER


@inlined
def _key(length: int, digest: np.uint64) -> int:
    return min(length, _LONGEST) << _HASH_BITS | int64((digest ^ (digest << uint64(32))) >> uint64(64 - _HASH_BITS))


@kernel
def token_keys(data: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(out)):
        i, end = offsets[t], offsets[t + 1]
        length = end - i
        digest = uint64(length) * _MULTIPLIER
        while end - i > 8:
            digest, i = _mixed(digest ^ load_word(data, i)), i + 8
        if i + 8 <= len(data):
            last = load_word(data, i) & _FIRST_BYTES[uint64(end - i)]
        else:
            last = uint64(0)
            for k in range(end - i):
                last |= uint64(data[i + k]) << uint64(8 * k)
        out[t] = _key(length, _mixed(digest ^ last))


@kernel
def pair_keys(keys: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> None:
    """The key of each token together with the one before it. A row's first is paired with the start of the row."""
    for r in range(len(bounds) - 1):
        before = 0
        for t in range(bounds[r], bounds[r + 1]):
            key = keys[uint64(t)]
            length = (before >> _HASH_BITS) + (key >> _HASH_BITS)
            out[uint64(t)], before = _key(length, _mixed(uint64(before) * _MULTIPLIER + uint64(key))), key
