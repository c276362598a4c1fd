"""Hidden naive Bayes (Zhang, Jiang and Su, 2005)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..counting.counts import Counts
from ..counting.documents import check_array, ensure
from ..learning.structure import conditional_mutual_information
from ..scoring.description import Blend, Form, ScoreTables
from ..settings.classifiers import DiscreteSettings
from .base import Model
from .network import naive_form


@dataclass(frozen=True, eq=False)
class HiddenNaiveBayes(Model):
    weights: np.ndarray  # per child, of each other feature as its parent

    kind, settings_type, arity = "hnb", DiscreteSettings, 2
    is_symmetric = True

    @classmethod
    def of_counts(cls, counts: Counts, settings: DiscreteSettings) -> Self:
        weights = conditional_mutual_information(counts)
        if len(weights) > 1:
            weights[~weights.any(axis=1)] = 1
            np.fill_diagonal(weights, 0)
            weights /= weights.sum(axis=1, keepdims=True)
        return cls(settings, counts, weights)

    def form(self) -> Form:
        pairs, smoothing, n_codes = self.counts.tables, self.smoothing, self.counts.encoding.sizes + 1
        if len(self.weights) == 1:
            return naive_form(pairs, smoothing)
        counts = np.concatenate([np.pad(table, ((0, 1), (0, 0))) for table in self.counts.singles().unpacked()])
        pseudocounts = np.repeat(smoothing.pseudocounts, n_codes)[:, None]
        return Blend(
            log_prior=smoothing.log_prior,
            weights=self.weights,
            numerators=ScoreTables(pairs, pairs.counts + smoothing.alpha, absent=smoothing.alpha),
            counts=counts,
            marginals=(counts + smoothing.alpha) / (smoothing.class_counts + pseudocounts),
            pseudocounts=smoothing.pseudocounts,
            ignore_unseen=smoothing.ignore_unseen,
        )

    def check_parts(self) -> None:
        super().check_parts()
        check_array(self.weights, "weights", np.float64, (len(self.schema.names),) * 2, least=0)
        ensure(len(self.weights) == 1 or np.allclose(self.weights.sum(axis=1), 1), "weights")
