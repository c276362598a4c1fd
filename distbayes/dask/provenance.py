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

from ..core.data.text import TEXT
from ..core.reading.parquet.scan import ParquetScan
from ..core.reading.unify import read_type
from .datatypes import declared_type

_EXTENSIONS = (".parq", ".parquet", ".pq")
_OPTIONS = ("columns", "storage_options", "calculate_divisions", "split_row_groups", "blocksize", "aggregate_files")


def scan_behind(frame: dd.DataFrame) -> ParquetScan | None:
    simplified = frame.simplify()
    reads = [step for step in simplified.expr.walk() if type(step).__name__ != "Projection"]
    if len(reads) != 1 or not _is_plain_read(read := reads[0]):
        return None
    with suppress(OSError, ValueError, KeyError):  # Dask may still read what a scan refuses, or what has moved
        again = dd.read_parquet(read.path, **{name: read.operand(name) for name in _OPTIONS}, **read.kwargs)
        # A token covers every option and the state of every file.
        if tokenize(again[list(frame.columns)].simplify()) == tokenize(simplified):
            scan = ParquetScan(read.path, list(frame.columns), storage_options=read.storage_options)
            if scan.is_literal and _has_same_files(frame, scan) and _has_same_values(frame, scan):
                return scan
    return None


def _is_plain_read(step: Any) -> bool:
    """With a file system or an opener of the user's, the path alone could mean some other storage."""
    is_read = type(step).__name__ == "ReadParquetFSSpec"
    return is_read and step.operand("filesystem") == "fsspec" and step.kwargs.keys() <= {"dtype_backend"}


def _has_same_files(frame: dd.DataFrame, scan: ParquetScan) -> bool:
    """Dask takes any file with one of its extensions, even a hidden one. With no more rows, it took no such other."""
    taken = all(url.endswith(_EXTENSIONS) and not has_magic(url) for url in scan.urls)
    return taken and scan.n_rows == len(frame)


def _has_same_values(frame: dd.DataFrame, scan: ParquetScan) -> bool:
    def agrees(name: str, dtype: Any, type_: pa.DataType) -> bool:
        is_categorical = isinstance(dtype, pd.CategoricalDtype)
        if (keys := scan.key_values(name)) is not None:
            return is_categorical and set(dtype.categories) == keys
        return type_ == (TEXT if is_categorical else read_type(declared_type(dtype, name)))

    return all(map(agrees, scan.columns, frame.dtypes, scan.reader(scan.columns).schema.types))
