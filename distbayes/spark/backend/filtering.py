"""Filters as conditions on a Spark table, with the meaning that they have for files."""

import math
from operator import eq, ge, gt, le, lt, ne
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from ...core.data.schema import require_columns
from ...core.reading.filters import Filters, Term
from .datatypes import arrow_type
from .frame import column

_COMPARISONS = {"=": eq, "==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


def filtered(frame: DataFrame, terms: list[Term]) -> DataFrame:
    """The rows that meet every `(column, operator, value)`. The values are text, to be parsed as their columns."""
    filters = Filters.parse(terms)
    require_columns(filters.columns, frame.columns, "filter")
    schema = pa.schema([(name, arrow_type(frame.schema[name].dataType)) for name in filters.columns])
    try:
        (typed,) = filters.typed(schema)
    except (pa.ArrowException, ValueError) as error:
        raise ValueError(f"The filters {terms} do not suit their columns' types: {error}") from None
    for name, op, value in typed:
        frame = frame.where(_condition(column(name), op, value))
    return frame


def _condition(values: Column, op: str, value: Any) -> Column:
    if op in ("in", "not in"):
        is_listed = values.isin([_literal(item) for item in value])
        return is_listed if op == "in" else ~is_listed | values.isNull()
    holds = _COMPARISONS[op](values, _literal(value))
    if not pa.types.is_floating(value.type):
        return holds
    # Spark orders NaN above every number, and equal to itself. Here it only differs from everything.
    has_nan = F.isnan(values) | F.lit(math.isnan(value.as_py()))
    return values.isNotNull() & (holds | has_nan) if op == "!=" else holds & ~has_nan


def _literal(value: pa.Scalar) -> Column:
    """Spark would read a time in the session's zone, or the driver's."""
    if not pa.types.is_timestamp(value.type):
        return F.lit(value.as_py())
    return F.lit(value.as_py().isoformat()).cast("timestamp" if value.type.tz else "timestamp_ntz")
