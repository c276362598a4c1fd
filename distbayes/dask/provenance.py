"""Recognising a DataFrame that is just columns of parquet files. Those are read twice as fast without pandas.

Only a frame that is shown to hold the same rows as the files counts as one.
"""

from contextlib import suppress
from glob import has_magic
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask.base import tokenize

from ..core.data.values import value_type
from ..core.reading.formats import open_parquet
from ..core.reading.scan import Scan
from ..core.reading.unify import read_type
from .datatypes import declared_type

_EXTENSIONS = (".parq", ".parquet", ".pq")
_OPTIONS = ("columns", "storage_options", "calculate_divisions", "split_row_groups", "blocksize", "aggregate_files")


def scan_behind(frame: dd.DataFrame) -> Scan | None:
    """A scan of the frame's rows, or None if Dask has to read them.

    Dask has no public way to tell a frame's path, so that is taken from its expression, and treated as a guess: a
    fresh read of the path must give the same token. Should Dask's internals change, only the shortcut is lost.
    """
    with suppress(Exception):  # Dask may also read what a scan refuses, or what has moved
        simplified = frame.simplify()
        (read,) = (step for step in simplified.expr.walk() if type(step).__name__ != "Projection")
        if read.operand("filesystem") != "fsspec" or read.kwargs.keys() - {"dtype_backend"}:
            return None  # with a file system or an opener of the user's, the path could mean some other storage
        again = dd.read_parquet(read.path, **{name: read.operand(name) for name in _OPTIONS}, **read.kwargs)
        if tokenize(again[list(frame.columns)].simplify()) == tokenize(simplified):  # of every option and file
            scan = open_parquet(read.path, list(frame.columns), storage_options=read.storage_options)
            if _has_same_files(frame, scan) and _has_same_values(frame, scan):
                return scan
    return None


def _has_same_files(frame: dd.DataFrame, scan: Scan) -> bool:
    """Dask takes any file with one of its extensions, even a hidden one. With no more rows, it took no such other."""
    taken = all(url.endswith(_EXTENSIONS) and not has_magic(url) for url in scan.urls)
    return taken and scan.n_rows == len(frame)


def _has_same_values(frame: dd.DataFrame, scan: Scan) -> bool:
    """Dask widens no column over the files, prefers a stored column to a hive key, and types keys in its own way."""

    def agrees(name: str, dtype: Any, type_: pa.DataType) -> bool:
        is_categorical = isinstance(dtype, pd.CategoricalDtype)
        if name in scan.schema.key_values:
            keys = pa.array(scan.schema.key_values[name]).cast(value_type(type_)).to_pylist()
            return is_categorical and set(dtype.categories) == set(keys)
        if is_categorical:
            return bool(pa.types.is_dictionary(type_))
        declared = read_type(declared_type(dtype, name))
        return declared in (type_, value_type(type_))  # Dask reads a category of numbers as plain numbers

    stored, *others = scan.schema.file_schemas
    if others or scan.schema.key_values.keys() & set(stored.names):
        return False
    return all(map(agrees, scan.columns, frame.dtypes, scan.reader(scan.columns).schema.types))
