"""Text columns as dictionaries, so that later steps look at each distinct value once."""

import numpy as np
import pyarrow as pa

from ..kernels.strings import SEEN, number_strings
from .nulls import filled, is_null

TEXT = pa.dictionary(pa.int32(), pa.string())  # as parquet is read, which is several times faster than plain text
BYTES = pa.dictionary(pa.int32(), pa.binary())
LONG_TEXT = 32  # bytes a value, from which strings are seldom categories
_FEW_VALUES, _MANY_VALUES = 1 << 12, 1 << 16  # the smallest hash table that holds them is the quickest
_FEWEST_SLOTS = 1 << 15  # so that a few values hardly ever collide
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
_OFFSETS = {pa.string(): np.int32, pa.binary(): np.int32, pa.large_string(): np.int64, pa.large_binary(): np.int64}


def is_text(type_: pa.DataType) -> bool:
    return type_ in _STRINGS or type_ in _BYTES or pa.types.is_fixed_size_binary(type_)


def as_dictionary(column: pa.Array) -> pa.DictionaryArray:
    """A dictionary with int32 indices, no null among its values, and no more values than rows.

    A value may be listed more than once.
    """
    if not isinstance(column, pa.DictionaryArray):
        return _encode(column if column.type in _OFFSETS else large(column))
    values = large(column.dictionary)
    if values.null_count or len(values) > len(column):
        return _encode(values.take(column.indices))
    indices = column.indices
    if indices.type != pa.int32():
        indices = indices.cast(pa.int32())
    return pa.DictionaryArray.from_arrays(indices, values, safe=False)


def large(values: pa.Array) -> pa.Array:
    type_ = pa.large_string() if values.type in _STRINGS else pa.large_binary()
    return values if values.type == type_ else values.cast(type_)


def _encode(column: pa.Array) -> pa.DictionaryArray:
    _, offsets, data = column.buffers()
    offsets = np.frombuffer(offsets, _OFFSETS[column.type], column.offset + len(column) + 1)[column.offset :]
    characters, indices = np.frombuffer(data or b"", np.uint8), np.empty(len(column), np.int32)
    is_short = offsets[-1] - offsets[0] <= LONG_TEXT * len(column)
    for capacity in (_FEW_VALUES, _MANY_VALUES) if is_short else (_FEW_VALUES,):
        slots, seen = np.empty(max(_FEWEST_SLOTS, 2 * capacity), np.uint32), np.empty(capacity + 1, SEEN)
        if (size := number_strings(offsets, characters, slots, seen, indices)) >= 0:
            break
    # A null is numbered by whatever bytes lie under it, so the values are taken without validity.
    raw = pa.Array.from_buffers(column.type, len(column), [None, *column.buffers()[1:]], offset=column.offset)
    nulls = is_null(column) if column.null_count else None
    if size < 0:  # so varied that finding the repeats would cost more than it saves
        values, indices = large(raw), np.arange(len(column), dtype=np.int32)
    else:
        values = large(raw.take(seen["row"][:size]))
    return pa.DictionaryArray.from_arrays(pa.array(indices, mask=nulls), values, safe=False)


def dictionary_indices(column: pa.DictionaryArray) -> np.ndarray:
    """The indices, with one past the last value standing for null."""
    return filled(column.indices, len(column.dictionary))


def printable(value: object) -> str:
    """A name or value as text, with any control characters spelt out so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(value))
