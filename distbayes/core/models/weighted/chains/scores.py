"""A chain's part of the scores, and each feature's part of that."""

from dataclasses import dataclass

import numpy as np

from ....encoding.views import n_keys
from ....scoring.description import ChainSteps, Step
from .chain import Chain, Links
from .tree import Tree

_SMALL_TABLE, _CACHED_TABLE = 1 << 12, 1 << 18  # values
_QUICKER_DENSE = 16  # values per occupied cell that are worth spending on a table which then stays in the cache


@dataclass(frozen=True)
class ChainScores:
    n_classes: int
    alpha: float

    def steps(self, chain: Chain, bias: np.ndarray) -> ChainSteps:
        """One step per link, which holds its weighted terms."""
        links, tree = chain.links, Tree.of_counts(chain.links.radices, chain.counts, self.n_classes)
        terms, n_dense = tree.terms(self.alpha, chain.shrinkage), self._n_dense(links, tree)
        steps = [
            _step(links, tree, link, terms[tree.nodes(link)] * weight, is_dense=link < n_dense)
            for link, weight in enumerate(chain.weights)
        ]
        if chain.bias_share:
            steps[0].values[:] += chain.bias_share * (bias[1:] - bias[0])
        return ChainSteps(links.views, steps)

    def credits(self, chain: Chain, features: np.ndarray) -> ChainSteps:
        """Steps for explanations. Each view's feature gets the change that it makes to the chain's expected score.

        At a cell, that expectation is the sum of the terms so far plus the `rest`: the mean, over the cell's rows,
        of the terms still to come. So a view adds its own terms and rest, and takes back the rest before it.
        """
        by_link = Tree.of_counts(chain.links.radices, chain.counts, self.n_classes)
        terms, links = by_link.terms(self.alpha, chain.shrinkage), Links.of(list(chain.links.views))
        tree = Tree.of_counts(links.radices, chain.counts, self.n_classes)
        owners, n_dense = [int(features[view.column]) for view in links.views], self._n_dense(links, tree)
        steps, rest = [], np.zeros((tree.starts[1], self.n_classes - 1))
        for v in reversed(range(len(links))):
            if v + 1 < len(links):
                steps.append(_step(links, tree, v, -rest, is_dense=v < n_dense, owner=owners[v + 1]))
            if v + 1 in chain.links.ends:
                link = chain.links.ends.index(v + 1)
                rest = rest + chain.weights[link] * terms[by_link.nodes(link)]
            steps.append(_step(links, tree, v, rest, is_dense=v < n_dense, owner=owners[v]))
            rest = _means_by_parent(tree, tree.nodes(v), rest)
        return ChainSteps(links.views, [Step(0, None, -rest, owners[0]), *reversed(steps)])

    def _n_dense(self, links: Links, tree: Tree) -> int:
        """How many of the first links get a row for every key, rather than a hash table."""
        for link, end in enumerate(links.ends):
            n_values, nodes = n_keys(links.views[:end]) * (self.n_classes - 1), tree.nodes(link)
            per_node = 2 * (self.n_classes + 1) + _QUICKER_DENSE * (n_values <= _CACHED_TABLE)
            if end > 1 and n_values > max(_SMALL_TABLE, per_node * (nodes.stop - nodes.start)):
                return link
        return len(links)


def _step(links: Links, tree: Tree, link: int, values: np.ndarray, is_dense: bool, owner: int | None = None) -> Step:
    n_views, keys = links.ends[link], tree.keys[tree.nodes(link)]
    if not is_dense:
        return Step(n_views, keys.copy(), values, owner)
    table = np.zeros((n_keys(links.views[:n_views]), values.shape[1]))
    table[keys] = values
    return Step(n_views, None, table, owner)


def _means_by_parent(tree: Tree, nodes: slice, values: np.ndarray) -> np.ndarray:
    firsts, totals = np.flatnonzero(np.diff(tree.parents[nodes], prepend=-1)), tree.counts[nodes, -1:]
    return np.add.reduceat(values * totals, firsts) / np.add.reduceat(totals, firsts)
