"""The k-dependence Bayesian classifier (Sahami, 1996)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..contracts.aggregate import Dataset
from ..counting.counts import Counts
from ..counting.layout import pad_scopes
from ..learning.passes import Passes
from ..learning.structure import conditional_mutual_information, kdb_parents, mutual_information, ranking
from ..settings import DiscreteSettings, is_count, require
from .base import CodeScorer, Model
from .network import NetworkScorer, families_of


@dataclass(eq=False, repr=False)
class KDBSettings(DiscreteSettings):
    k: int = 2

    def validate(self) -> None:
        super().validate()
        require(is_count(self.k, 0), "k", "a whole number, 0 or more", self.k)


@dataclass(frozen=True, eq=False)
class KDB(Model):
    """Its tables are the families: one for each feature and its parents."""

    order: np.ndarray
    parents: list[np.ndarray]
    dependence: np.ndarray  # I(X_i; X_j | Y) when the parents were chosen

    kind, settings_type = "kdb", KDBSettings

    @classmethod
    def learn(cls, data: Dataset, settings: KDBSettings) -> Self:
        passes = Passes(data, settings, arity=2 if settings.k else 1)
        counts = passes.count_all()
        order, dependence = ranking(mutual_information(counts)), conditional_mutual_information(counts)
        parents = kdb_parents(order, dependence, settings.k)
        families = pad_scopes(families_of(parents))
        if families.shape[1] <= 2:
            return cls(settings, replace(counts, tables=counts.tables.margins(families)), order, parents, dependence)
        return cls(settings, passes.count(families), order, parents, dependence)

    @property
    def scopes(self) -> np.ndarray:
        return pad_scopes(families_of(self.parents))

    def is_consistent(self) -> bool:
        return super().is_consistent() and len(self.parents) == len(self.schema.names)

    def dependencies(self) -> np.ndarray:
        return self.dependence.copy()

    @property
    def edges(self) -> np.ndarray:
        edges = [(parent, child) for child, own in enumerate(self.parents) for parent in own]
        return np.array(edges, np.int64).reshape(-1, 2)

    def with_counts(self, counts: Counts) -> Self:
        return replace(self, counts=counts)

    def make_scorer(self) -> CodeScorer:
        return NetworkScorer(self.counts.tables, families_of(self.parents), self.smoothing)
