"""What a DataFrame and a direct scan of files have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField

from ...core.contracts.aggregate import Dataset
from ...core.contracts.notices import Receiver, warnings_to
from ...core.contracts.output import Output
from ...core.contracts.source import PartWriter, WritingSource
from ...core.data.batch import Batch, batches
from ...core.data.frames import Table, one_class
from ...core.data.schema import Schema, label_field, labelled_columns, positional_names, require_columns
from ...core.data.vectors import VECTORS
from .datatypes import arrow_type, spark_type
from .errors import plain_errors
from .notices import to_driver
from .pieces import RecordBatches
from .progress import watching
from .reduce import SparkDataset
from .staging import FrameDataset
from .transport import Parcel
from .vectors import as_matrix

Compute = Callable[[pa.Table], list[pa.Array]]


@dataclass(frozen=True)
class Reading:
    """A DataFrame, and how an executor turns one of its partitions into tables of the wanted columns."""

    frame: DataFrame
    tables: Callable[[RecordBatches], Iterator[pa.Table]]
    schema: pa.Schema
    holds_rows: bool  # otherwise it only numbers the tasks, which read the rows themselves


@dataclass(frozen=True)
class FeatureColumns:
    """Plain columns, or with a `width`, one column of vectors."""

    names: list[str]
    width: int | None = None
    categorical: frozenset[int] = frozenset()  # positions in the vectors
    is_packed: bool = False  # whether the vectors stay as they are, as one feature, and do not become a matrix

    def of(self, table: pa.Table) -> Table:
        if self.width is None or self.is_packed:
            return table.select(self.names)
        return as_matrix(table[self.names[0]], self.width, self.names[0])

    def types(self, schema: pa.Schema) -> pa.Schema:
        if self.width is None:
            return pa.schema(map(schema.field, self.names))
        if self.is_packed:
            return pa.schema([schema.field(self.names[0]).with_name(VECTORS)])
        names, category = positional_names(self.width), pa.dictionary(pa.int32(), pa.float64())
        return pa.schema([(name, category if j in self.categorical else pa.float64()) for j, name in enumerate(names)])


class SparkSource(WritingSource):
    spark: SparkSession

    @abstractmethod
    def read(self, columns: list[str], fitted: Mapping[str, pa.DataType] | None) -> Reading: ...

    @abstractmethod
    def _append(
        self,
        compute: Compute,
        inputs: list[str],
        fields: list[StructField],
        keep: Sequence[str] | None,
        fitted: Mapping[str, pa.DataType] | None,
    ) -> DataFrame:
        """The columns to `keep` (all, if None), followed by the `fields` that are computed from the `inputs`."""

    def require_labels(self, label: str, weight: str | None) -> None:
        require_columns([label], self.all_columns, "label")
        require_columns([weight] if weight else [], self.all_columns, "weight")

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> Dataset:
        return self.dataset(FeatureColumns(features), label, weight, fitted)

    def dataset(self, features: FeatureColumns, label: Any, weight: Any, fitted: Schema | None) -> Dataset:
        named = features.width is None
        types = fitted.types_by(features.names, label) if fitted and named else None
        reading = self.read(labelled_columns(features.names, label, weight), types)
        schema = Schema(features.types(reading.schema), label_field(reading.schema, label), named)
        tables, to_batches = reading.tables, partial(_batches, features, label, weight)
        if reading.holds_rows:
            return FrameDataset(schema, reading.frame, tables, to_batches, label)
        return SparkDataset(schema, reading.frame, lambda records: to_batches(tables(records)))

    def map(self, output: Output, features: list[str], keep: list[str]) -> DataFrame:
        return self.append(output, features, keep, output.schema.types_by(features))

    def write_parts(
        self, writer: PartWriter, columns: list[str], fitted: Mapping[str, pa.DataType] | None
    ) -> list[str]:
        reading, parcel, receiver = self.read(columns, fitted), Parcel(self.spark, writer), to_driver(self.spark)
        schema, tables = reading.schema, reading.tables

        def write(records: RecordBatches) -> RecordBatches:
            with warnings_to(receiver):
                path = parcel.open()(schema, tables(records))
            yield pa.record_batch({"path": [path]})

        with plain_errors(), watching(self.spark):
            parts = [row.path for row in reading.frame.mapInArrow(write, "path string").collect()]
        return parts or [writer(schema, ())]  # an empty DataFrame may have no partition

    def append(
        self, output: Output, inputs: list[str], keep: Sequence[str] | None, fitted: Mapping[str, pa.DataType] | None
    ) -> DataFrame:
        """The columns to `keep` (all, if None), followed by the output's results for the columns in `inputs`."""
        fields = [StructField(field.name, spark_type(field.type)) for field in output.fields]
        _require_free(fields, self.columns if keep is None else keep)
        types = [arrow_type(field.dataType) for field in fields]
        compute = partial(_compute, Parcel(self.spark, output), types, to_driver(self.spark))
        return self._append(compute, inputs, fields, keep, fitted)


def _compute(output: Parcel, types: list[pa.DataType], receiver: Receiver | None, table: pa.Table) -> list[pa.Array]:
    with warnings_to(receiver):
        return [column.cast(type_) for column, type_ in zip(output.open().to_arrow(table), types, strict=True)]


def _require_free(fields: list[StructField], kept: Sequence[str]) -> None:
    if clashes := [field.name for field in fields if field.name.lower() in map(str.lower, kept)]:
        raise ValueError(f"The output column {clashes[0]!r} already exists. Rename or drop one of them.")


def _batches(
    features: FeatureColumns, label: str | None, weight: str | None, tables: Iterable[pa.Table]
) -> Iterator[Batch]:
    for table in tables:
        labels = one_class(len(table)) if label is None else table[label]
        yield from batches(features.of(table), labels, None if weight is None else table[weight])
