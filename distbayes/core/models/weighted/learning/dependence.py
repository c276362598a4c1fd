"""How the most informative columns depend on each other given the class, and the chains that KDB makes of that."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....encoding.views import n_keys
from ..chains.chain import Links
from ..sample.observations import SampleRows
from .columns import MAX_GROUPS, Columns
from .dependence_kernels import pair_entropies
from .examples import Examples

_MAX_COLUMNS, _MAX_ROWS = 64, 8192
_FEWEST_CHAINS, _MOST_CHAINS = 8, 32
_CHAIN_ROWS = 1 << 17  # chains times rows: small data gets more chains, since it has too few rows for the search


@dataclass(frozen=True, eq=False)
class Dependence:
    columns: np.ndarray  # the most informative first
    information: np.ndarray  # I(X_i; X_j | Y) for each pair of them, in coarse views
    by_chance: np.ndarray  # what independent columns would show, which would favour those with many values

    @classmethod
    def of(cls, columns: Columns, rows: SampleRows, examples: Examples) -> Self:
        best, thinned = columns.useful[:_MAX_COLUMNS], slice(None, None, -(-len(examples) // _MAX_ROWS))
        order = np.argsort(examples.classes[0, thinned], kind="stable")
        chosen, amounts = examples.chosen[thinned][order], examples.weights[thinned][order].astype(np.float64)
        views = [
            columns.coarse(column, columns.n_groups if columns.is_ordered[column] else MAX_GROUPS)
            for column in best.tolist()
        ]
        digits = np.zeros((len(views) + 1, len(chosen)), np.uint8)  # the constant first row gives the class's entropy
        for view, out in zip(views, digits[1:], strict=True):
            out[:] = view.digits[rows.codes[view.column, chosen]]
        joint, table = np.zeros((len(digits), len(digits))), np.zeros((MAX_GROUPS + 1, MAX_GROUPS + 1))
        class_ends = np.cumsum(np.bincount(rows.labels[chosen]))
        pair_entropies(digits, amounts / amounts.sum(), class_ends, table, out=joint)
        lower = np.tril(joint[1:, :1] + joint[1:, 0] - joint[1:, 1:] - joint[0, 0], -1)
        degrees = np.array([columns.crossing(column).radix - 1 for column in best.tolist()])
        by_chance = rows.n_classes * np.outer(degrees, degrees) / (2 * examples.n_independent[thinned].sum())
        return cls(best, np.maximum(lower + lower.T, 0), by_chance)

    def of_features(self, n_features: int) -> tuple[np.ndarray, np.ndarray]:
        """The columns that are features, and the information between those."""
        places = np.flatnonzero(self.columns < n_features)
        return self.columns[places], self.information[np.ix_(places, places)]

    def chains(self, columns: Columns, k: int, max_keys: int, n_rows: int) -> list[Links]:
        """Each of the best columns, followed by the `k` better ones on which it depends most."""
        found, features = [], columns.features[self.columns]
        n_chains = min(max(_FEWEST_CHAINS, _CHAIN_ROWS // n_rows), _MOST_CHAINS, columns.n_major)
        for child in range(1, n_chains):
            parents = np.argsort((self.by_chance - self.information)[child, :child], kind="stable")
            family = self.columns[[child, *parents[features[parents] != features[child]][:k]]]
            views = [*map(columns.crossing, family.tolist())]
            while n_keys(views) > max_keys:
                views.pop()
            if len(views) > 1:
                found.append(Links.of(views))
        return found
