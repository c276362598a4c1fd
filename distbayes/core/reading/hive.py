"""Columns that are spelt in a file's path, as in `year=2024/month=1/`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from ..data.text import BYTES, TEXT, is_text
from ..data.values import value_type
from .files import Keys
from .filters import Filters
from .spellings import from_text

_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")  # the second is DuckDB's
_TIMES = (pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.timestamp("ns"))
_INFERRED = (pa.int64(), pa.float64(), pa.bool_(), *_TIMES)


def keys_of(folder: str) -> Keys:
    pairs = (part.split("=", 1) for part in folder.split("/") if "=" in part[1:])
    return {unquote(name): None if value in _NULLS else unquote(value) for name, value in pairs}


def values_by_name(all_keys: Iterable[Keys]) -> dict[str, set[str | None]]:
    values = defaultdict(set)
    for keys in all_keys:
        for name, value in keys.items():
            values[name].add(value)
    return dict(values)


def key_type(values: Iterable[str | None], stated: pa.DataType | None = None) -> pa.DataType:
    """The type of a key: the `stated` one if all its values parse as that, else the first that they do, else text."""
    texts = pa.array([value for value in values if value is not None], pa.string())
    if stated is not None and value_type(stated) != pa.null():
        if is_text(value_type(stated)):
            return BYTES if stated == BYTES else TEXT
        with suppress(pa.ArrowException):
            from_text(texts, value_type(stated))
            return stated
    if not len(texts):
        return pa.null()
    # Arrow would parse hexadecimal, and round an integer of more than 64 bits.
    if not any("x" in text.lower() or (text.isdecimal() and int(text) >= 2**63) for text in texts.to_pylist()):
        for type_ in _INFERRED:
            with suppress(pa.ArrowInvalid):
                texts.cast(type_)
                return type_
    return TEXT


def key_column(value: str | None, type_: pa.DataType, n_rows: int) -> pa.Array:
    if value is None:
        return pa.nulls(n_rows, type_)
    parsed = from_text(pa.array([value]), value_type(type_))
    if pa.types.is_dictionary(type_):
        return pa.DictionaryArray.from_arrays(np.zeros(n_rows, type_.index_type.to_pandas_dtype()), parsed, safe=False)
    return pa.repeat(parsed[0], n_rows)


def may_pass(all_keys: list[Keys], types: Mapping[str, pa.DataType], filters: Filters) -> np.ndarray:
    """For each file's keys, whether its rows could pass the filters."""
    filters = filters.on([name for name in filters.columns if all(name in keys for keys in all_keys)])
    columns = {
        name: from_text(pa.array([keys[name] for keys in all_keys], pa.string()), value_type(types[name]))
        for name in filters.columns
    }
    return filters.mask(pa.table(columns)) if columns else np.ones(len(all_keys), bool)
