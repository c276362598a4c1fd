"""Having Spark itself read and filter the data that a command names."""

import posixpath
from operator import eq, ge, gt, le, lt, ne
from typing import Any
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from ...core.data.schema import Schema, require_columns
from ...core.data.text import is_text
from ...core.data.values import value_type
from ...core.reading.hive import keys_of
from .frame import column

_COMPARISONS = {"=": eq, "==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


def read_parquet(spark: SparkSession, path: str, fitted: Schema | None) -> DataFrame:
    """A hive key that was fitted as text stays text, however much it looks like a number."""
    frame = spark.read.option("mergeSchema", "true").parquet(path)
    keys = {name for file in frame.inputFiles()[:1] for name in keys_of(posixpath.dirname(unquote(file)))}
    texts = keys & {field.name for field in (fitted.features if fitted else ()) if is_text(value_type(field.type))}
    if not texts:
        return frame
    fields = [StructField(field.name, StringType()) if field.name in texts else field for field in frame.schema]
    return spark.read.schema(StructType(fields)).parquet(path)


def filtered(frame: DataFrame, terms: list[tuple[str, str, Any]]) -> DataFrame:
    """The rows that meet every `(column, operator, value)`. Values are cast to their column's type."""
    require_columns([name for name, _, _ in terms], frame.columns, "filter")
    for name, op, value in terms:
        literals = [F.lit(item).cast(frame.schema[name].dataType) for item in (value if op.endswith("in") else [value])]
        if op in _COMPARISONS:
            frame = frame.where(_COMPARISONS[op](column(name), literals[0]))
        else:  # as in Arrow, a null is in no list
            listed = column(name).isin(literals)
            frame = frame.where(listed if op == "in" else ~listed | column(name).isNull())
    return frame
