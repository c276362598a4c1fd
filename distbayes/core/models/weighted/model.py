"""KDB's structure, with shrunken estimates under weights that are fitted to predict well."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...contracts.aggregate import Alongside, Dataset
from ...counting.counts import Counts
from ...counting.layout import Shape, pad_scopes
from ...learning.passes import Passes
from ...learning.structure import conditional_mutual_information, kdb_parents, mutual_information, ranking
from ...scoring.weighted import WeightedScorer
from ...settings import parse_size
from ..base import CodeScorer
from ..kdb import KDB, KDBSettings
from ..network import families_of
from .chains import links_of
from .fitting import fit_weights, sample_size
from .rows import RowSampling


@dataclass(eq=False, repr=False)
class WeightedSettings(KDBSettings):
    k: int = 5


@dataclass(frozen=True, eq=False)
class WeightedKDB(KDB):
    weights: np.ndarray  # per feature and depth
    bias: np.ndarray

    kind, settings_type = "weighted-kdb", WeightedSettings

    @classmethod
    def learn(cls, data: Dataset, settings: KDBSettings) -> Self:
        passes = Passes(data, settings, arity=2 if settings.k else 1, refine_cuts=False)
        pairs, budget = passes.count_all(), parse_size(settings.max_table_size)
        order, dependence = ranking(mutual_information(pairs)), conditional_mutual_information(pairs)
        parents = _within_budget(kdb_parents(order, dependence - _chance_dependence(pairs), settings.k), pairs, budget)
        families = families_of(parents)
        size = sample_size(np.array([*map(len, parents)]), len(pairs.classes), budget)
        sampling = RowSampling(pairs.encoding, pairs.classes, size)
        sampled = Alongside(data, sampling)
        counts = passes.recount(sampled, pairs.encoding, pad_scopes(families))
        rows, classes = sampling.merge(sampled.result, sampling.empty()), pairs.class_counts() + float(settings.alpha)
        weights, bias = fit_weights(links_of(counts.tables, families), order, classes, rows, size)
        return cls(settings, counts, order, parents, dependence, weights, bias)

    def is_consistent(self) -> bool:
        shape = len(self.parents), 1 + max(map(len, self.parents))
        return super().is_consistent() and self.weights.shape == shape and len(self.bias) == len(self.counts.classes)

    def with_counts(self, counts: Counts) -> Self:
        """The weights stay as they were fitted. A new class has no bias."""
        biases = dict(zip(self.counts.classes.categories.values.tolist(), self.bias, strict=True))
        bias = np.array([biases.get(label, 0.0) for label in counts.classes.categories.values.tolist()])
        return replace(self, counts=counts, bias=bias)

    def make_scorer(self) -> CodeScorer:
        steps = links_of(self.counts.tables, families_of(self.parents))
        return WeightedScorer(steps, self.smoothing.log_prior, self.weights, self.bias)


def _chance_dependence(pairs: Counts) -> np.ndarray:
    """What independent features would show. It would favour parents with many values."""
    freedom = pairs.encoding.sizes - 1
    return len(pairs.classes) * np.outer(freedom, freedom) / (2 * pairs.totals.weight)


def _within_budget(parents: list[np.ndarray], pairs: Counts, budget: int) -> list[np.ndarray]:
    """Drop last parents, from the largest table first, until the tables fit."""
    while True:
        shape = Shape(pad_scopes(families_of(parents)), pairs.encoding.sizes, len(pairs.classes))
        if shape.fits(pairs.totals.rows, budget) or not any(map(len, parents)):
            return parents
        largest = int(np.argmax(shape.combinations * [len(own) > 0 for own in parents]))
        parents[largest] = parents[largest][:-1]
