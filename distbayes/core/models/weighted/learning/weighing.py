"""Fitting the weights of counted chains to left-out predictions of the sample's rows."""

from dataclasses import dataclass, replace

import numpy as np

from ....data.key_index import KeyIndex
from ....encoding.views import keys_of
from ..chains.chain import Chain
from ..chains.tree import Tree
from .examples import Examples
from .growing import SINGLE_WEIGHT
from .regression import Penalty, Regression
from .threads import Map


@dataclass(frozen=True, eq=False)
class Weighing:
    examples: Examples
    codes: np.ndarray  # of the examples
    alpha: float
    map: Map

    def fit(
        self, chains: tuple[Chain, ...], bias: np.ndarray, n_major: int, is_update: bool = False
    ) -> tuple[tuple[Chain, ...], np.ndarray, np.ndarray]:
        """The chains with new weights, the new bias, and the new weights of the text.

        The weights after the first `n_major` chains move as one. An update's penalty pulls toward the present ones.
        """
        major, minor = chains[:n_major], chains[n_major:]
        regression = Regression(self.examples, sum(len(chain.links) for chain in major) + 1, self.map)
        regression.set_biases(bias, centres=bias if is_update else 0.0)
        places = []
        for chain in major:
            penalty, centre = (Penalty.JOINT, 0.0) if chain.links.is_joint else (Penalty.ALONE, SINGLE_WEIGHT)
            centres = chain.weights if is_update else np.full(len(chain.links), centre)
            places.append(regression.add(penalty, centres, starts=chain.weights))

        def write_terms(c: int) -> None:
            regression.terms[places[c]] = self._terms(major[c])

        list(self.map(write_terms, range(len(major))))
        shared = regression.add(Penalty.WEAK, np.ones(1))
        regression.terms[shared] = sum(self.map(self._weighted_terms, minor), np.zeros_like(self.examples.offsets))

        regression.fit(self.examples.weights, max_steps=10, n_hessians=1 + is_update)
        weights = regression.weights
        weighed = [replace(chain, weights=weights[place]) for chain, place in zip(major, places, strict=True)]
        scaled = [replace(chain, weights=chain.weights * weights[shared]) for chain in minor]
        bias = regression.biases(weights) if regression.n_biases else bias
        return (*weighed, *scaled), bias, regression.text_weights(weights)

    def _weighted_terms(self, chain: Chain) -> np.ndarray:
        return np.tensordot(chain.weights.astype(np.float32), self._terms(chain), 1)

    def _terms(self, chain: Chain) -> np.ndarray:
        tree = Tree.of_counts(chain.links.radices, chain.counts, len(self.examples.log_prior))
        cells = tree.keys[: tree.starts[1]]
        leaves = KeyIndex(cells).add(keys_of(chain.links.views, self.codes))
        if leaves.max() >= len(cells):
            raise ValueError("The data changed between passes. Seed any sampling, or persist the data first.")
        return self.examples.terms(tree, leaves.view(np.uint32), self.alpha, chain.shrinkage)
