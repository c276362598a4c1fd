"""Running an aggregate over a DataFrame's partitions, and merging the states on the executors.

Spark Connect has no RDDs, so the tree is made of shuffles.
"""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ...core.contracts.aggregate import Aggregate, State, fold_all
from ...core.data.batch import Batch
from ...core.data.schema import Schema
from .errors import plain_errors
from .pieces import FETCH_BYTES, PIECE_BYTES, PIECES, RecordBatches, as_pieces, cached, fetch, values_in
from .progress import watching
from .transport import Parcel

_FAN_IN = 16


@dataclass(frozen=True)
class SparkDataset:
    schema: Schema
    frame: DataFrame
    batches: Callable[[RecordBatches], Iterator[Batch]]  # of a partition

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        parcel, batches = Parcel(self.frame.sparkSession, aggregate), self.batches

        def fold(records: RecordBatches) -> RecordBatches:
            return state_as_pieces(fold_all(parcel.open(), batches(records)))

        with cached(self.frame.mapInArrow(fold, PIECES)) as states:
            return merged(states, aggregate, parcel)


def state_as_pieces(state: object) -> RecordBatches:
    """A task's state, with the number of its partition as the source."""
    return as_pieces(TaskContext.get().partitionId(), pickle.dumps(state, pickle.HIGHEST_PROTOCOL))


def merged(states: DataFrame, aggregate: Aggregate[State], parcel: Parcel) -> State:
    """Compute the cached pieces of the tasks' states, and merge them. The `parcel` holds the aggregate."""

    def merge(records: RecordBatches) -> RecordBatches:
        values = map(pickle.loads, values_in(records))
        first = next(values, None)
        return iter(()) if first is None else state_as_pieces(reduce(parcel.open().merge, values, first))

    def merge_on_executors(level: DataFrame) -> list[Any]:
        """Merge level by level, until what is left is one state, or is small enough for the driver."""
        sizes = [row.pieces * PIECE_BYTES for row in level.where(F.col("piece") == 0).select("pieces").collect()]
        if len(sizes) <= 1 or sum(sizes) <= FETCH_BYTES:
            return [pickle.loads(value) for value in fetch(level, sum(sizes))]
        groups = level.repartition(-(-len(sizes) // _FAN_IN), "source").sortWithinPartitions("source")
        with cached(groups.mapInArrow(merge, PIECES)) as fewer:
            return merge_on_executors(fewer)

    with plain_errors(), watching(states.sparkSession):
        remaining = merge_on_executors(states)
    return reduce(aggregate.merge, remaining) if remaining else aggregate.empty()  # no rows may mean no partition
