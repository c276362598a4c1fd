"""KDB's structure, with shrunken estimates under weights that are fitted to predict well."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...contracts.aggregate import Learner
from ...counting.counts import Counts
from ...counting.documents import ensure
from ...counting.layout import Shape, pad_scopes
from ...data.schema import Schema
from ...learning.driver import state_of, together
from ...learning.passes import Surveyed
from ...learning.structure import conditional_mutual_information, kdb_parents, mutual_information, ranking
from ...scoring.description import Form, ScoreTables, Sum, Term
from ...settings.classifiers import KDBSettings, WeightedSettings
from ...settings.values import parse_size
from ..kdb import KDB
from ..network import families_of
from .chains import links_of, terms_of_tables
from .fitting import fit_weights, sample_size
from .rows import RowSampling


@dataclass(frozen=True, eq=False)
class WeightedKDB(KDB):
    weights: np.ndarray  # per feature and depth
    bias: np.ndarray

    kind, settings_type = "weighted-kdb", WeightedSettings

    @classmethod
    def learn(cls, schema: Schema, settings: KDBSettings) -> Learner[Self]:
        surveyed = yield from Surveyed.learn(schema, settings, arity=2 if settings.k else 1, refine_cuts=False)
        pairs, budget = (yield from surveyed.count_all()), parse_size(settings.max_table_size)
        order, dependence = ranking(mutual_information(pairs)), conditional_mutual_information(pairs)
        parents = _within_budget(kdb_parents(order, dependence - _chance_dependence(pairs), settings.k), pairs, budget)
        families = families_of(parents)
        size = sample_size(np.array([*map(len, parents)]), len(pairs.classes), budget)
        sampling = RowSampling(pairs.encoding, pairs.classes, size)
        counting = surveyed.count_encoded(pairs.encoding, pad_scopes(families))
        counts, sampled = yield from together(counting, state_of(sampling))
        rows, classes = sampling.merge(sampled, sampling.empty()), pairs.class_counts() + float(settings.alpha)
        weights, bias = fit_weights(links_of(counts.tables, families), order, classes, rows, size)
        return cls(settings, counts, order, parents, dependence, weights, bias)

    def check_parts(self) -> None:
        super().check_parts()
        shape = len(self.parents), 1 + max(map(len, self.parents))
        ensure(self.weights.shape == shape and len(self.bias) == len(self.counts.classes), "weights")

    def with_counts(self, counts: Counts) -> Self:
        """The weights stay as they were fitted. A new class has no bias."""
        biases = dict(zip(self.counts.classes.categories.values.tolist(), self.bias, strict=True))
        bias = np.array([biases.get(label, 0.0) for label in counts.classes.categories.values.tolist()])
        return replace(self, counts=counts, bias=bias)

    def form(self) -> Form:
        """Each feature that is seen adds its share of the bias, so that a row of unseen values scores the prior."""
        log_prior, singles = self.smoothing.log_prior, self.counts.singles()
        shares = np.broadcast_to(self.bias / len(self.weights), singles.counts.shape)
        terms = [Term(ScoreTables(singles, shares), owners=None)]
        steps = links_of(self.counts.tables, families_of(self.parents))
        for links, rows, changes in terms_of_tables(steps, np.exp(log_prior)):
            weights = links.tables.per_row(self.weights[links.features, links.depths])
            values = np.zeros(links.tables.counts.shape)
            values[rows, 1:] = changes * weights[rows, None]
            terms.append(Term(ScoreTables(links.tables, values), links.features.tolist()))
        return Sum(log_prior, terms)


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
