"""Carrying the executors' warnings about rows to the driver."""

import warnings

from pyspark import AccumulatorParam, TaskContext
from pyspark.sql import SparkSession

from ...core.contracts.notices import Receiver
from .session import is_connect


class _FirstWarning(AccumulatorParam):
    """Keeps the first message, and warns with it when it reaches the driver."""

    def zero(self, value: str) -> str:
        return ""

    def addInPlace(self, first: str, message: str) -> str:
        if message and not first and TaskContext.get() is None:
            warnings.warn(message, stacklevel=1)
        return first or message


def to_driver(spark: SparkSession) -> Receiver | None:
    """Spark Connect has no accumulators, so there the warnings stay in the executors' logs."""
    return None if is_connect(spark) else spark.sparkContext.accumulator("", _FirstWarning()).add
