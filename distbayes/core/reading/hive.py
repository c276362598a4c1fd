"""Columns that are spelt in a file's path, as in `year=2024/month=1/`."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from ..data.values import value_type
from .filters import Filters

Keys = dict[str, str | None]

_NULL = "__HIVE_DEFAULT_PARTITION__"


def keys_of(folder: str) -> Keys:
    pairs = (part.split("=", 1) for part in folder.split("/") if "=" in part[1:])
    return {unquote(name): None if value in (_NULL, "") else unquote(value) for name, value in pairs}


def key_type(values: Iterable[str | None], *preferred: pa.DataType | None) -> pa.DataType:
    """The first type that all the values parse as: a preferred one, then Spark's integer, date or text."""
    texts = pa.array([value for value in set(values) if value is not None], pa.string())
    if not len(texts):
        return pa.null()
    hexadecimal = any("x" in text.lower() for text in texts.to_pylist())  # which Arrow would parse
    candidates = [*preferred] if hexadecimal else [*preferred, pa.int64(), pa.date32()]
    for type_ in (value_type(type_) for type_ in candidates if type_ not in (None, pa.null())):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            texts.cast(type_)
            return type_
    return pa.string()


def key_column(value: str | None, type_: pa.DataType, n_rows: int) -> pa.Array:
    if value is None:
        return pa.nulls(n_rows, type_)
    if pa.types.is_dictionary(type_):
        dictionary = pa.array([value], type_.value_type)
        return pa.DictionaryArray.from_arrays(np.zeros(n_rows, np.int32), dictionary, safe=False)
    return pa.repeat(pa.scalar(value).cast(type_), n_rows)


def values_by_name(all_keys: Iterable[Keys]) -> dict[str, set[str | None]]:
    values = defaultdict(set)
    for keys in all_keys:
        for name, value in keys.items():
            values[name].add(value)
    return dict(values)


def may_pass(all_keys: list[Keys], filters: Filters) -> np.ndarray:
    """For each file's keys, whether its rows could pass the filters."""
    filters = filters.only(lambda name, _: all(name in keys for keys in all_keys))
    texts = {name: [keys[name] for keys in all_keys] for name in filters.columns}
    columns = {name: pa.array(values).cast(key_type(values)) for name, values in texts.items()}
    return filters.mask(pa.table(columns)) if columns else np.ones(len(all_keys), bool)
