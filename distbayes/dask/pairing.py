"""Folding the partitions of X together with their labels and weights, and never with anyone else's."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed

from ..core.contracts.aggregate import Aggregate, State, fold_all
from ..core.data.batch import batches
from ..core.data.frames import is_pandas, select_labelled, to_column
from .ordering import keeps_order

PartialStates = Callable[[Delayed], list[Delayed]]

UNCHECKED_PARTITIONS = {"enforce_metadata": False, "align_dataframes": False}
NO_PARTITION_MERGING = {"optimization.tune.active": False}  # Dask would merge each collection's in its own way
_REMEDY = "Put them in one DataFrame and pass the column's name."
_MISALIGNED = "X and {} are partitioned or indexed differently. " + _REMEDY


def fold_by_partition(frame: dd.DataFrame, features: list[str], label: Any, weight: Any) -> PartialStates:
    """For labels and weights that are columns of `frame`, or Dask Series partitioned as it is."""
    series = {role: given for role, given in (("y", label), ("sample_weight", weight)) if isinstance(given, dd.Series)}
    for role, given in series.items():
        if given.npartitions != frame.npartitions:
            raise ValueError(_MISALIGNED.format(role))

    def partial_states(aggregate: Delayed) -> list[Delayed]:
        with dask.config.set(NO_PARTITION_MERGING if series else {}):
            # `map_partitions` fuses with the read, so a partition never outlives its task.
            arguments = frame, features, label, weight, aggregate
            boxes = dd.map_partitions(_fold_boxed, *arguments, meta=(None, object), **UNCHECKED_PARTITIONS)
            return [dask.delayed(_unbox)(box) for box in boxes.to_delayed()]

    return partial_states


def fold_by_position(
    parts: list[Delayed], lengths: tuple[int, ...] | None, features: list[str], label: Any, weight: Any
) -> PartialStates:
    """For anything else. It takes a pass to learn the lengths of the parts, if they are unknown."""
    lengths = lengths or _lengths(parts)
    jobs = list(zip(parts, _split(label, lengths, "y"), _split(weight, lengths, "sample_weight"), strict=True))
    return lambda aggregate: [dask.delayed(_fold)(part, features, *given, aggregate) for part, *given in jobs]


def require_fixed_order(collection: Any, role: str) -> None:
    if not keeps_order(collection):
        raise ValueError(
            f"{role} comes from a step that may leave its rows in no fixed order, such as a shuffle, sort or join, "
            f"so they cannot be paired with labels or weights by position. {_REMEDY}"
        )


def _lengths(parts: list[Delayed]) -> tuple[int, ...]:
    return dask.compute(*map(dask.delayed(len), parts))


def _split(given: Any, lengths: tuple[int, ...], role: str) -> list[Any]:
    """`given` in parts of these lengths. A Series keeps its index, to be checked against that of X."""
    if isinstance(given, str | None):
        return [given] * len(lengths)
    if dask.is_dask_collection(given):
        require_fixed_order(given, role)
        with dask.config.set(NO_PARTITION_MERGING):
            parts = list(given.to_delayed())
        own = given.chunks[0] if isinstance(given, da.Array) and not np.isnan(given.shape[0]) else _lengths(parts)
    else:
        parts, own = [given if is_pandas(given) else to_column(given, role)], (len(given),)
    if sum(own) != sum(lengths):
        raise ValueError(f"X has {sum(lengths):,} rows, but {role} has {sum(own):,}.")
    if own == lengths and dask.is_dask_collection(given):
        return parts
    starts, split = np.cumsum([0, *own[:-1]]), []
    for start, stop in pairwise([0, *accumulate(lengths)]):
        first, last = np.searchsorted(starts, [start, max(stop - 1, start)], side="right") - 1
        span = slice(start - starts[first], stop - starts[first])
        if dask.is_dask_collection(given):
            split.append(dask.delayed(_cut)(parts[first : last + 1], span))
        else:
            split.append(dask.delayed(_own_copy(_cut(parts, span)), traverse=False))
    return split


def _cut(parts: list[Any], span: slice) -> Any:
    if is_pandas(parts[0]):
        return pd.concat(parts).iloc[span] if len(parts) > 1 else parts[0].iloc[span]
    return np.ma.concatenate(parts)[span] if len(parts) > 1 else parts[0][span]


def _own_copy(values: Any) -> Any:
    """A slice of Arrow memory would be pickled with all the rest of it."""
    return values.take(np.arange(len(values)))


def _fold(part: Any, features: list[str], label: Any, weight: Any, aggregate: Aggregate[State]) -> State:
    for given, role in ((label, "y"), (weight, "sample_weight")):
        if is_pandas(given) and is_pandas(part) and not given.index.equals(part.index):
            raise ValueError(_MISALIGNED.format(role))
    return fold_all(aggregate, batches(*select_labelled(part, features, label, weight)))


def _fold_boxed(*arguments: Any) -> pd.Series:
    return pd.Series([(_fold(*arguments),)], dtype=object)


def _unbox(box: pd.Series) -> Any:
    return box.iloc[0][0]
