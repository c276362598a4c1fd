"""A Spark DataFrame as a source of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import NumericType, StructField, StructType, TimestampType

from ...core.data.batch import coalesced
from ...core.data.values import value_type
from .attributes import is_categorical
from .datatypes import arrow_type
from .pieces import RecordBatches
from .session import session_zone
from .source import Compute, Reading, SparkSource

_RESULTS = "_distbayes"


class SparkFrameSource(SparkSource):
    def __init__(self, frame: DataFrame) -> None:
        self.frame, self.spark = frame, frame.sparkSession
        self.columns = self.all_columns = frame.columns

    def read(self, columns: list[str], fitted: Mapping[str, pa.DataType] | None) -> Reading:
        frame = self.frame.select(self._inputs(columns, fitted))
        schema = pa.schema(zip(columns, map(self._declared_type, columns, frame.schema), strict=True))
        return Reading(frame, partial(_tables, columns), schema, holds_rows=True)

    def _inputs(self, names: list[str], fitted: Mapping[str, pa.DataType] | None) -> list[Column]:
        """The columns that Python is to see. Spark's Arrow functions parse their names, so they get plain ones.

        Spark turns a naive time into an instant, by the session's zone. For a model of naive times, that is undone.
        """
        declared, naive = self.frame.schema, {name for name, type_ in (fitted or {}).items() if _is_naive(type_)}
        columns = (
            column(name).cast("timestamp_ntz")
            if name in naive and isinstance(declared[name].dataType, TimestampType)
            else column(name)
            for name in names
        )
        return [own.alias(f"_{i}") for i, own in enumerate(columns)]

    def _declared_type(self, name: str, field: StructField) -> pa.DataType:
        if isinstance(field.dataType, TimestampType):  # the zone lets the model read naive times as this session does
            return pa.timestamp("us", session_zone(self.spark))
        try:
            type_ = arrow_type(field.dataType)
        except TypeError:
            raise ValueError(f"Column {name!r} has the unsupported type {field.dataType.simpleString()}.") from None
        holds_indexes = is_categorical(field) and isinstance(field.dataType, NumericType)
        return pa.dictionary(pa.int32(), type_) if holds_indexes else type_

    def _append(
        self,
        compute: Compute,
        inputs: list[str],
        fields: list[StructField],
        keep: Sequence[str] | None,
        fitted: Mapping[str, pa.DataType] | None,
    ) -> DataFrame:
        kept = [F.col("*")] if keep is None else [column(name) for name in keep]
        columns = self._inputs(inputs, fitted)
        results = StructType([StructField(f"_{i}", field.dataType) for i, field in enumerate(fields)])

        def as_struct(*arrays: pa.Array) -> pa.Array:
            return pa.StructArray.from_arrays(compute(pa.table(list(arrays), names=inputs)), results.names)

        # A UDF leaves the other columns in the JVM. But it needs Spark 4.1, and fails beside vectors read from parquet.
        if hasattr(F, "arrow_udf") and '"udt"' not in self.frame.schema.json():
            scored = self.frame.select(*kept, F.arrow_udf(as_struct, results)(*columns).alias(_RESULTS))
        else:
            scored = _mapped(self.frame.select(*kept, F.struct(columns).alias(_RESULTS)), as_struct, results)
        named = (F.col(_RESULTS)[f"_{i}"].alias(field.name) for i, field in enumerate(fields))
        return scored.select("*", *named).drop(_RESULTS)


def as_source(dataset: Any) -> SparkSource:
    if isinstance(dataset, DataFrame):
        return SparkFrameSource(dataset)
    if isinstance(dataset, SparkSource):
        return dataset
    raise TypeError(f"Expected a Spark DataFrame or a scan from distbayes.spark, not {type(dataset).__name__}.")


def _mapped(frame: DataFrame, function: Callable[..., pa.Array], type_: StructType) -> DataFrame:
    """Replace the last column, a struct, with a function of its fields."""

    def replace(records: RecordBatches) -> RecordBatches:
        for batch in records:
            yield batch.set_column(batch.num_columns - 1, _RESULTS, function(*batch[_RESULTS].flatten()))

    *others, _ = frame.schema
    names = [*(f"_{i}" for i in range(len(others))), _RESULTS]
    schema = StructType([*map(StructField, names, [*(field.dataType for field in others), type_])])
    restored = (F.col(f"_{i}").alias(field.name, metadata=field.metadata) for i, field in enumerate(others))
    return frame.toDF(*names).mapInArrow(replace, schema).select(*restored, _RESULTS)


def column(name: str) -> Column:
    """The column of exactly this name, whatever dots or backticks it holds."""
    return F.col("`" + name.replace("`", "``") + "`")


def _is_naive(type_: pa.DataType) -> bool:
    type_ = value_type(type_)
    return pa.types.is_date(type_) or (pa.types.is_timestamp(type_) and type_.tz is None)


def _tables(names: list[str], records: RecordBatches) -> Iterator[pa.Table]:
    return coalesced(pa.table(batch.columns, names=names) for batch in records)
