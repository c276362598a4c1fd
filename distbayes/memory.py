"""The backend for data in memory: a few threads, each with a range of rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from .core.contracts.aggregate import Aggregate, Reporting, Result, State, fold_all, merge_all
from .core.contracts.output import ArrayOutput, Output
from .core.contracts.progress import Meter, watch
from .core.contracts.source import Source
from .core.data.batch import ArrowColumn, batches, split
from .core.data.fingerprints import fingerprints
from .core.data.frames import Table, column_names, label_name, select_labelled, select_to_score, to_column, types_of
from .core.data.records import Records
from .core.data.schema import Schema
from .core.data.values import canonical, naming

_CELLS_PER_THREAD = 100_000  # fewer are done before a thread has started
_BYTES_PER_CELL = 32  # of long text or vectors, which take about as long as one plain cell


class MemorySource(Source):
    def __init__(self, data: Any, n_threads: Callable[[], int]) -> None:
        self.data, self._n_threads = data, n_threads
        self.columns, self.named = column_names(data)
        self.all_columns = self.columns

    def name_of(self, column: Any) -> str | None:
        name = getattr(column, "name", None)
        if not (self.named and isinstance(name, str) and self.all_columns.count(name) == 1):
            return None
        with naming(name):
            own, given = (fingerprints([canonical(to_column(values, name))]) for values in (self.data[name], column))
        return name if np.array_equal(own, given) else None

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> "MemoryDataset":
        table, labels, weights = select_labelled(self.data, features, label, weight)
        schema = Schema(types_of(table), pa.field(label_name(label), labels.type), self.named)
        return MemoryDataset(schema, table, labels, weights, self._ranges(table))

    def map(self, output: Output, features: list[str], keep: list[str]) -> Any:
        _refuse_keep(keep)
        table = select_to_score(self.data, features)
        if not isinstance(output, ArrayOutput):
            import pandas as pd

            parts = _in_threads(lambda rows: output.to_pandas(table[rows.start : rows.stop]), self._ranges(table))
            return pd.concat(parts, ignore_index=True)
        out = output.allocate(table.shape[0])
        _in_threads(lambda rows: output.fill_rows(table, rows, out), self._ranges(table))
        return out

    def _ranges(self, table: Table) -> list[range]:
        long_cells = table.get_total_buffer_size() // _BYTES_PER_CELL if isinstance(table, pa.Table) else 0
        rows = range(table.shape[0])
        worthwhile = min(max(len(rows) * table.shape[1], long_cells) // _CELLS_PER_THREAD, len(rows))
        return split(rows, min(worthwhile, self._n_threads())) if worthwhile > 1 else [rows]


def map_records(output: Output, records: Records, keep: list[str]) -> Any:
    """As `MemorySource.map`. Records are encoded in Python, so more threads would gain nothing."""
    _refuse_keep(keep)
    if not isinstance(output, ArrayOutput):
        return output.to_pandas(pa.table(list(records), names=output.schema.names))
    out = output.allocate(len(records.rows))
    output.fill(records, out)
    return out


def _refuse_keep(keep: list[str]) -> None:
    if keep:
        raise ValueError("keep is for lazy prediction. Results for data in memory are already in its row order.")


@dataclass(frozen=True)
class MemoryDataset:
    schema: Schema
    table: Table
    labels: ArrowColumn
    weights: ArrowColumn | None
    ranges: list[range]

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        meter = Meter(total_rows=self.table.shape[0])
        reporting = Reporting(aggregate, meter.add)

        def fold(rows: range) -> State:
            return fold_all(reporting, batches(self.table, self.labels, self.weights, rows))

        with watch(meter):
            return merge_all(aggregate, *_in_threads(fold, self.ranges))


def _in_threads(work: Callable[[range], Result], ranges: list[range]) -> list[Result]:
    if len(ranges) == 1:
        return [work(ranges[0])]
    with ThreadPoolExecutor(len(ranges)) as pool:
        return list(pool.map(work, ranges))
