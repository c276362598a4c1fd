"""Naive Bayes."""

from ..scoring.description import Form
from ..settings.classifiers import DiscreteSettings
from .base import Model
from .network import naive_form


class NaiveBayes(Model):
    kind, settings_type, arity = "nb", DiscreteSettings, 1

    def form(self) -> Form:
        return naive_form(self.counts.tables, self.smoothing)
