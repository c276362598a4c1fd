"""Identity by value: whatever its width or encoding, a column becomes numbers or text.

A canonical column is an Arrow array of bool, int64, uint64, float64 or microseconds, a dictionary of text, or nulls.
It may also hold large lists of one of those, or the vectors of `vectors.py`.
A vocabulary is a sorted NumPy array of its distinct values, with times held as integers and text as objects.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .nulls import is_null
from .text import LONG_TEXT, TEXT, as_dictionary, is_text
from .vectors import is_list, is_vectors

NO_VALUES = np.empty(0, np.int64)
_WIDENING = (pa.null(), pa.bool_(), pa.int64(), pa.uint64(), pa.float64())
_TIME_KINDS = {
    **{type_.id: "dates or time stamps" for type_ in (pa.date32(), pa.date64(), pa.timestamp("us"))},
    **{type_.id: "times of day" for type_ in (pa.time32("s"), pa.time64("us"))},
    pa.duration("us").id: "durations",
}


class ColumnError(ValueError):
    """A fault in some column's values. `naming` adds which column."""


@contextmanager
def naming(column: str) -> Iterator[None]:
    try:
        yield
    except (ColumnError, pa.ArrowInvalid) as error:
        raise ValueError(f"Column {column!r}: {error}") from None


def mixed_kinds() -> ColumnError:
    return ColumnError("it holds text in some rows and numbers in others. Cast it to one type.")


def value_type(type_: pa.DataType) -> pa.DataType:
    """The type of the values, under any dictionary, run-length or extension wrapping."""
    if pa.types.is_dictionary(type_) or pa.types.is_run_end_encoded(type_):
        return value_type(type_.value_type)
    return value_type(type_.storage_type) if isinstance(type_, pa.BaseExtensionType) else type_


def wider_type(left: pa.DataType, right: pa.DataType) -> pa.DataType:
    """Which type batches that disagree settle on. Integers become floats in those that have nulls."""

    def preference(type_: pa.DataType) -> tuple[bool, bool, int, str]:
        bits = type_.bit_width if pa.types.is_primitive(type_) and type_ != pa.null() else 0
        return type_ == pa.null(), pa.types.is_floating(type_), -bits, str(type_)

    return min(left, right, key=preference)


def time_kind(type_: pa.DataType) -> str | None:
    """Which sort of time a type holds, in words, or None if it holds none. All sorts are counted in microseconds."""
    return _TIME_KINDS.get(type_.id)


def canonical(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if column.null_count == len(column):
        return pa.nulls(len(column))
    if isinstance(column, pa.ChunkedArray):
        chunks = [chunk for chunk in column.chunks if len(chunk)]
        if len(chunks) == 1:
            return canonical(chunks[0])
        if column.type in _WIDENING or (column.type == TEXT and all(map(_is_plain_dictionary, chunks))):
            return canonical(pa.concat_arrays(chunks))  # once, which matters where files are small
        if column.type in (pa.string(), pa.large_string(), TEXT) and column.nbytes > LONG_TEXT * len(column):
            # Joining dictionaries would hash every value.
            return canonical(pa.concat_arrays([chunk.cast(pa.large_string()) for chunk in chunks]))
        return concatenate([canonical(chunk) for chunk in chunks])
    type_ = column.type
    if type_ in _WIDENING:
        return column
    if isinstance(column, pa.ExtensionArray):
        return canonical(column.storage)
    if pa.types.is_run_end_encoded(type_):
        return canonical(pc.run_end_decode(column))
    if is_text(value_type(type_)):
        return as_dictionary(column)
    if pa.types.is_dictionary(type_):
        return canonical(column.dictionary).take(column.indices)
    if pa.types.is_temporal(type_):
        return _microseconds(column)
    if pa.types.is_decimal(type_):
        return _from_decimal(column)
    if not is_readable(type_):
        raise ColumnError(f"it is nested ({type_}). Flatten it or leave it out.")
    if is_list(type_):
        return _lists_of(pc.list_value_length(column), canonical(column.flatten()))
    if is_vectors(type_):
        return column
    return column.cast(pa.float64() if pa.types.is_floating(type_) else pa.int64())


def is_readable(type_: pa.DataType) -> bool:
    """Whether a type is flat, a list of flat values, or a vector."""
    if is_list(type_ := value_type(type_)):
        return not pa.types.is_nested(value_type(type_.value_type))
    return is_vectors(type_) or not pa.types.is_nested(type_)


def _lists_of(lengths: pa.Array, items: pa.Array) -> pa.Array:
    """A null length makes a null list."""
    bounds = np.concatenate(([0], np.cumsum(lengths.fill_null(0).to_numpy(), dtype=np.int64)))
    return pa.LargeListArray.from_arrays(bounds, items, mask=lengths.is_null() if lengths.null_count else None)


def _concatenate_lists(chunks: list[pa.Array]) -> pa.Array:
    if not all(holds_lists(chunk) or chunk.type == pa.null() for chunk in chunks):
        raise ColumnError("it holds lists in some rows and single values in others. Make them all lists.")
    lists = [chunk if holds_lists(chunk) else pa.nulls(len(chunk), pa.large_list(pa.null())) for chunk in chunks]
    lengths = pa.concat_arrays([pc.list_value_length(chunk) for chunk in lists])
    return _lists_of(lengths, concatenate([chunk.flatten() for chunk in lists]))


def _is_plain_dictionary(column: pa.DictionaryArray) -> bool:
    """Arrow cannot join dictionaries that hold nulls, and large ones might pass its 32-bit offsets."""
    values = column.dictionary
    return not values.null_count and values.get_total_buffer_size() < 1 << 14


def concatenate(chunks: list[pa.Array]) -> pa.Array:
    if any(map(holds_lists, chunks)):
        return _concatenate_lists(chunks)
    types = {chunk.type for chunk in chunks}
    type_ = max(types, key=lambda type_: _WIDENING.index(type_) if type_ in _WIDENING else len(_WIDENING))
    if {pa.int64(), pa.uint64()} <= types:
        is_signed = any(chunk.type == pa.int64() and (pc.min(chunk).as_py() or 0) < 0 for chunk in chunks)
        type_ = pa.float64() if is_signed else type_  # as NumPy has it
    return pa.concat_arrays([chunk if chunk.type == type_ else chunk.cast(type_, safe=False) for chunk in chunks])


def _in_microseconds(type_: pa.DataType) -> pa.DataType:
    if pa.types.is_time(type_):
        return pa.time64("us")
    return pa.duration("us") if pa.types.is_duration(type_) else pa.timestamp("us", getattr(type_, "tz", None))


def in_own_type(values: pa.Array, type_: pa.DataType) -> pa.Array:
    """Canonical numbers, back in the type that they were declared to have."""
    if pa.types.is_temporal(type_):
        values = values.cast(pa.int64(), safe=False).view(_in_microseconds(type_))
    return (values.cast(pa.string()) if pa.types.is_decimal(type_) else values).cast(type_, safe=False)


def shown(cell: pa.Array, type_: pa.DataType) -> object:
    """The first value of a canonical column that was declared as `type_`, for a message."""
    return str(in_own_type(cell, type_)[0]) if pa.types.is_temporal(type_) and cell[0].is_valid else cell[0].as_py()


def _microseconds(column: pa.Array) -> pa.Array:
    options = pc.CastOptions(_in_microseconds(column.type), allow_time_truncate=True)
    times = pc.cast(column, options=options)
    return times.view(pa.timestamp("us", "UTC")) if getattr(times.type, "tz", None) else times


def _from_decimal(column: pa.Array) -> pa.Array:
    if column.type.scale == 0:
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    # Arrow's direct cast is not correctly rounded, so 0.30 would differ from 0.3.
    encoded = column.cast(pa.decimal256(76, column.type.scale)).dictionary_encode()
    return encoded.dictionary.cast(pa.string()).cast(pa.float64()).take(encoded.indices)


def holds_text(column: pa.Array) -> bool:
    return isinstance(column, pa.DictionaryArray)


def holds_lists(column: pa.Array) -> bool:
    return isinstance(column, pa.LargeListArray)


def dtype_of(column: pa.Array) -> np.dtype:
    """The type of the column's vocabulary, unless that is of whole floats."""
    if holds_text(column) or holds_lists(column):
        return np.dtype(object)
    return np.dtype(np.int64 if time_kind(column.type) else column.type.to_pandas_dtype())


def numbers(column: pa.Array) -> np.ndarray:
    """A view of a numeric column, with arbitrary values where it is null."""
    if column.type == pa.bool_():
        return column.fill_null(False).cast(pa.int64()).to_numpy()
    dtype = dtype_of(column)
    return np.frombuffer(column.buffers()[1], dtype, len(column), column.offset * dtype.itemsize)


def floats(column: pa.Array) -> np.ndarray:
    """A numeric column as float64, with NaN where it is null."""
    column = column.view(pa.int64()) if time_kind(column.type) else column
    column = column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
    return column.to_numpy(zero_copy_only=False)


def is_missing(column: pa.Array) -> np.ndarray | None:
    """Which rows are null or NaN, or None if none is."""
    missing = is_null(column) if column.null_count else None
    if column.type == pa.float64() and (nan := np.isnan(numbers(column))).any():
        return nan if missing is None else nan | missing
    return missing


def all_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool(((values == np.floor(values)) & np.isfinite(values)).all())


def simplest(values: np.ndarray) -> np.ndarray:
    """Whole floats as integers, so that a vocabulary does not depend on how its values arrived."""
    if values.dtype.kind != "f":
        return values
    return values.astype(np.int64) if all_whole(values) and (abs(values) < 2.0**63).all() else values + 0.0


def widened_from_float32(values: np.ndarray) -> np.ndarray:
    """Each fraction that a float32 holds exactly, as the short decimal that it stands for: 0.1, not 0.10000000149.

    Other fractions need all their digits, and whole numbers stay exact since identifiers often arrive as floats.
    """
    if values.dtype.kind != "f":
        return values
    with np.errstate(over="ignore"):
        narrow = values.astype(np.float32)
    chosen, values = (narrow == values) & (narrow != np.floor(narrow)), values.copy()
    encoded = pa.array(narrow[chosen]).dictionary_encode()
    values[chosen] = encoded.dictionary.cast(pa.string()).cast(pa.float64()).take(encoded.indices).to_numpy()
    return values


def vocabulary(column: pa.Array) -> np.ndarray:
    if column.null_count == len(column):
        return NO_VALUES
    if pa.types.is_nested(column.type):
        raise ColumnError(f"it is nested ({column.type}), where single values are expected.")
    if holds_text(column):
        used = column.dictionary.take(column.indices.unique().drop_null())
        return np.unique(used.to_numpy(zero_copy_only=False))
    missing = is_missing(column)
    distinct = _distinct(numbers(column) if missing is None else numbers(column)[~missing])
    if not all_whole(distinct):
        distinct = _distinct(widened_from_float32(distinct))
    return simplest(distinct.astype(dtype_of(column), copy=False))


def _distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique`, which hashes and is slower."""
    values = np.sort(values)
    return values[np.concatenate(([True], values[1:] != values[:-1]))[: len(values)]]


def common_dtype(left: np.ndarray, right: np.ndarray) -> np.dtype:
    """As NumPy's, except that signed and unsigned integers stay integers where their values allow."""
    if {left.dtype.kind, right.dtype.kind} == {"i", "u"}:
        signed, unsigned = (left, right) if left.dtype.kind == "i" else (right, left)
        if unsigned.max() < 2**63 or signed.min() >= 0:
            return np.dtype(np.int64 if unsigned.max() < 2**63 else np.uint64)
    return np.result_type(left, right)


def union(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if not len(left) or not len(right):
        return left if len(left) else right
    try:
        return np.unique(np.concatenate((left, right), dtype=common_dtype(left, right), casting="unsafe"))
    except TypeError:
        raise mixed_kinds() from None
