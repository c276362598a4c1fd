"""Weighted KDB: chains of shrunken class estimates, under weights that are fitted to predict left-out rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ...contracts.aggregate import Learner
from ...counting.counts import Counts
from ...counting.documents import Document, dump_counts, load_counts
from ...data.schema import Schema
from ...encoding.derived import column_features
from ...learning.driver import state_of, together
from ...scoring.description import Chains, Form
from ...settings.classifiers import KDBSettings, WeightedSettings
from ...text.shrinkage import ShrunkenTokens
from ...text.term import TextTerm
from ..base import Model
from ..kdb import require_pairs
from ..network import edges_of
from .chains.scores import ChainScores
from .documents import dump_parts, load_parts
from .format_1 import migrate
from .learning import updating
from .learning.encoding import MAX_CATEGORIES
from .learning.fitting import fit
from .parts import Ensemble, Network
from .sample.sketches import Sketching


@dataclass(frozen=True, eq=False)
class WeightedKDB(Model):
    """Its `counts` are of single features, and give the prior. The chains have counts of their own."""

    settings: KDBSettings
    ensemble: Ensemble
    network: Network

    kind, settings_type, arity = "weighted-kdb", WeightedSettings, 1
    word_pairs, auto_categories = True, MAX_CATEGORIES

    @classmethod
    def learn(cls, schema: Schema, settings: KDBSettings) -> Learner[Self]:
        counts, ensemble, network = yield from fit(schema, settings)
        return cls(settings, counts, ensemble, network)

    def form(self) -> Form:
        ensemble = self.ensemble
        scores = ChainScores(len(self.counts.classes), float(self.settings.alpha))
        features = column_features(self.counts.encoding, ensemble.derived)
        # With text alone, there is no chain to carry the bias.
        is_bias_in_intercept = self.counts.bags and not any(chain.bias_share for chain in ensemble.chains)
        return Chains(
            intercept=self.smoothing.log_prior + (ensemble.bias if is_bias_in_intercept else 0),
            derived=ensemble.derived,
            chains=[scores.steps(chain, ensemble.bias) for chain in ensemble.chains],
            credits=lambda: [scores.credits(chain, features) for chain in ensemble.chains],
        )

    @cached_property
    def bag_term(self) -> TextTerm | None:
        if not (counts := self.counts).bags:
            return None
        estimates = ShrunkenTokens(counts.bags, counts.encoding, counts.classes, self.ensemble.units)
        return estimates.term(self.ensemble.text_weights)

    # Describing

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.ensemble.nbytes

    @property
    def edges(self) -> np.ndarray:
        return edges_of(self.network.parents)

    def dependencies(self) -> np.ndarray:
        require_pairs(self.settings)
        n_features, measured = len(self.schema.names), self.network.measured
        matrix = np.zeros((n_features, n_features))
        matrix[np.ix_(measured, measured)] = self.network.dependence
        return matrix

    def weights_by_feature(self) -> np.ndarray:
        """Per feature and depth, the summed weight of that link of the chains that start at the feature."""
        chains, features = self.ensemble.chains, column_features(self.counts.encoding, self.ensemble.derived)
        weights = np.zeros((len(self.schema.names), max((len(chain.links) for chain in chains), default=1)))
        for chain in chains:
            weights[features[chain.links.views[0].column], : len(chain.links)] += chain.weights
        return weights

    def named_chains(self) -> list[list[tuple[list[str], float]]]:
        """For each link of each chain, the names of its columns and its weight."""
        names, derived = self.schema.names, self.ensemble.derived
        names = [*names, *(f"{names[column.feature]} ({getattr(column, 'part', 'value')})" for column in derived)]
        return [
            [
                ([names[view.column] for view in chain.links.views[start:end]], weight)
                for (start, end), weight in zip(pairwise((0, *chain.links.ends)), chain.weights.tolist(), strict=True)
            ]
            for chain in self.ensemble.chains
        ]

    # Updating

    def with_counts(self, counts: Counts) -> Self:
        """The model with these counts of single features. The chains follow any change of values or classes."""
        return replace(self, counts=counts, ensemble=updating.aligned(self.ensemble, self.counts, counts))

    def with_rows(self) -> Learner[Self]:
        """The first pass finds any new values and classes, and the second counts the chains and draws a sample."""
        counting = self.counting()
        added, sketches = yield from together(state_of(counting), state_of(Sketching()))
        grown = self.with_counts(counting.merge(self.counts, added))
        if not added.totals.rows:
            return grown
        ensemble = yield from updating.with_rows(
            grown.ensemble,
            singles=replace(grown.counting(), tokens=None),
            added=replace(added, classes=grown.counts.classes),
            bags=grown.counts.bags,
            sketches=sketches,
            n_before=self.counts.totals.rows,
            budget=counting.budget - grown.counts.tables.budgeted_bytes,
            alpha=float(self.settings.alpha),
        )
        return replace(grown, ensemble=ensemble)

    def without_rows(self) -> Learner[Self]:
        """Take the rows out of the counts. The weights stay as they are."""
        counting = updating.chain_counting(self.ensemble, replace(self.counting(), tokens=None), n_rows=None)
        rest, counted = yield from together(super().without_rows(), state_of(counting))
        if rest is self:
            return self
        ensemble = updating.without_counted(self.ensemble, counting, counted)
        return replace(rest, ensemble=updating.aligned(ensemble, self.counts, rest.counts))

    # Saving

    def to_document(self) -> Document:
        return {"counts": dump_counts(self.counts), "learned": dump_parts(self.ensemble, self.network)}

    @classmethod
    def from_document(cls, document: Document, settings: Any) -> Self:
        counts, learned = load_counts(document["counts"]), document["learned"]
        if document["version"] == 1:
            counts, learned = migrate(counts, learned)
        return cls(settings, counts, *load_parts(learned, counts))
