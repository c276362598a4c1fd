"""Naive Bayes."""

from ..scoring.network import naive_scorer
from ..settings import DiscreteSettings
from .model import CodeScorer, Model


class NaiveBayes(Model):
    kind, settings_type, arity = "nb", DiscreteSettings, 1

    def make_scorer(self) -> CodeScorer:
        return naive_scorer(self.counts.tables, self.smoothing)
