"""Naive Bayes."""

from ..settings import DiscreteSettings
from .base import CodeScorer, Model
from .network import naive_scorer


class NaiveBayes(Model):
    kind, settings_type, arity = "nb", DiscreteSettings, 1

    def make_scorer(self) -> CodeScorer:
        return naive_scorer(self.counts.tables, self.smoothing)
