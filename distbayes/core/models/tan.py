"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..counting.counts import Counts
from ..counting.layout import pad_scopes
from ..learning.structure import conditional_mutual_information, spanning_tree
from ..settings import DiscreteSettings
from .base import CodeScorer, Model
from .network import NetworkScorer, families_of


@dataclass(frozen=True, eq=False)
class TAN(Model):
    parents: np.ndarray

    kind, settings_type, arity = "tan", DiscreteSettings, 2

    @classmethod
    def of_counts(cls, counts: Counts, settings: DiscreteSettings) -> Self:
        return cls(settings, counts, spanning_tree(conditional_mutual_information(counts)))

    def is_consistent(self) -> bool:
        n = len(self.schema.names)
        in_range = all(-1 <= parent < n and parent != child for child, parent in enumerate(self.parents))
        return super().is_consistent() and len(self.parents) == n and in_range

    @property
    def edges(self) -> np.ndarray:
        return np.column_stack((self.parents, np.arange(len(self.parents))))[self.parents >= 0]

    def make_scorer(self) -> CodeScorer:
        families = families_of([[parent] if parent >= 0 else [] for parent in self.parents])
        return NetworkScorer(self.counts.tables.margins(pad_scopes(families)), families, self.smoothing)
