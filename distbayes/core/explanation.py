"""Why a model predicted what it did."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from .data.batch import Features, rows_of
from .data.schema import Schema
from .models.model import Model

BASE = "(base)"


@dataclass(frozen=True)
class Explanations:
    """One term per feature and then a base term, which sum to the log-odds of the two likeliest classes."""

    model: Model

    def __post_init__(self) -> None:
        if len(self.model.counts.classes) < 2:
            raise ValueError("There is nothing to explain: the model has one class.")

    @property
    def schema(self) -> Schema:
        return self.model.schema

    @property
    def names(self) -> list[str]:
        return [*self.schema.names, BASE]

    @property
    def example(self) -> np.ndarray:
        return np.zeros((1, len(self.names)))

    @property
    def type(self) -> pa.DataType:
        return pa.float64()

    def __call__(self, features: Features, out: np.ndarray) -> None:
        for rows, codes, scores in self.model.score_blocks(features, width=len(self.names)):
            terms, each = self.model.feature_terms(rows_of(features, rows), codes), np.arange(len(scores))
            best = scores.argmax(axis=1)
            top, scores[each, best] = scores[each, best], -np.inf
            second = np.where(
                np.isinf(scores.max(axis=1)), best == 0, scores.argmax(axis=1)
            )  # if priors rule out the rest
            flat, offsets = terms.reshape(len(terms), -1), each * scores.shape[1]
            differences = flat.take(offsets + best, axis=1) - flat.take(offsets + second, axis=1)
            out[rows, :-1], out[rows, -1] = differences.T, top - scores[each, second] - differences.sum(axis=0)
