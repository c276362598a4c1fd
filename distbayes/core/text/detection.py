"""Telling free text from categories."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa

from ..data.text import dictionary_indices
from ..kernels.jit import read_only
from .characters import characters_for
from .table_kernels import mark
from .tokens import buffers_of, string_keys
from .word_kernels import count_prose_words

MANY_VALUES = 4096  # more than any model keeps as categories
SEVERAL_WORDS = 3

_HASH = (1 << 56) - 1  # the part of a key that says nothing of its length


@dataclass(frozen=True)
class TextEvidence:
    """What a column of strings has shown, whatever the order of its rows. Empty strings count as missing."""

    n_rows: int = 0
    hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # the lowest of its values', sorted
    n_words: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # of each of those values

    @property
    def is_text(self) -> bool:
        """Whether the values are of several words, and either mostly distinct or too many to be categories."""
        is_varied = len(self.hashes) > min(self.n_rows / 2, MANY_VALUES)
        return is_varied and self.n_words.mean() >= SEVERAL_WORDS

    def including(self, column: pa.DictionaryArray) -> Self:
        """The evidence with one more batch. Only new values are split into words, so categories cost little."""
        data, offsets = buffers_of(column.dictionary)
        hashes, is_blank = string_keys(column.dictionary) & _HASH, offsets[1:] == offsets[:-1]
        is_new, n_rows = ~is_blank, len(column) - column.null_count
        if len(self.hashes) > MANY_VALUES:
            is_new &= hashes < self.hashes[-1]
        if len(self.hashes):
            is_new[is_new] = self.hashes.take(self.hashes.searchsorted(hashes[is_new]), mode="clip") != hashes[is_new]
        if not (is_new | is_blank).any():
            return type(self)(self.n_rows + n_rows, self.hashes, self.n_words)
        indices, is_used = read_only(dictionary_indices(column)), np.zeros(len(hashes) + 1, bool)
        mark(indices, is_used)
        n_rows -= np.count_nonzero(np.append(is_blank, False)[indices]) if is_blank.any() else 0
        new = np.flatnonzero(is_new & is_used[:-1])
        new = new[_lowest(hashes[new])]
        n_words, characters = np.empty(len(new), np.int64), characters_for(data[offsets[0] : offsets[-1]])
        count_prose_words(data, offsets[new], offsets[new + 1], characters, n_words)
        return self.union(type(self)(n_rows, hashes[new], n_words))

    def union(self, other: Self) -> Self:
        hashes, n_words = np.concatenate((self.hashes, other.hashes)), np.concatenate((self.n_words, other.n_words))
        kept = _lowest(hashes)
        return type(self)(self.n_rows + other.n_rows, hashes[kept], n_words[kept])


def _lowest(hashes: np.ndarray) -> np.ndarray:
    """Where the lowest distinct hashes are, in their order."""
    order = np.argsort(hashes)
    return order[np.diff(hashes[order], prepend=-1) > 0][: MANY_VALUES + 1]
