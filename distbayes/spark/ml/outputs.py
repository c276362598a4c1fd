"""The columns that `transform` adds."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql.types import ArrayType, DoubleType, StructField

from ...core.contracts.output import score_all
from ...core.data.values import canonical, is_missing
from ...core.encoding.classes import Classes
from ...core.predicting.predictions import Probabilities
from ..backend.datatypes import arrow_type, spark_type
from ..backend.source import FeatureColumns
from ..backend.transport import Parcel

VECTORS = ("rawPredictionCol", "probabilityCol")  # they leave Python as arrays: Spark's columnar plans refuse vectors


def is_numeric(classes: Classes) -> bool:
    return any(test(classes.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal))


def output_field(param: str, name: str, classes: Classes) -> StructField:
    if param in VECTORS:
        return StructField(name, ArrayType(DoubleType()))
    return StructField(name, spark_type(classes.type) if param == "predictedLabelCol" else DoubleType())


@dataclass(frozen=True)
class Outputs:
    """Computes, on an executor, the column for each of `params`."""

    model: Parcel
    features: FeatureColumns
    label: str
    params: list[str]

    def __call__(self, table: pa.Table) -> list[pa.Array]:
        model = self.model.open()
        classes = model.counts.classes
        logarithms = score_all(Probabilities(model, logarithms=True), self.features.of(table))
        best = logarithms.argmax(axis=1)
        numbers = classes.categories.values if is_numeric(classes) else np.arange(len(classes))
        makers = {
            "rawPredictionCol": lambda: _lists(logarithms),
            "probabilityCol": lambda: _lists(np.exp(logarithms)),
            "predictionCol": lambda: pa.array(numbers.astype(float)[best]),
            "predictedLabelCol": lambda: pa.array(classes.labels).cast(arrow_type(spark_type(classes.type))).take(best),
            "indexedLabelCol": lambda: _indexed(classes, canonical(table[self.label])),
        }
        return [makers[param]() for param in self.params]


def _lists(matrix: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1], matrix.ravel())


def _indexed(classes: Classes, labels: pa.Array) -> pa.Array:
    """A label that training never saw gets the index after the last class."""
    return pa.array(classes.encode(labels).astype(float), mask=is_missing(labels))
