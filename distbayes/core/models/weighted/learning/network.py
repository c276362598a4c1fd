"""The chains of a fit, summarised as a graph of features."""

import numpy as np

from ....counting.counts import Counts
from ....encoding.derived import column_features
from ....learning.structure import mutual_information, ranking
from ..parts import Ensemble, Network
from .dependence import Dependence


def network_of(counts: Counts, ensemble: Ensemble, dependence: Dependence | None, k: int) -> Network:
    """A feature's parents are the better features with which it shares a chain: the `k` that it depends on most."""
    order, features = ranking(mutual_information(counts)), column_features(counts.encoding, ensemble.derived)
    measured, information = dependence.of_features(len(order)) if dependence else (order[:0], np.empty((0, 0)))
    places, strengths = np.argsort(order), dict(zip(measured.tolist(), information.tolist(), strict=True))
    partners: list[set[int]] = [set() for _ in order]
    for chain in ensemble.chains:
        members = {int(features[view.column]) for view in chain.links.views}
        for member in members:
            partners[member] |= {other for other in members if places[other] < places[member]}
    parents = []
    for child, candidates in enumerate(partners):
        strength = dict(zip(measured.tolist(), strengths.get(child, ()), strict=False))
        parents.append(np.array(sorted(candidates, key=lambda j: (-strength.get(j, 0.0), places[j]))[:k], np.int64))
    return Network(order, parents, measured, information)
