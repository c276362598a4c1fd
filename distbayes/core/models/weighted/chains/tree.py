"""The counts of every link of a chain, and the estimates that follow from them.

Each cell's class estimates are shrunk toward those of the cell that it was split from, starting at the prior:

    Q_d(y) = (n(y, cell at link d) + m Q_{d-1}(y)) / (n(cell at link d) + m)

The term of a link is log Q_d - log Q_{d-1}. It is 0 in a cell that holds no rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .chain import CellCounts, sorted_with_order
from .kernels import fill_tree, shrink_down


@dataclass(frozen=True, eq=False)
class Tree:
    """A node is a cell that holds rows. The nodes of the last link come first, and the root comes last."""

    keys: np.ndarray  # per node
    parents: np.ndarray  # per node but the root
    counts: np.ndarray  # per node, of each class and then of all
    starts: np.ndarray  # the first node of each link, from the last link back, and then the root
    leaves: np.ndarray  # for each of the rows or counts that the tree was made of, its node at the last link

    @classmethod
    def of_counts(cls, radices: np.ndarray, counts: CellCounts, n_classes: int) -> Self:
        order = np.arange(len(counts.cells))
        return cls._of_sorted(radices, counts.cells, order, counts.labels, counts.amounts, n_classes)

    @classmethod
    def of_rows(
        cls, radices: np.ndarray, cells: np.ndarray, labels: np.ndarray, amounts: np.ndarray, n_classes: int
    ) -> Self:
        cells, order = sorted_with_order(cells)
        return cls._of_sorted(radices, cells, order, labels, amounts, n_classes)

    @classmethod
    def _of_sorted(
        cls,
        radices: np.ndarray,
        cells: np.ndarray,
        order: np.ndarray,
        labels: np.ndarray,
        amounts: np.ndarray,
        n_classes: int,
    ) -> Self:
        n_leaves = 1 + np.count_nonzero(cells[1:] != cells[:-1])
        max_nodes = 1 + int(np.minimum(np.cumprod(radices), n_leaves).sum())
        keys, parents, counts = (
            np.empty(max_nodes, np.int64),
            np.empty(max_nodes, np.uint32),
            np.zeros((max_nodes, n_classes + 1)),
        )
        starts, leaves = np.empty(len(radices) + 1, np.int64), np.empty(len(cells), np.uint32)
        fill_tree(
            cells=cells,
            order=order,
            labels=labels,
            amounts=amounts,
            radices=radices,
            keys=keys,
            parents=parents,
            counts=counts,
            starts=starts,
            leaves=leaves,
        )
        root = starts[-1]
        return cls(keys[: root + 1], parents[:root], counts[: root + 1], starts, leaves)

    @property
    def n_links(self) -> int:
        return len(self.starts) - 1

    def nodes(self, link: int) -> slice:
        return slice(self.starts[self.n_links - 1 - link], self.starts[self.n_links - link])

    def terms(self, alpha: float, shrinkage: float) -> np.ndarray:
        """The term of each node but the root, for each class after the first, less the first class's term."""
        n_nodes, n_classes = len(self.parents), self.counts.shape[1] - 1
        estimates, ratios = np.empty((n_nodes + 1, n_classes)), np.empty((n_nodes, n_classes - 1))
        estimates[-1] = (self.counts[-1, :-1] + alpha) / (self.counts[-1, -1] + alpha * n_classes)
        shrink_down(self.parents, self.counts, shrinkage, estimates, ratios)
        return np.log(ratios, out=ratios)
