"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..aggregate import Dataset
from ..passes import count_all
from ..scoring.network import NetworkScorer, families_of
from ..settings import DiscreteSettings
from ..structure import conditional_mutual_information, spanning_tree
from ..tables.layout import pad_scopes
from .model import CodeScorer, Model


@dataclass(frozen=True, eq=False)
class TAN(Model):
    parents: np.ndarray

    settings_type = DiscreteSettings

    @classmethod
    def learn(cls, data: Dataset, settings: DiscreteSettings) -> Self:
        pairs = count_all(data, settings, arity=2)
        return cls(settings, pairs, spanning_tree(conditional_mutual_information(pairs)))

    def make_scorer(self) -> CodeScorer:
        families = families_of([[parent] if parent >= 0 else [] for parent in self.parents])
        return NetworkScorer(self.counts.tables.margins(pad_scopes(families)), families, self.smoothing)
