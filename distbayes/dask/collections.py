"""Dask DataFrames and Arrays as sources of rows."""

from dataclasses import replace
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.base import tokenize

from ..core.contracts.output import ArrayOutput, Output
from ..core.contracts.source import Source
from ..core.data.frames import Table, column_names, label_name, select, types_of
from ..core.data.schema import Schema
from .datatypes import declared_type
from .graph import DaskDataset, shared
from .notices import warning_the_client
from .pairing import (
    NO_PARTITION_MERGING,
    UNCHECKED_PARTITIONS,
    fold_by_partition,
    fold_by_position,
    require_fixed_order,
)
from .provenance import scan_behind
from .results import as_partition, frame_of_blocks
from .scan import DaskScanSource


class DaskFrameSource(Source):
    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame
        self.columns, self.named = column_names(frame)
        self.all_columns = self.columns

    def name_of(self, column: Any) -> str | None:
        name = column.name if isinstance(column, dd.Series) else None
        is_own = isinstance(name, str) and name in self.all_columns and tokenize(column) == tokenize(self._frame[name])
        return name if is_own else None

    def _only(self, names: list[str]) -> dd.DataFrame:
        """Selecting before mapping is what lets Dask's reader skip the other columns."""
        return self._frame[self._originals(names)]

    def _originals(self, names: list[str]) -> list[Any]:
        """What pandas calls these columns, whose names need not be text."""
        originals = dict(zip(self.all_columns, self._frame.columns, strict=True))
        return [originals[name] for name in dict.fromkeys(names)]

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> DaskDataset:
        frame = self._only(features + [name for name in (label, weight) if isinstance(name, str)])
        dtypes = dict(zip(self.all_columns, self._frame.dtypes, strict=True))
        schema = Schema(
            pa.schema([(name, declared_type(dtypes[name], name)) for name in features]),
            _label_field(label, dtypes[label] if isinstance(label, str) else None),
            self.named,
        )
        if isinstance(label, str | None) and isinstance(weight, str | None) and (scan := scan_behind(frame)):
            return replace(DaskScanSource(scan).labelled(features, label, weight, None), schema=schema)
        if not all(isinstance(given, str | dd.Series | None) for given in (label, weight)):
            require_fixed_order(frame, "X")
            with dask.config.set(NO_PARTITION_MERGING):
                return DaskDataset(schema, fold_by_position(frame.to_delayed(), None, features, label, weight))
        return DaskDataset(schema, fold_by_partition(frame, features, label, weight))

    def map(self, output: Output, features: list[str], keep: list[str]) -> Any:
        frame, kept = self._only(features + keep), self._originals(keep)
        empty = dd.utils.make_meta(frame)
        meta = as_partition(output.to_pandas(pa.table({})), empty[kept])
        return frame.map_partitions(
            warning_the_client(_score_frame), features, kept, shared(output), meta=meta, **UNCHECKED_PARTITIONS
        )


class DaskArraySource(Source):
    def __init__(self, array: da.Array) -> None:
        self._array = array if array.numblocks[1] == 1 else array.rechunk({1: -1})
        self.columns, self.named = column_names(array)
        self.all_columns = self.columns

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> DaskDataset:
        types = types_of(select(np.empty((0, len(features)), self._array.dtype), features))
        schema = Schema(types, _label_field(label, None), named=False)
        require_fixed_order(self._array, "X")
        lengths = None if np.isnan(self._array.shape[0]) else self._array.chunks[0]
        parts = list(self._array.to_delayed().ravel())
        return DaskDataset(schema, fold_by_position(parts, lengths, features, label, weight))

    def map(self, output: Output, features: list[str], keep: list[str]) -> Any:
        if not isinstance(output, ArrayOutput):
            tables = [dask.delayed(_as_table)(block) for block in self._array.to_delayed().ravel()]
            return frame_of_blocks(output, tables, self._array.chunks[0])
        meta = output.allocate(0)
        axes = {"drop_axis": 1} if meta.ndim == 1 else {"chunks": (self._array.chunks[0], meta.shape[1:])}
        return self._array.map_blocks(
            warning_the_client(_score_block), shared(output), dtype=meta.dtype, meta=meta, **axes
        )


def _label_field(label: Any, dtype: Any) -> pa.Field:
    """Labels held in memory declare no type, and show it in the first batch."""
    dtype = label.dtype if dask.is_dask_collection(label) else dtype
    return pa.field(label_name(label), pa.null() if dtype is None else declared_type(dtype, "y"))


def _score_frame(part: pd.DataFrame, features: list[str], kept: list[Any], output: Output) -> Any:
    return as_partition(output.to_pandas(select(part, features)), part[kept])


def _score_block(block: np.ndarray, output: ArrayOutput) -> np.ndarray:
    return output.to_numpy(_as_table(block))


def _as_table(block: np.ndarray) -> Table:
    return select(block, column_names(block)[0])
