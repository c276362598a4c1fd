"""The tokens of a column: the words of text, or the items of lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.text import dictionary_indices
from ..data.values import ColumnError, all_whole, holds_lists, holds_text, is_missing, numbers
from ..data.vectors import is_list
from ..kernels.jit import read_only
from .characters import characters_for
from .word_kernels import pair_keys, split_words, token_keys

WORDS, PAIRS = 1, 2  # how many tokens in a row are counted as one

_CHUNK_BYTES = 1 << 19  # of text at a time, so that its tokens stay in cache


@dataclass(frozen=True)
class Tokens:
    """The tokens of some consecutive rows, in order."""

    rows: slice
    bounds: np.ndarray  # the first token of each row, and the end of the last
    keys: np.ndarray
    spellings: pa.Array  # bytes, or a dictionary of them
    grams: tuple[int, ...]  # words have an order and so make pairs, which the items of a basket do not

    def keys_of(self, gram: int) -> np.ndarray:
        """One key for each token: its own, or that of the pair that it ends."""
        if gram == WORDS:
            return self.keys
        pair_keys(self.keys, self.bounds, pairs := np.empty_like(self.keys))
        return pairs

    def spelt(self, positions: np.ndarray) -> pa.Array:
        return self.spellings.take(positions).cast(pa.large_binary())


def tokens_of(column: pa.Array, declared: pa.DataType | None = None) -> Iterator[Tokens]:
    """The tokens of a canonical column, a chunk of rows at a time. A missing value has none.

    `declared` is the feature's type in the model. The words of a list that was turned into a string are not its items.
    """
    if holds_lists(column):
        yield _items(column)
    elif holds_text(column):
        if declared is not None and is_list(declared) and column.null_count < len(column):
            raise ColumnError(
                "it was fitted on lists, but holds strings here. Pass lists. "
                "Dask turns them into strings unless its option dataframe.convert-string is off."
            )
        yield from _words(column)
    elif len(column) and ((missing := is_missing(column)) is None or not missing.all()):
        raise ColumnError(f"it is a text feature, but holds {column.type} values here. Cast it to strings.")


def buffers_of(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes and the offsets of large strings."""
    _, offsets, data = strings.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(strings) + 1, strings.offset * 8)
    return read_only(np.frombuffer(data or b"", np.uint8)), read_only(offsets)


def string_keys(strings: pa.Array) -> np.ndarray:
    """The key of each string, taken whole as one token."""
    data, offsets = buffers_of(strings)
    token_keys(data, offsets, keys := np.empty(len(strings), np.int64))
    return keys


def _words(column: pa.DictionaryArray) -> Iterator[Tokens]:
    data, offsets = buffers_of(column.dictionary)
    indices = dictionary_indices(column)
    starts, ends = offsets[indices], offsets.take(indices + 1, mode="clip")  # which leaves a null empty
    is_present = starts < ends
    characters = characters_for(
        data[starts.min(initial=len(data), where=is_present) : ends.max(initial=0, where=is_present)]
    )
    sizes = np.concatenate(([0], np.cumsum(ends - starts + 1)))
    cuts = np.searchsorted(sizes, np.arange(_CHUNK_BYTES, sizes[-1], _CHUNK_BYTES)).tolist()
    for first, last in pairwise(sorted({0, *cuts, len(column)})):
        size, rows = int(sizes[last] - sizes[first]), slice(first, last)
        words = np.empty(size * 3 // 2 + 8, np.uint8)  # a few letters take three bytes in lower case, and two in upper
        word_offsets, bounds = np.empty(size // 2 + 2, np.int64), np.empty(last - first + 1, np.int64)
        split_words(data, starts[rows], ends[rows], characters, words, word_offsets, bounds)
        buffers = [None, pa.py_buffer(word_offsets), pa.py_buffer(words)]
        spellings = pa.Array.from_buffers(pa.large_binary(), int(bounds[-1]), buffers)
        yield Tokens(rows, bounds, string_keys(spellings), spellings, grams=(WORDS, PAIRS))


def _items(column: pa.LargeListArray) -> Tokens:
    items = column.flatten()
    bounds = np.concatenate(([0], np.cumsum(pc.list_value_length(column).fill_null(0).to_numpy())))
    if (missing := is_missing(items)) is not None:
        items, bounds = items.filter(~missing), np.concatenate(([0], np.cumsum(~missing)))[bounds]
    if not holds_text(items):
        items = _as_text(items)
    spellings = pa.DictionaryArray.from_arrays(items.indices, items.dictionary.view(pa.large_binary()), safe=False)
    keys = string_keys(items.dictionary)[items.indices.to_numpy()]
    return Tokens(slice(0, len(column)), bounds, keys, spellings, grams=(WORDS,))


def _as_text(items: pa.Array) -> pa.DictionaryArray:
    """Numbers are spelt out, so that an item is the same token whatever its type."""
    if items.type == pa.float64() and not all_whole(numbers(items)):
        raise ColumnError(
            "its lists hold fractions, and a list is taken as a bag of tokens. "
            "Give each measurement a column of its own, or leave it out."
        )
    encoded = (items if items.type == pa.uint64() else items.cast(pa.int64())).dictionary_encode()
    return pa.DictionaryArray.from_arrays(encoded.indices, encoded.dictionary.cast(pa.large_string()), safe=False)
