"""Naive Bayes."""

from typing import Self

from ..aggregate import Dataset
from ..passes import count_all
from ..scoring.network import naive_scorer
from ..settings import DiscreteSettings
from .model import CodeScorer, Model


class NaiveBayes(Model):
    settings_type = DiscreteSettings

    @classmethod
    def learn(cls, data: Dataset, settings: DiscreteSettings) -> Self:
        return cls(settings, count_all(data, settings, arity=1))

    def make_scorer(self) -> CodeScorer:
        return naive_scorer(self.counts.tables, self.smoothing)
