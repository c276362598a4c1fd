"""The columns that `transform` adds."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...core.contracts.output import Output
from ...core.data.schema import Schema
from ...core.data.values import canonical, is_missing
from ...core.encoding.classes import Classes
from ...core.predicting.predictions import Probabilities
from ..backend.source import FeatureColumns
from ..backend.transport import Parcel

VECTORS = ("rawPredictionCol", "probabilityCol")  # they leave Python as arrays: Spark's columnar plans refuse vectors


def is_numeric(classes: Classes) -> bool:
    return any(test(classes.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal))


@dataclass(frozen=True)
class TransformColumns(Output):
    """Its table holds the `features` and, where it is to be indexed, the `label`."""

    model: Parcel  # shipped once a session, however many calls there are
    fitted: Schema
    classes: Classes
    features: FeatureColumns
    label: str
    names: dict[str, str]  # of the columns to add, by their Params

    @property
    def schema(self) -> Schema:
        return self.fitted

    @property
    def fields(self) -> pa.Schema:
        types = dict.fromkeys(VECTORS, pa.list_(pa.float64())) | {"predictedLabelCol": self.classes.type}
        return pa.schema([(name, types.get(param, pa.float64())) for param, name in self.names.items()])

    def to_arrow(self, table: pa.Table) -> list[pa.Array]:
        model, classes = self.model.open(), self.classes
        logarithms = Probabilities(model, logarithms=True).to_numpy(self.features.of(table))
        best = model.scorer.decide_from_scores(logarithms)
        numbers = classes.categories.values if is_numeric(classes) else np.arange(len(classes))
        makers = {
            "rawPredictionCol": lambda: _lists(logarithms),
            "probabilityCol": lambda: _lists(np.exp(logarithms)),
            "predictionCol": lambda: pa.array(numbers.astype(float)[best]),
            "predictedLabelCol": lambda: pa.array(classes.labels).take(best),
            "indexedLabelCol": lambda: _indexed(classes, canonical(table[self.label])),
        }
        return [makers[param]() for param in self.names]


def _lists(matrix: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1], matrix.ravel())


def _indexed(classes: Classes, labels: pa.Array) -> pa.Array:
    """A label that training never saw gets the index after the last class."""
    return pa.array(classes.encode(labels).astype(float), mask=is_missing(labels))
