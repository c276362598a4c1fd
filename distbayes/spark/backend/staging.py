"""Moving a DataFrame's rows out of the JVM once per fit.

That transfer takes far longer than counting. So the first pass also leaves its rows in Spark's cache, as compressed
Arrow, which the JVM hands to the later passes without looking inside.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ...core.contracts.aggregate import Aggregate, Dataset, State
from ...core.data.batch import Batch
from ...core.data.schema import Schema
from ...core.data.text import is_text
from ...core.data.values import canonical
from .pieces import PIECES, RecordBatches, as_pieces, cached, values_in
from .reduce import SparkDataset, merged, state_as_pieces
from .transport import Parcel


@dataclass(frozen=True)
class FrameDataset:
    schema: Schema
    frame: DataFrame
    tables: Callable[[RecordBatches], Iterator[pa.Table]]  # of a partition
    batches: Callable[[Iterable[pa.Table]], Iterator[Batch]]
    label: str | None  # its column

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        return self.read_from(self.frame, self.tables).aggregate(aggregate)

    def read_from(self, frame: DataFrame, tables: Callable[[RecordBatches], Iterator[pa.Table]]) -> SparkDataset:
        batches = self.batches
        return SparkDataset(self.schema, frame, lambda records: batches(tables(records)))

    @contextmanager
    def staged(self) -> Iterator[Dataset]:
        with ExitStack() as release:
            yield _StagedDataset(self, release)


class _StagedDataset:
    def __init__(self, original: FrameDataset, release: ExitStack) -> None:
        self.schema, self._original, self._release = original.schema, original, release
        self._copy: SparkDataset | None = None

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        return self._copy.aggregate(aggregate) if self._copy else self._first_pass(aggregate)

    def _first_pass(self, aggregate: Aggregate[State]) -> State:
        original = self._original
        parcel = Parcel(original.frame.sparkSession, aggregate)
        tables, batches, label = original.tables, original.batches, original.label

        def fold_and_copy(records: RecordBatches) -> RecordBatches:
            """The pieces of each table, under a negative source, and then those of the state."""
            opened = parcel.open()
            state = opened.empty()
            for number, table in enumerate(tables(records), 1):
                table = _compact(table, label)
                state = reduce(opened.fold, batches([table]), state)
                yield from as_pieces(-number, _packed(table))
            yield from state_as_pieces(state)

        pieces = self._release.enter_context(cached(original.frame.mapInArrow(fold_and_copy, PIECES)))
        self._copy = original.read_from(pieces.where(F.col("source") < 0), _unpacked)
        with cached(pieces.where(F.col("source") >= 0)) as states:  # or each look at them would go through the tables
            return merged(states, aggregate, parcel)


def _compact(table: pa.Table, label: str | None) -> pa.Table:
    """The same values in fewer bytes. The label is left alone, since the classes take its type."""
    named = zip(table.column_names, table.columns, strict=True)
    return pa.table({name: column if name == label else _narrowed(column) for name, column in named})


def _narrowed(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Text as a dictionary, and integers in the fewest bits that hold them."""
    if column.null_count == len(column):
        return column
    if is_text(column.type):
        encoded = canonical(column)
        return pa.DictionaryArray.from_arrays(_narrowed(encoded.indices), encoded.dictionary, safe=False)
    if pa.types.is_signed_integer(column.type):
        extremes = pc.min_max(column).as_py()
        narrowest = np.min_scalar_type(min(extremes["min"], -1 - extremes["max"]))  # always negative, so signed
        return column.cast(pa.from_numpy_dtype(narrowest), safe=False)
    return column


def _packed(table: pa.Table) -> bytes:
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue().to_pybytes()


def _unpacked(records: RecordBatches) -> Iterator[pa.Table]:
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return (pa.ipc.open_stream(value, options=options).read_all() for value in values_in(records))
