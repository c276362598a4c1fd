"""Files, read by the workers straight into Arrow."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import dask
import numpy as np
import pyarrow as pa

from ..core.contracts.aggregate import Aggregate, State, fold_all
from ..core.contracts.output import Output
from ..core.contracts.progress import Meter
from ..core.contracts.source import PartWriter, WritingSource
from ..core.data.batch import batches
from ..core.data.frames import select_labelled
from ..core.data.schema import Schema, label_field, labelled_columns
from ..core.data.values import value_type
from ..core.reading.scan import ROW, Reader, Scan, Split
from .cluster import n_tasks
from .graph import DaskDataset, shared
from .notices import warning_the_client
from .progress import reports_to

_RESULTS_PER_PARTITION = 1 << 22
_ROWS_PER_FILE = 1 << 23


class DaskScanSource(WritingSource):
    def __init__(self, scan: Scan) -> None:
        self._scan, self.columns, self.all_columns = scan, scan.columns, scan.all_columns

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> DaskDataset:
        types = fitted.types_by(features, label) if fitted else None
        reader = self._scan.reader(labelled_columns(features, label, weight), types)
        schema = Schema(pa.schema(map(reader.schema.field, features)), label_field(reader.schema, label))
        folds = [partial(_fold, part, features, label, weight) for part in self._scan.splits(self._n_tasks())]
        node, n_rows = shared(reader), self._scan.n_rows
        return DaskDataset(schema, lambda aggregate: [dask.delayed(fold)(node, aggregate) for fold in folds], n_rows)

    def map(self, output: Output, features: list[str], keep: list[str]) -> Any:
        from .results import from_partitions  # which loads Dask's DataFrames, and fitting does without them

        reader = self._scan.reader([*features, *keep, ROW], output.schema.types_by(features))
        n_results = self._scan.n_rows * (len(output.fields) + len(keep))
        parts = self._scan.splits(max(self._n_tasks(), -(-n_results // _RESULTS_PER_PARTITION)))
        nodes, score = (shared(reader), shared(output)), warning_the_client(_score)
        scored = [dask.delayed(partial(score, part, features, keep))(*nodes) for part in parts]
        return from_partitions(scored, _score(None, features, keep, reader, output), self._scan.row_bounds(parts))

    def write_parts(
        self, writer: PartWriter, columns: list[str], fitted: Mapping[str, pa.DataType] | None
    ) -> list[str]:
        parts = self._scan.splits(max(self._n_tasks(), -(-self._scan.n_rows // _ROWS_PER_FILE)))
        nodes, write = (shared(self._scan.reader(columns, fitted)), shared(writer)), warning_the_client(_write)
        with reports_to(Meter(self._scan.n_rows, len(parts))) as report:
            return list(dask.compute(*(dask.delayed(partial(write, part, report))(*nodes) for part in parts)))

    def _n_tasks(self) -> int:
        return n_tasks(n_values=self._scan.n_rows * len(self.columns))


def _write(split: Split, report: Callable[[int, int], None], reader: Reader, writer: PartWriter) -> str:
    def tables() -> Iterator[pa.Table]:
        for table in reader.tables(split):
            yield table
            report(len(table), 0)

    path = writer(reader.schema, tables())
    report(0, 1)
    return path


def _fold(
    split: Split,
    features: list[str],
    label: str,
    weight: str | None,
    reader: Reader,
    aggregate: Aggregate[State],
) -> State:
    parts = (select_labelled(table, features, label, weight) for table in reader.tables(split))
    return fold_all(aggregate, (batch for part in parts for batch in batches(*part)))


def _score(split: Split | None, features: list[str], keep: list[str], reader: Reader, output: Output) -> Any:
    """One partition of the results. With no split, it is empty and shows their types."""
    import pandas as pd

    from .results import as_partition

    plain = pa.schema([(name, value_type(reader.schema.field(name).type)) for name in (*keep, ROW)])
    results, tables = [], [plain.empty_table()]
    for table in () if split is None else reader.tables(split):
        results.append(output.to_pandas(table.select(features)))
        tables.append(table.select(plain.names).cast(plain))
    # Arrow-backed columns keep large integer keys exact, where NumPy's would become floats around a null.
    kept = pa.concat_tables(tables).to_pandas(types_mapper=pd.ArrowDtype)
    kept.index = kept.pop(ROW).to_numpy(np.int64)
    return as_partition(pd.concat(results or [output.to_pandas(pa.table({}))], ignore_index=True), kept)
