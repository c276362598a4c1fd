"""The k-dependence Bayesian classifier (Sahami, 1996)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..contracts.aggregate import Learner
from ..counting.counts import Counts
from ..counting.documents import check_array, ensure
from ..counting.layout import pad_scopes
from ..data.schema import Schema
from ..learning.passes import Surveyed
from ..learning.structure import conditional_mutual_information, kdb_parents, mutual_information, ranking
from ..scoring.description import Form
from ..settings.classifiers import KDBSettings
from .base import Model
from .network import edges_of, families_of, network_form


@dataclass(frozen=True, eq=False)
class KDB(Model):
    """Its tables are the families: one for each feature and its parents."""

    settings: KDBSettings
    order: np.ndarray  # the features, by falling information about the class
    parents: list[np.ndarray]  # per feature
    dependence: np.ndarray  # I(X_i; X_j | Y) when the parents were chosen

    kind, settings_type = "kdb", KDBSettings

    @classmethod
    def learn(cls, schema: Schema, settings: KDBSettings) -> Learner[Self]:
        surveyed = yield from Surveyed.learn(schema, settings, arity=2 if settings.k else 1)
        counts = yield from surveyed.count_all()
        order, dependence = ranking(mutual_information(counts)), conditional_mutual_information(counts)
        parents = kdb_parents(order, dependence, settings.k)
        families = pad_scopes(families_of(parents))
        if families.shape[1] <= 2:  # the tables of pairs already hold these
            return cls(settings, replace(counts, tables=counts.tables.margins(families)), order, parents, dependence)
        return cls(settings, (yield from surveyed.count(families)), order, parents, dependence)

    @property
    def scopes(self) -> np.ndarray:
        return pad_scopes(families_of(self.parents))

    def check_parts(self) -> None:
        n = len(self.schema.names)
        check_array(self.order, "structure", np.int64, (n,))
        check_array(self.dependence, "dependencies", np.float64, (n, n), least=0)
        ensure(len(self.parents) == n and np.array_equal(np.sort(self.order), np.arange(n)), "parents")
        places = np.argsort(self.order)
        for child, parents in enumerate(self.parents):
            check_array(parents, "parents", np.int64, (None,), least=0, most=n - 1)
            ensure((places[parents] < places[child]).all() and len(set(parents.tolist())) == len(parents), "parents")
        super().check_parts()

    def dependencies(self) -> np.ndarray:
        require_pairs(self.settings)
        return self.dependence.copy()

    @property
    def edges(self) -> np.ndarray:
        return edges_of(self.parents)

    def with_counts(self, counts: Counts) -> Self:
        return replace(self, counts=counts)

    def form(self) -> Form:
        return network_form(self.counts.tables, families_of(self.parents), self.smoothing)


def require_pairs(settings: KDBSettings) -> None:
    if not settings.k:
        raise AttributeError("With k=0 no pairs of features are counted, so no dependencies are known. Raise k.")
