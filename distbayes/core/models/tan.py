"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..counting.counts import Counts
from ..counting.documents import check_array, ensure
from ..counting.layout import pad_scopes
from ..learning.structure import conditional_mutual_information, spanning_tree
from ..scoring.description import Form
from ..settings.classifiers import DiscreteSettings
from .base import Model
from .network import families_of, network_form


@dataclass(frozen=True, eq=False)
class TAN(Model):
    parents: np.ndarray  # per feature; -1 for the root

    kind, settings_type, arity = "tan", DiscreteSettings, 2

    @classmethod
    def of_counts(cls, counts: Counts, settings: DiscreteSettings) -> Self:
        return cls(settings, counts, spanning_tree(conditional_mutual_information(counts)))

    def check_parts(self) -> None:
        super().check_parts()
        n = len(self.schema.names)
        check_array(self.parents, "parents", np.int64, (n,), least=-1, most=n - 1)
        ancestors = np.append(self.parents, -1)
        for _ in range(n.bit_length()):  # in a tree, going up for long enough passes the root
            ancestors = ancestors[ancestors]
        ensure((ancestors == -1).all(), "parents")

    @property
    def edges(self) -> np.ndarray:
        return np.column_stack((self.parents, np.arange(len(self.parents))))[self.parents >= 0]

    def form(self) -> Form:
        families = families_of([[parent] if parent >= 0 else [] for parent in self.parents])
        return network_form(self.counts.tables.margins(pad_scopes(families)), families, self.smoothing)
