"""Hashes of values. Model files hold some of them, so they must never change."""

import numpy as np
from numpy import uint64

from .intrinsics import load_word
from .jit import inlined, kernel

MISSING = uint64(0x6D697373696E6721)
_FIRST, _SECOND = uint64(0xBF58476D1CE4E5B9), uint64(0x94D049BB133111EB)  # of SplitMix64
_FNV_BASIS, _FNV_PRIME = uint64(0xCBF29CE484222325), uint64(0x100000001B3)
_LONG = 24


@inlined
def _mixed(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> uint64(30))) * _FIRST
    word = (word ^ (word >> uint64(27))) * _SECOND
    return word ^ (word >> uint64(31))


@kernel
def mix_in(words: np.ndarray, hashes: np.ndarray) -> None:
    for r in range(len(words)):
        hashes[r] = _mixed(hashes[r] + _FNV_BASIS + words[r])


@kernel
def words_of_floats(values: np.ndarray, bits: np.ndarray, out: np.ndarray) -> None:
    """A whole number gives the word of that integer. `bits` is the same memory as `values`."""
    for r in range(len(values)):
        value = values[r]
        is_whole = value == np.floor(value) and abs(value) < 2.0**63
        out[r] = uint64(np.int64(value)) if is_whole else bits[r] if value == value else MISSING


@kernel
def words_of_strings(offsets: np.ndarray, data: np.ndarray, out: np.ndarray) -> None:
    for r in range(len(offsets) - 1):
        word, start, end = _FNV_BASIS, offsets[r], offsets[r + 1]
        while end - start >= _LONG:  # eight bytes a step, for all but the end of a long text
            word = (word ^ load_word(data, start)) * _FIRST
            word, start = word ^ (word >> uint64(32)), start + 8
        for position in range(start, end):
            word = (word ^ uint64(data[position])) * _FNV_PRIME
        out[r] = word
