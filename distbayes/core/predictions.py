"""A model's outputs as scorers that a backend can map, and its accuracy as an aggregate."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from .data.batch import Batch, Features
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
        self.model.log_scores(features, out)
        normalise(out, out.ravel(), self.logarithms)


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
        out[:] = self.model.counts.classes.labels[_likeliest(self.model, features, len(out))]


@dataclass(frozen=True)
class Accuracy:
    """The state is the weight of the rows predicted correctly, and of all rows."""

    model: Model

    def empty(self) -> np.ndarray:
        return np.zeros(2)

    def fold(self, state: np.ndarray, batch: Batch) -> np.ndarray:
        if not len(batch):
            return state
        correct = _likeliest(self.model, batch.features, len(batch)) == self.model.counts.classes.encode(batch.labels)
        return state + np.array(
            [correct.sum() if batch.weights is None else batch.weights[correct].sum(), batch.totals.weight]
        )

    def merge(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return left + right


def _likeliest(model: Model, features: Features, n_rows: int) -> np.ndarray:
    scores = np.empty((n_rows, len(model.counts.classes)))
    model.log_scores(features, scores)
    return scores.argmax(axis=1)
