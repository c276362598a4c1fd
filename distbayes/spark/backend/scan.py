"""Files that the executors read themselves, so that no row passes through the JVM."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructField, StructType

from ...core.reading.scan import Scan
from .datatypes import arrow_type, spark_type
from .pieces import RecordBatches
from .session import is_connect
from .source import Compute, Reading, SparkSource
from .transport import Parcel

_ROWS_PER_TASK = 50_000_000  # beyond one task a core, so that dynamic allocation sees the work that is waiting
_MAX_EXTRA_TASKS = 1000


class SparkScanSource(SparkSource):
    def __init__(self, spark: SparkSession, scan: Scan) -> None:
        self.spark, self._scan, self.columns, self.all_columns = spark, scan, scan.columns, scan.all_columns

    def __repr__(self) -> str:
        return repr(self._scan)

    def _parallelism(self) -> int:
        if is_connect(self.spark):
            return self.spark.range(100_000).select(F.spark_partition_id()).distinct().count()
        return self.spark.sparkContext.defaultParallelism

    def read(self, columns: list[str], fitted: Mapping[str, pa.DataType] | None) -> Reading:
        reader = self._scan.reader(columns, fitted)
        parts = self._scan.splits(max(self._parallelism(), min(self._scan.n_rows // _ROWS_PER_TASK, _MAX_EXTRA_TASKS)))
        tasks = self.spark.range(len(parts), numPartitions=len(parts))
        return Reading(tasks, partial(_tables, Parcel(self.spark, (reader, parts))), reader.schema, holds_rows=False)

    def _append(
        self,
        compute: Compute,
        inputs: list[str],
        fields: list[StructField],
        keep: Sequence[str] | None,
        fitted: Mapping[str, pa.DataType] | None,
    ) -> DataFrame:
        kept = list(self.columns if keep is None else keep)
        reading = self.read(list(dict.fromkeys(kept + inputs)), fitted)
        tables, own = reading.tables, [StructField(name, spark_type(reading.schema.field(name).type)) for name in kept]
        types = [arrow_type(field.dataType) for field in own]
        names = [f"_{i}" for i in range(len(own + fields))]

        def score(records: RecordBatches) -> RecordBatches:
            for table in tables(records):
                columns = [table[name].cast(type_, safe=False) for name, type_ in zip(kept, types, strict=True)]
                yield from pa.table(columns + compute(table.select(inputs)), names=names).to_batches(10_000)

        numbered = [StructField(name, field.dataType) for name, field in zip(names, own + fields, strict=True)]
        scored = reading.frame.mapInArrow(score, StructType(numbered))
        return scored.select(*(F.col(name).alias(field.name) for name, field in zip(names, own + fields, strict=True)))


def _tables(parcel: Parcel, records: RecordBatches) -> Iterator[pa.Table]:
    reader, parts = parcel.open()
    return (table for batch in records for task in batch["id"].to_pylist() for table in reader.tables(parts[task]))
