"""A column's values as a reader would write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.text import large
from ..data.values import floats, holds_text, in_own_type, value_type
from ..encoding.cuts import as_shown

MISSING = "(missing)"


def as_words(column: pa.Array, declared: pa.DataType) -> pa.Array:
    """Canonical values as text, given the type that their column was fitted with."""
    if column.null_count == len(column):
        return pa.repeat(MISSING, len(column))
    if holds_text(column):
        words = column.dictionary_decode()
        if not pa.types.is_large_string(words.type):
            words = pa.array([own and own.decode(errors="backslashreplace") for own in words.to_pylist()], pa.string())
    else:
        words = _numbers_as_words(column, value_type(declared))
    return words.cast(pa.string()).fill_null(MISSING)


def without_views(column: pa.Array) -> pa.Array:
    """Polars hands text over as views, on which most of Arrow and pandas do not work."""
    return large(column) if column.type in (pa.string_view(), pa.binary_view()) else column


def cuts_as_words(cuts: np.ndarray, declared: pa.DataType) -> list[str]:
    """With as few digits as tell them apart."""
    if pa.types.is_temporal(declared := value_type(declared)):
        return as_words(pa.array(np.round(cuts, -6).astype(np.int64)), declared).to_pylist()

    def spelt(cut: float, digits: int) -> str:
        return f"{cut:,.1f}".removesuffix(".0") if 10 ** (digits - 1) <= abs(cut) < 1e12 else f"{cut:,.{digits}g}"

    spellings = ([spelt(cut, digits) for cut in as_shown(cuts).tolist()] for digits in range(4, 18))
    return next(words for words in spellings if len(set(words)) == len(cuts))


def _numbers_as_words(column: pa.Array, declared: pa.DataType) -> pa.Array:
    if pa.types.is_duration(declared):
        spans = in_own_type(column, pa.duration("us")).to_pylist()
        return pa.array([None if span is None else str(span) for span in spans], pa.string())
    if pa.types.is_temporal(declared):
        words = pc.replace_substring_regex(in_own_type(column, declared).cast(pa.string()), r"\.0+(\D|$)", r"\1")
        return pc.replace_substring_regex(words, " 00:00:00$", "")  # pandas holds dates as midnights
    if pa.types.is_boolean(declared):
        return column.cast(pa.bool_())
    if not pa.types.is_floating(column.type):
        return column
    values = floats(column)
    # Fractions get about seven digits, as in float32. Whole numbers, which may be identifiers, get all of theirs.
    is_short = (values != np.floor(values)) & (abs(values) < 1e5) & (abs(values) > 1e-30)
    column = pa.array(values, from_pandas=True)
    return pc.if_else(is_short, column.cast(pa.float32(), safe=False).cast(pa.string()), column.cast(pa.string()))
