"""Hashes that depend on values alone: not on their type's width, the engine, the process or the release."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..kernels.fingerprints import MISSING, mix_in, words_of_floats, words_of_strings
from ..kernels.jit import read_only
from .nulls import is_null
from .text import dictionary_indices, large
from .values import canonical, holds_lists, holds_text, numbers


def fingerprints(columns: Sequence[pa.Array]) -> np.ndarray:
    """A 64-bit hash of each row of some canonical columns. Null and NaN are one value."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mix_in(read_only(_words(column)), hashes)
    return hashes


def _words(column: pa.Array) -> np.ndarray:
    if column.null_count == len(column):
        return np.full(len(column), MISSING)
    if pa.types.is_struct(column.type):  # vectors
        return fingerprints([*map(canonical, column.flatten())])
    if holds_lists(column):
        return _words_of_lists(column)
    if holds_text(column):
        values = large(column.dictionary)
        _, offsets, data = values.buffers()
        offsets = np.frombuffer(offsets, np.int64, len(values) + 1, 8 * values.offset)
        words = np.full(len(values) + 1, MISSING)
        words_of_strings(read_only(offsets), read_only(np.frombuffer(data or b"", np.uint8)), words)
        return words.take(dictionary_indices(column))
    values = read_only(numbers(column))
    words = values.view(np.uint64)
    if values.dtype.kind == "f":
        bits, words = words, np.empty(len(values), np.uint64)
        words_of_floats(values, bits, words)
    return np.where(is_null(column), MISSING, words) if column.null_count else words


def _words_of_lists(column: pa.Array) -> np.ndarray:
    """The sum of the hashes of the items, since a list is a bag. An empty one is missing."""
    ends = np.cumsum(pc.list_value_length(column).fill_null(0).to_numpy())
    so_far = np.concatenate((np.zeros(1, np.uint64), np.cumsum(fingerprints([column.flatten()]))))
    return np.diff(so_far[ends], prepend=np.uint64(0)) + MISSING
