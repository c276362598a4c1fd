"""Why a model predicted what it did."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..contracts.output import ArrayOutput
from ..data.batch import Features, rows_of
from .predictions import OutputOfModel

BASE = "(base)"


@dataclass(frozen=True)
class Explanations(OutputOfModel, ArrayOutput):
    """One term per feature and then a base term, which sum to the log-odds of the two likeliest classes."""

    def __post_init__(self) -> None:
        if len(self.classes) < 2:
            raise ValueError("There is nothing to explain: the model has one class.")

    @property
    def fields(self) -> pa.Schema:
        return pa.schema([(name, pa.float64()) for name in (*self.schema.names, BASE)])

    @property
    def example(self) -> np.ndarray:
        return np.zeros((1, len(self.schema.names) + 1))

    def fill(self, features: Features, out: np.ndarray) -> None:
        for rows, codes, scores in self.model.scorer.blocks(features, width=len(self.schema.names) + 1):
            terms, each = self.model.scorer.feature_terms(rows_of(features, rows), codes), np.arange(len(scores))
            best = self.model.scorer.decide_from_scores(scores)
            top, scores[each, best] = scores[each, best], -np.inf
            is_alone = np.isinf(scores.max(axis=1))  # if the prior rules out every other class
            second = np.where(is_alone, best == 0, scores.argmax(axis=1))
            flat, offsets = terms.reshape(len(terms), -1), each * scores.shape[1]
            differences = flat.take(offsets + best, axis=1) - flat.take(offsets + second, axis=1)
            out[rows, :-1], out[rows, -1] = differences.T, top - scores[each, second] - differences.sum(axis=0)
