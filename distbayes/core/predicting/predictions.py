"""A model's outputs, as scorers and columns that a backend can map."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..contracts.output import score_all
from ..data.batch import Features
from ..data.schema import Schema
from ..encoding.classes import Classes
from ..kernels.posterior import normalise
from ..models.base import Model


@dataclass(frozen=True)
class Output:
    model: Model

    @property
    def schema(self) -> Schema:
        return self.model.schema

    @property
    def classes(self) -> Classes:
        return self.model.counts.classes


@dataclass(frozen=True)
class Probabilities(Output):
    logarithms: bool = False

    type = pa.float64()

    @property
    def names(self) -> list[str]:
        return [str(label) for label in self.classes.labels]

    @property
    def example(self) -> np.ndarray:
        return np.zeros((1, len(self.classes)))

    def __call__(self, features: Features, out: np.ndarray) -> None:
        for _, _, scores in self.model.score_blocks(features, out):
            normalise(scores, scores.ravel(), self.logarithms)


class Labels(Output):
    @property
    def names(self) -> list[str]:
        return ["prediction"]

    @property
    def example(self) -> np.ndarray:
        return self.classes.labels[:1]

    @property
    def type(self) -> pa.DataType:
        return self.classes.type

    def __call__(self, features: Features, out: np.ndarray) -> None:
        for rows, _, scores in self.model.score_blocks(features):
            out[rows] = self.classes.labels[scores.argmax(axis=1)]


class PredictionColumns(Output):
    """The predicted label and each class's probability, as Arrow columns to write."""

    @property
    def fields(self) -> pa.Schema:
        chances = [(f"probability_{name}", pa.float64()) for name in Probabilities(self.model).names]
        return pa.schema([("prediction", self.classes.type), *chances])

    def __call__(self, features: pa.Table) -> list[pa.Array]:
        labels = pa.array(self.classes.labels).cast(self.classes.type)
        chances = score_all(Probabilities(self.model), features)
        return [labels.take(chances.argmax(axis=1)), *map(pa.array, chances.T)]
