"""A model's outputs as scorers that a backend can map."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from .aggregate import score_all
from .data.batch import Features
from .data.schema import Schema
from .kernels.scoring import normalise
from .models.model import Model


@dataclass(frozen=True)
class Probabilities:
    model: Model
    logarithms: bool = False

    @property
    def schema(self) -> Schema:
        return self.model.schema

    @property
    def names(self) -> list[str]:
        return [str(label) for label in self.model.counts.classes.labels]

    @property
    def example(self) -> np.ndarray:
        return np.zeros((1, len(self.model.counts.classes)))

    @property
    def type(self) -> pa.DataType:
        return pa.float64()

    def __call__(self, features: Features, out: np.ndarray) -> None:
        for _, _, scores in self.model.score_blocks(features, out):
            normalise(scores, scores.ravel(), self.logarithms)


@dataclass(frozen=True)
class Labels:
    model: Model

    @property
    def schema(self) -> Schema:
        return self.model.schema

    @property
    def names(self) -> list[str]:
        return ["prediction"]

    @property
    def example(self) -> np.ndarray:
        return self.model.counts.classes.labels[:1]

    @property
    def type(self) -> pa.DataType:
        return self.model.counts.classes.type

    def __call__(self, features: Features, out: np.ndarray) -> None:
        for rows, _, scores in self.model.score_blocks(features):
            out[rows] = self.model.counts.classes.labels[scores.argmax(axis=1)]


@dataclass(frozen=True)
class PredictionColumns:
    """The predicted label and each class's probability, as Arrow columns to write."""

    model: Model

    @property
    def schema(self) -> Schema:
        return self.model.schema

    @property
    def fields(self) -> pa.Schema:
        chances = [(f"probability_{name}", pa.float64()) for name in Probabilities(self.model).names]
        return pa.schema([("prediction", self.model.counts.classes.type), *chances])

    def __call__(self, features: pa.Table) -> list[pa.Array]:
        classes, chances = self.model.counts.classes, score_all(Probabilities(self.model), features)
        return [pa.array(classes.labels).cast(classes.type).take(chances.argmax(axis=1)), *map(pa.array, chances.T)]
