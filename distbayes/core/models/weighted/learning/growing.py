"""Choosing the chains: each column's own, then KDB's, then rounds of search for as long as they pay."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ....encoding.views import keys_of
from ..chains.chain import Links, expected_cells
from ..chains.tree import Tree
from ..sample.observations import Observations
from .columns import Columns
from .dependence import Dependence
from .examples import Examples
from .pruning import prune
from .regression import Penalty, Regression
from .search import Search
from .threads import Map

SINGLE_WEIGHT = 0.2  # toward which the penalty pulls each link of a chain of one column

_SHRINKAGE, _SHRINKAGE_PER_CLASS = 10.0, 0.5  # in observations
_MAX_ROUNDS, _CHAINS_PER_ROUND, _PATIENCE = 8, 12, 2
_HELD_OUT = 5  # one observation in this many is held out, to judge the rounds
_LEAST_SHARE, _LEAST_GAIN = 1e-3, 2.0  # a round must lower the held-out loss by this share plus this amount
_MAX_TERMS, _MAX_LINKS = 1 << 27, 1024  # in the regression, beside those of single columns
_KEYS_PER_ROW, _MAX_KEYS = 16, 1 << 22  # of a searched chain
_MAX_FAMILY_KEYS = 1 << 40  # of one of KDB's chains
_MAX_TREE = 1 << 22  # counts of one link during the search


def shrinkage_of(links: Links, n_classes: int) -> float:
    """A column's own cells hold many rows, so with many classes it is the count of each class that needs smoothing."""
    return _SHRINKAGE if links.is_joint else max(_SHRINKAGE, _SHRINKAGE_PER_CLASS * n_classes)


class Planned(NamedTuple):
    """A chain that is yet to be counted."""

    links: Links
    weights: np.ndarray
    n_cells: float  # expected at the last link


@dataclass(frozen=True, eq=False)
class Plan:
    """The chains that were chosen, and the weights from which the final fit starts."""

    major: list[Planned]  # each of whose links has a weight of its own
    minor: list[Planned]  # whose weights are fitted as one
    bias: np.ndarray
    text_weights: np.ndarray


class Grower:
    """Chooses the chains. Its counts and weights come from four fifths of the sample, and the rest judges them."""

    def __init__(
        self, columns: Columns, observations: Observations, examples: Examples, alpha: float, map_: Map
    ) -> None:
        self._columns, self._rows, self._alpha, self._map = columns, observations.rows, alpha, map_
        n_independent, folds = observations.n_independent, observations.rows.groups % _HELD_OUT
        held_out = (n_independent + folds) // _HELD_OUT / n_independent  # the share of each row's observations
        self._amounts = observations.amounts * (1 - held_out)
        # How many times as many distinct rows the data has as the sample.
        self._growth = float((1 / self._rows.inclusion_probabilities).mean())
        self._examples = examples.only_counted(held_out[examples.chosen] < 1)
        self._held_out_weights = (examples.weights * held_out[examples.chosen]).astype(np.float32)
        self._training_weights = examples.weights - self._held_out_weights

        n_single = 3 * columns.n_major + 1  # a column's own chain has up to three links, and the minor ones share one
        capacity = n_single + min(_MAX_LINKS, _MAX_TERMS // examples.offsets.size)
        self._regression = Regression(self._examples, capacity, map_)
        self._chains: list[tuple[Links, slice]] = []  # each with the place of its weights in the regression
        self._cells = np.zeros(self._regression.terms.capacity)  # per weight, the cells expected of its link

    def plan(self, dependence: Dependence | None, k: int, max_cells: float) -> Plan:
        """Add chains, and prune them to `max_cells`. With no `dependence`, every chain has one column."""
        columns, regression = self._columns, self._regression
        major = columns.useful[: columns.n_major].tolist()
        minor = [*map(columns.minor, columns.useful[columns.n_major :].tolist())]
        shared = self._add_as_one(minor)
        self._add([*map(columns.alone, major)], Penalty.ALONE, SINGLE_WEIGHT)
        regression.fit(self._training_weights, max_steps=8, n_hessians=3)
        if dependence and len(columns.useful) > 1:
            families = dependence.chains(columns, k, self._limited(_MAX_FAMILY_KEYS), len(self._rows))
            self._add(families, Penalty.JOINT, 0.0)
            regression.fit(self._training_weights, max_steps=4)
            self._search()
        regression.fit(self._examples.weights, max_steps=1)

        # Each feature keeps its own chain, so that updates can find a use for it.
        optional = [
            slice(place.stop, place.stop) if c < len(major) and major[c] < columns.n_features else place
            for c, (_, place) in enumerate(self._chains)
        ]
        loss_of = partial(regression.loss_of, example_weights=self._examples.weights)
        pruned = prune(regression.weights, regression.covariance(), loss_of, optional, self._cells, max_cells)
        ends, weights = pruned.ends, pruned.weights
        kept = [
            Planned(links.first(end - place.start), weights[place.start : end], self._cells[end - 1])
            for (links, place), end in zip(self._chains, ends.tolist(), strict=True)
            if end > place.start
        ]
        return Plan(
            major=kept,
            minor=[Planned(links, SINGLE_WEIGHT * weights[shared], links.n_keys) for links in minor],
            bias=regression.biases(weights),
            text_weights=regression.text_weights(weights),
        )

    def _limited(self, max_keys: int) -> int:
        """Fewer keys where the cells that the rows could fill, with so many classes, would take too much memory."""
        n_classes = self._rows.n_classes
        return max_keys if len(self._rows) * n_classes <= _MAX_TREE else min(max_keys, _MAX_TREE // 8 // n_classes)

    def _search(self) -> None:
        """Add rounds of chains, and keep them up to the round that does best on the held-out rows."""
        regression, examples, n_stale = self._regression, self._examples, 0
        max_keys = self._limited(min(_MAX_KEYS, max(64, _KEYS_PER_ROW * len(self._rows))))
        search = Search(self._columns, self._rows.codes.take(examples.chosen, axis=1), examples, max_keys)
        least = float(regression.losses @ self._held_out_weights)
        best_loss, best_weights, n_best = least - _LEAST_GAIN, regression.weights, len(self._chains)
        for round_ in range(_MAX_ROUNDS):
            search.set_errors(regression.probabilities, self._training_weights)
            seeds = range(round_ * _CHAINS_PER_ROUND, (round_ + 1) * _CHAINS_PER_ROUND)
            if not self._add([links for links in self._map(search.chain, seeds) if links], Penalty.JOINT, 0.0):
                break
            regression.fit(self._training_weights, max_steps=4)
            if (loss := float(regression.losses @ self._held_out_weights)) < best_loss:
                best_loss, best_weights, n_best = loss, regression.weights, len(self._chains)
            if loss < least * (1 - _LEAST_SHARE) - _LEAST_GAIN:
                least, n_stale = loss, 0
            elif (n_stale := n_stale + 1) == _PATIENCE:
                break
        regression.revert_to(best_weights)
        self._cells[len(regression) :] = 0
        del self._chains[n_best:]

    def _add(self, chains: list[Links], penalty: Penalty, centre: float) -> int:
        """Add those of the chains that are new, and for which there is room. Returns their number."""
        n_before = len(self._chains)
        for links in chains:
            is_new = penalty is Penalty.ALONE or all(links != other for other, _ in self._chains)
            if is_new and len(self._regression) + len(links) <= self._regression.terms.capacity:
                self._chains.append((links, self._regression.add(penalty, np.full(len(links), centre))))
        added = self._chains[n_before:]
        list(self._map(self._write_terms, added))
        return len(added)

    def _add_as_one(self, chains: list[Links]) -> slice:
        """Add the sum of the terms of chains of one link, whose weight multiplies all of theirs."""
        place = self._regression.add(Penalty.WEAK, np.ones(min(len(chains), 1)))
        if chains:
            terms = (self._terms(links, self._tree(links)) for links in chains)
            self._regression.terms[place] = SINGLE_WEIGHT * sum(terms, np.zeros_like(self._examples.offsets))
        return place

    def _write_terms(self, chain: tuple[Links, slice]) -> None:
        """Fill in a chain's terms, and how many cells each link is expected to have once all the data is counted."""
        links, place = chain
        tree = self._tree(links)
        self._regression.terms[place] = self._terms(links, tree)
        self._cells[place] = [
            expected_cells(tree.counts[tree.nodes(link), -1], self._growth, most=n_keys)
            for link, n_keys in enumerate(np.cumprod(links.radices).tolist())
        ]

    def _tree(self, links: Links) -> Tree:
        rows = self._rows
        return Tree.of_rows(links.radices, keys_of(links.views, rows.codes), rows.labels, self._amounts, rows.n_classes)

    def _terms(self, links: Links, tree: Tree) -> np.ndarray:
        leaves, shrinkage = tree.leaves[self._examples.chosen], shrinkage_of(links, self._rows.n_classes)
        return self._examples.terms(tree, leaves, self._alpha, shrinkage)
