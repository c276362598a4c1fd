"""Dask DataFrames and Arrays."""

from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed

from ..core.aggregate import Aggregate, Scorer, State, allocate, fold_all, score_all
from ..core.data.batch import batches
from ..core.data.frames import column_names, label_name, select, select_labelled, to_column, types_of
from ..core.data.schema import Schema
from .graph import DaskDataset, shared
from .results import as_partition

_MISALIGNED = "X and {} are partitioned or indexed differently. Put them in one DataFrame and pass the column's name."
_AS_THEY_ARE = {"enforce_metadata": False, "align_dataframes": False}


class FrameSource:
    def __init__(self, frame: dd.DataFrame) -> None:
        self._frame = frame
        self.columns, self.named = column_names(frame)
        self.all_columns = self.columns

    def _only(self, names: list[str]) -> dd.DataFrame:
        """Selecting before mapping is what lets Dask's reader skip the other columns."""
        if not self.named:
            return self._frame
        originals = dict(zip(self.columns, self._frame.columns, strict=True))
        return self._frame[[originals[name] for name in dict.fromkeys(names)]]

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> DaskDataset:
        frame = self._only(features + [name for name in (label, weight) if isinstance(name, str)])
        dtypes = dict(zip(self.columns, self._frame.dtypes, strict=True))
        schema = Schema(
            pa.schema([(name, _declared_type(dtypes[name], name)) for name in features]),
            _label_field(label, dtypes[label] if isinstance(label, str) else _vector(label).dtype),
            self.named,
        )
        if not all(isinstance(given, str | dd.Series | None) for given in (label, weight)):
            return _by_position(schema, frame.to_delayed(), None, label, weight)
        for given, role in ((label, "y"), (weight, "sample_weight")):
            if isinstance(given, dd.Series) and given.npartitions != frame.npartitions:
                raise ValueError(_MISALIGNED.format(role))

        def partial_states(aggregate: Delayed) -> list[Delayed]:
            # `map_partitions` fuses with the read, so a partition never outlives its task.
            arguments = frame, features, label, weight, aggregate
            boxes = dd.map_partitions(_fold_boxed, *arguments, meta=(None, object), **_AS_THEY_ARE)
            return [dask.delayed(_unbox)(box) for box in boxes.to_delayed()]

        return DaskDataset(schema, partial_states)

    def map(self, scorer: Scorer, features: list[str], keep: list[str]) -> Any:
        frame = self._only(features + keep)
        empty = dd.utils.make_meta(frame)
        meta = as_partition(scorer, allocate(scorer, 0), empty[keep])
        return frame.map_partitions(_score_frame, features, keep, shared(scorer), meta=meta, **_AS_THEY_ARE)


class ArraySource:
    def __init__(self, array: da.Array) -> None:
        if array.ndim != 2:
            raise ValueError(f"X must have rows and columns, but this Dask Array has {array.ndim} dimensions.")
        self._array = array if array.numblocks[1] == 1 else array.rechunk({1: -1})
        self.columns, self.named = column_names(array)
        self.all_columns = self.columns

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> DaskDataset:
        types = types_of(select(np.empty((0, len(features)), self._array.dtype), features))
        schema = Schema(types, _label_field(label, _vector(label).dtype), named=False)
        lengths = None if np.isnan(self._array.shape[0]) else self._array.chunks[0]
        return _by_position(schema, list(self._array.to_delayed().ravel()), lengths, label, weight)

    def map(self, scorer: Scorer, features: list[str], keep: list[str]) -> da.Array:
        meta = allocate(scorer, 0)
        axes = {"drop_axis": 1} if meta.ndim == 1 else {"chunks": (self._array.chunks[0], meta.shape[1:])}
        return self._array.map_blocks(_score_block, shared(scorer), dtype=meta.dtype, meta=meta, **axes)


def _declared_type(dtype: Any, name: str) -> pa.DataType:
    """Of a categorical, Dask's metadata may know only that it is one."""
    if isinstance(dtype, pd.CategoricalDtype):
        return pa.dictionary(pa.int32(), pa.null())
    return to_column(pd.Series([], dtype=dtype), name).type


def _label_field(label: Any, dtype: Any) -> pa.Field:
    return pa.field(label_name(label), _declared_type(dtype, "y"))


def _vector(values: Any) -> Any:
    """A Dask or NumPy array, from any container of one value per row."""
    return values if dask.is_dask_collection(values) else np.asarray(values)


def _by_position(
    schema: Schema, parts: list[Delayed], lengths: tuple[int, ...] | None, label: Any, weight: Any
) -> DaskDataset:
    """Pair rows by position, which takes a pass to learn the lengths of the parts if they are unknown."""
    lengths = lengths or dask.compute(*map(dask.delayed(len), parts))

    def split_alike(given: Any, role: str) -> list[Any]:
        if isinstance(given, str | None):
            return [given] * len(parts)
        values = given.to_dask_array(lengths=True) if isinstance(given, dd.Series) else _vector(given)
        if np.isnan(values.shape[0]):
            values = values.copy().compute_chunk_sizes()
        if len(values) != sum(lengths):
            raise ValueError(f"X has {sum(lengths):,} rows, but {role} has {len(values):,}.")
        split = (
            values.rechunk((lengths,))
            if isinstance(values, da.Array)
            else da.from_array(values, (lengths,), name=False)
        )
        return list(split.to_delayed())

    jobs = list(zip(parts, split_alike(label, "y"), split_alike(weight, "sample_weight"), strict=True))
    fold, features = dask.delayed(_fold), schema.names
    return DaskDataset(schema, lambda aggregate: [fold(part, features, *given, aggregate) for part, *given in jobs])


def _fold(part: Any, features: list[str], label: Any, weight: Any, aggregate: Aggregate[State]) -> State:
    return fold_all(aggregate, batches(*select_labelled(part, features, label, weight)))


def _fold_boxed(
    part: pd.DataFrame, features: list[str], label: Any, weight: Any, aggregate: Aggregate[Any]
) -> pd.Series:
    for given, role in ((label, "y"), (weight, "sample_weight")):
        if isinstance(given, pd.Series) and not given.index.equals(part.index):
            raise ValueError(_MISALIGNED.format(role))
    return pd.Series([(_fold(part, features, label, weight, aggregate),)], dtype=object)


def _unbox(box: pd.Series) -> Any:
    return box.iloc[0][0]


def _score_frame(part: pd.DataFrame, features: list[str], keep: list[str], scorer: Scorer) -> Any:
    return as_partition(scorer, score_all(scorer, select(part, features)), part[keep])


def _score_block(block: np.ndarray, scorer: Scorer) -> np.ndarray:
    return score_all(scorer, select(block, column_names(block)[0]))
