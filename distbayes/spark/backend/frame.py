"""A Spark DataFrame as a source of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructField, StructType

from ...core.data.batch import coalesced
from .datatypes import arrow_type
from .reduce import Records
from .source import Compute, Reading, SparkSource

_RESULTS = "_distbayes"


class SparkFrameSource(SparkSource):
    def __init__(self, frame: DataFrame) -> None:
        self.frame, self.spark = frame, frame.sparkSession
        self.columns = self.all_columns = frame.columns

    def read(self, columns: list[str], fitted: Mapping[str, pa.DataType] | None) -> Reading:
        return Reading(self.frame.select(_numbered(columns)), partial(_tables, columns), self._schema(columns))

    def _schema(self, columns: list[str]) -> pa.Schema:
        types, declared = {}, self.frame.schema
        for name in columns:
            try:
                types[name] = arrow_type(declared[name].dataType)
            except TypeError:
                raise ValueError(
                    f"Column {name!r} has the unsupported type {declared[name].dataType.simpleString()}."
                ) from None
        return pa.schema(types)

    def _append(
        self,
        compute: Compute,
        inputs: list[str],
        fields: list[StructField],
        keep: Sequence[str] | None,
        fitted: Mapping[str, pa.DataType] | None,
    ) -> DataFrame:
        kept = [F.col("*")] if keep is None else [column(name) for name in keep]
        results = StructType([StructField(f"_{i}", field.dataType) for i, field in enumerate(fields)])

        def as_struct(*columns: pa.Array) -> pa.Array:
            return pa.StructArray.from_arrays(compute(pa.table(list(columns), names=inputs)), results.names)

        # A UDF leaves the other columns in the JVM. But it needs Spark 4.1, and fails beside vectors read from parquet.
        if hasattr(F, "arrow_udf") and '"udt"' not in self.frame.schema.json():
            scored = self.frame.select(*kept, F.arrow_udf(as_struct, results)(*map(column, inputs)).alias(_RESULTS))
        else:
            scored = _mapped(self.frame.select(*kept, F.struct(_numbered(inputs)).alias(_RESULTS)), as_struct, results)
        named = (F.col(_RESULTS)[f"_{i}"].alias(field.name) for i, field in enumerate(fields))
        return scored.select("*", *named).drop(_RESULTS)


def as_source(dataset: Any) -> SparkSource:
    if isinstance(dataset, DataFrame):
        return SparkFrameSource(dataset)
    if isinstance(dataset, SparkSource):
        return dataset
    raise TypeError(f"Expected a Spark DataFrame or distbayes.spark.scan_parquet(...), not {type(dataset).__name__}.")


def _mapped(frame: DataFrame, function: Callable[..., pa.Array], type_: StructType) -> DataFrame:
    """Replace the last column, a struct, with a function of its fields."""

    def replace(records: Records) -> Records:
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


def _numbered(names: list[str]) -> list[Column]:
    """Spark's Arrow functions parse the names of their input, so they are given plain ones."""
    return [column(name).alias(f"_{i}") for i, name in enumerate(names)]


def _tables(names: list[str], records: Records) -> Iterator[pa.Table]:
    return coalesced(pa.table(batch.columns, names=names) for batch in records)
