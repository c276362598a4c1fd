"""Hidden naive Bayes (Zhang, Jiang and Su, 2005)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..aggregate import Dataset
from ..passes import count_all
from ..scoring.hidden import HiddenScorer
from ..scoring.network import naive_scorer
from ..settings import DiscreteSettings
from ..structure import conditional_mutual_information
from .model import CodeScorer, Model


@dataclass(frozen=True, eq=False)
class HiddenNaiveBayes(Model):
    weights: np.ndarray

    settings_type = DiscreteSettings

    @classmethod
    def learn(cls, data: Dataset, settings: DiscreteSettings) -> Self:
        pairs = count_all(data, settings, arity=2)
        weights = conditional_mutual_information(pairs)
        if len(weights) > 1:
            weights[~weights.any(axis=1)] = 1
            np.fill_diagonal(weights, 0)
            weights /= weights.sum(axis=1, keepdims=True)
        return cls(settings, pairs, weights)

    def make_scorer(self) -> CodeScorer:
        if len(self.weights) == 1:
            return naive_scorer(self.counts.tables, self.smoothing)
        return HiddenScorer(self.counts, self.weights, self.smoothing)
