"""A command's filters as conditions on a Spark table."""

from operator import eq, ge, gt, le, lt, ne
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ...core.data.schema import require_columns
from .frame import column

_COMPARISONS = {"=": eq, "==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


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
