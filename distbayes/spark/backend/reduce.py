"""Running an aggregate over a DataFrame's partitions, and merging the states on the executors.

Spark Connect has no RDDs, so the tree is made of shuffles.
"""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ...core.contracts.aggregate import Aggregate, State, fold_all
from ...core.data.batch import Batch
from ...core.data.schema import Schema
from .progress import watching
from .transport import PIECES, Parcel, as_pieces, fetch, from_pieces

Records = Iterator[pa.RecordBatch]

_FAN_IN = 16


@dataclass(frozen=True)
class SparkDataset:
    schema: Schema
    frame: DataFrame
    batches: Callable[[Records], Iterator[Batch]]  # of a partition
    n_partitions: int | None  # if known

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        parcel, batches = Parcel(self.frame.sparkSession, aggregate), self.batches

        def fold(records: Records) -> Records:
            return _emit(fold_all(parcel.open(), batches(records)))

        def merge(records: Records) -> Records:
            states = map(pickle.loads, from_pieces(_rows(records)))  # one at a time, however many there are
            first = next(states, None)
            return iter(()) if first is None else _emit(reduce(parcel.open().merge, states, first))

        def merged(pieces: DataFrame) -> DataFrame:
            return pieces.sortWithinPartitions("source", "piece").mapInArrow(merge, PIECES)

        pieces = self.frame.mapInArrow(fold, PIECES)
        if self.n_partitions is None or self.n_partitions > _FAN_IN:
            # With no count given, adaptive execution gives small states few tasks and large ones many.
            pieces = merged(pieces.repartition(F.floor(F.col("source") / _FAN_IN)))
        with watching(self.frame.sparkSession):
            data = fetch(merged(pieces.repartition(1)))
        return pickle.loads(data) if data else aggregate.empty()  # an empty DataFrame may have no partition


def _emit(state: object) -> Records:
    context = TaskContext.get()
    return as_pieces(context.partitionId() if context else 0, pickle.dumps(state, pickle.HIGHEST_PROTOCOL))


def _rows(records: Records) -> Iterator[tuple[object, ...]]:
    return (tuple(column[r].as_py() for column in batch.columns) for batch in records for r in range(len(batch)))
