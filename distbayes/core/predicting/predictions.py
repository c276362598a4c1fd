"""Each row's predicted class and probabilities, as outputs that a backend can map."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..contracts.output import ArrayOutput, Output
from ..data.batch import Features
from ..data.frames import Table
from ..data.schema import Schema
from ..encoding.classes import Classes
from ..kernels.posterior import normalise
from ..models.base import Model
from .wording import without_views


@dataclass(frozen=True)
class OutputOfModel(Output):
    model: Model

    @property
    def schema(self) -> Schema:
        return self.model.schema

    @property
    def classes(self) -> Classes:
        return self.model.counts.classes

    @property
    def labels(self) -> pa.Array:
        """The classes, in their own type."""
        return without_views(pa.array(self.classes.labels).cast(self.classes.type))


@dataclass(frozen=True)
class Probabilities(OutputOfModel, ArrayOutput):
    logarithms: bool = False

    @property
    def fields(self) -> pa.Schema:
        return pa.schema([(str(label), pa.float64()) for label in self.classes.labels])

    @property
    def example(self) -> np.ndarray:
        return np.zeros((1, len(self.classes)))

    def fill(self, features: Features, out: np.ndarray) -> None:
        for _, _, scores in self.model.scorer.blocks(features, out):
            normalise(scores, scores.ravel(), self.logarithms)


class Labels(OutputOfModel, ArrayOutput):
    @property
    def fields(self) -> pa.Schema:
        return pa.schema([("prediction", self.classes.type)])

    @property
    def example(self) -> np.ndarray:
        return self.classes.labels[:1]

    def fill(self, features: Features, out: np.ndarray) -> None:
        for rows, _, scores in self.model.scorer.blocks(features):
            out[rows] = self.classes.labels[self.model.scorer.decide_from_scores(scores)]


class LabelsAndProbabilities(OutputOfModel):
    """What the command writes."""

    @property
    def fields(self) -> pa.Schema:
        probabilities = [field.with_name(f"probability_{field.name}") for field in Probabilities(self.model).fields]
        return pa.schema([pa.field("prediction", self.labels.type), *probabilities])

    def to_arrow(self, table: Table) -> list[pa.Array]:
        probabilities = Probabilities(self.model).to_numpy(table)
        return [self.labels.take(self.model.scorer.decide(probabilities)), *map(pa.array, probabilities.T)]
