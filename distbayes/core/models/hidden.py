"""Hidden naive Bayes (Zhang, Jiang and Su, 2005)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..counting.counts import Counts
from ..learning.structure import conditional_mutual_information
from ..scoring.blend import HiddenScorer
from ..settings import DiscreteSettings
from .base import CodeScorer, Model
from .network import naive_scorer


@dataclass(frozen=True, eq=False)
class HiddenNaiveBayes(Model):
    weights: np.ndarray

    kind, settings_type, arity = "hnb", DiscreteSettings, 2
    is_symmetric = True

    @classmethod
    def of_counts(cls, counts: Counts, settings: DiscreteSettings) -> Self:
        weights = conditional_mutual_information(counts)
        if len(weights) > 1:
            weights[~weights.any(axis=1)] = 1
            np.fill_diagonal(weights, 0)
            weights /= weights.sum(axis=1, keepdims=True)
        return cls(settings, counts, weights)

    def is_consistent(self) -> bool:
        return super().is_consistent() and self.weights.shape == (len(self.schema.names),) * 2

    def make_scorer(self) -> CodeScorer:
        if len(self.weights) == 1:
            return naive_scorer(self.counts.tables, self.smoothing)
        return HiddenScorer(self.counts, self.weights, self.smoothing)
