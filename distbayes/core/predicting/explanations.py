"""Why a model predicted what it did, as one term for each feature."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..contracts.output import ArrayOutput
from ..data.batch import Features, rows_of
from .predictions import OutputOfModel

BASE = "(base)"


class Contrast(NamedTuple):
    """For a block of rows, the evidence for one class against its strongest rival."""

    rows: slice
    scores: np.ndarray  # per row and class
    predicted: np.ndarray
    explained: np.ndarray  # per row, the class that the terms point toward
    rival: np.ndarray
    log_odds: np.ndarray
    terms: np.ndarray  # per feature and row


@dataclass(frozen=True)
class Explaining(OutputOfModel):
    """What the outputs that explain share."""

    toward: int | None = None  # the position of the class to explain, or None for each row's predicted one

    def __post_init__(self) -> None:
        if len(self.classes) < 2:
            raise ValueError("There is nothing to explain: the model has one class.")

    def contrasts(self, features: Features) -> Iterator[Contrast]:
        scorer = self.model.scorer
        for rows, codes, scores in scorer.blocks(features, width=len(self.schema.names) + 1):
            each, predicted = np.arange(len(scores)), scorer.decide_from_scores(scores)
            explained = predicted if self.toward is None else np.full(len(scores), self.toward)
            others = scores.copy()
            others[each, explained] = -np.inf
            rival = others.argmax(axis=1)
            rival[rival == explained] = 1  # the first class, if the prior rules out every other
            terms = scorer.feature_terms(rows_of(features, rows), codes).reshape(len(self.schema.names), -1)
            own, theirs = each * scores.shape[1] + explained, each * scores.shape[1] + rival
            differences = terms.take(own, axis=1) - terms.take(theirs, axis=1)
            yield Contrast(
                rows, scores, predicted, explained, rival, scores.take(own) - scores.take(theirs), differences
            )


@dataclass(frozen=True)
class Explanations(Explaining, ArrayOutput):
    """One term per feature and then a base term, which sum to the log-odds of a class against its strongest rival."""

    kept: tuple[str, ...] = ()  # the columns that will stand beside the terms, and keep their own names

    @property
    def fields(self) -> pa.Schema:
        names = [f"{name} (term)" if name in self.kept else name for name in self.schema.names]
        return pa.schema([(name, pa.float64()) for name in (*names, BASE)])

    @property
    def example(self) -> np.ndarray:
        return np.zeros((1, len(self.schema.names) + 1))

    def fill(self, features: Features, out: np.ndarray) -> None:
        for contrast in self.contrasts(features):
            out[contrast.rows, :-1] = contrast.terms.T
            out[contrast.rows, -1] = contrast.log_odds - contrast.terms.sum(axis=0)
