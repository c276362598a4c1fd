"""The aggregate that counts rows into the cells of chains."""

from dataclasses import dataclass, replace

import numpy as np

from ....counting.counts import Counting, Counts
from ....data.batch import Batch
from ....data.key_index import KeyedCounts
from ....encoding.derived import Derived, with_derived
from ....encoding.views import View, keys_of
from ....kernels.counting import tally
from ..sample.observations import amounts_of
from .chain import CellCounts, Links, sorted_with_order

_SMALL, _LARGE = 1 << 14, 1 << 22  # counts in a dense table


@dataclass
class ChainCounts:
    singles: Counts  # of each feature alone
    stores: list[KeyedCounts]  # per chain, one amount for each key `cell * n_classes + class`


@dataclass(frozen=True)
class ChainCounting:
    """Counts each feature alone, as `singles` does, and each chain in observations, which add up exactly.

    A batch that holds a value or class which `singles` does not know adds nothing to the chains. The caller then
    finds that the encoding has grown, and refuses the data.
    """

    singles: Counting
    derived: tuple[Derived, ...]
    units: tuple[float, ...]  # per class, the weight of one observation
    chains: tuple[Links, ...]
    are_dense: tuple[bool, ...]

    def empty(self) -> ChainCounts:
        stores = [
            KeyedCounts(1, np.float64, n_direct=links.n_keys * len(self.units) if is_dense else 0)
            for links, is_dense in zip(self.chains, self.are_dense, strict=True)
        ]
        return ChainCounts(self.singles.empty(), stores)

    def fold(self, state: ChainCounts, batch: Batch) -> ChainCounts:
        encoding, singles, n_classes = self.singles.encoding, state.singles, len(self.units)
        if not len(batch) or singles.encoding != encoding or len(singles.classes) != n_classes:
            return replace(state, singles=self.singles.fold(singles, batch))
        codes, labels = encoding.encode(batch.features), singles.classes.encode(batch.labels)
        if encoding.unseen(codes).any() or labels.max() == n_classes:
            return replace(state, singles=self.singles.fold(singles, batch))
        if singles.totals.rows and (batch.weights is None or singles.tables.counts.dtype.kind == "f"):
            singles.tables.count(codes, labels, batch.weights)  # which saves encoding the batch again
            state.singles = replace(singles, totals=singles.totals + batch.totals)
        else:
            state.singles = self.singles.fold(singles, batch)
        self._count_chains(with_derived(codes, batch.features, self.derived), labels, batch.weights, state.stores)
        return state

    def _count_chains(
        self, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, stores: list[KeyedCounts]
    ) -> None:
        """The class is taken as one more column, so that it is the last digit of each key."""
        amounts = amounts_of(np.ones(len(labels)) if weights is None else weights, labels, np.array(self.units))
        codes, class_view = np.vstack((codes, labels)), View.whole(len(codes), len(self.units))
        only_column = np.zeros_like(labels)
        for links, store in zip(self.chains, stores, strict=True):
            keys = keys_of((*links.views, class_view), codes)
            rows = keys if store.n_direct else store.rows_of(keys)
            tally(rows, only_column, amounts, store.counts)

    def merge(self, left: ChainCounts, right: ChainCounts) -> ChainCounts:
        return ChainCounts(self.singles.merge(left.singles, right.singles), [*map(_summed, left.stores, right.stores)])

    def cell_counts(self, state: ChainCounts) -> list[CellCounts]:
        return [_cell_counts(store, len(self.units)) for store in state.stores]


def is_quicker_dense(links: Links, n_classes: int, n_entries: float) -> bool:
    """Whether to count a chain in a plain array, given how many of its cells and classes are expected to occur."""
    return links.n_keys * n_classes <= min(max(_SMALL, 16 * n_entries), _LARGE)


def _summed(left: KeyedCounts, right: KeyedCounts) -> KeyedCounts:
    if left.n_direct:
        return KeyedCounts.of(left.index.keys, left.counts + right.counts)
    total = KeyedCounts.of(left.index.keys, left.counts.copy())
    rows = total.rows_of(right.index.keys)
    total.counts[rows] += right.counts
    return total


def _cell_counts(store: KeyedCounts, n_classes: int) -> CellCounts:
    amounts = store.counts.ravel()
    if store.n_direct:
        keys = rows = np.flatnonzero(amounts)
    else:
        keys, rows = sorted_with_order(store.index.keys)
    cells, labels = np.divmod(keys, n_classes)
    return CellCounts(cells, labels.astype(np.uint16), amounts[rows])
