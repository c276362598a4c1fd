"""The aggregate that counts rows into the cells of chains."""

from dataclasses import dataclass, replace

import numpy as np

from ....counting.counts import Counting, Counts
from ....data.batch import Batch
from ....data.key_index import KeyedCounts
from ....encoding.derived import Derived, with_derived
from ....encoding.views import keys_of
from ....kernels.counting import tally
from ..sample.observations import amounts_of
from .chain import CellCounts, Links

_SMALL, _LARGE = 1 << 14, 1 << 22  # counts in a dense table


@dataclass
class Tallies:
    singles: Counts
    stores: list[KeyedCounts]  # per chain: by cell and class if it is dense, or else by one key for both


@dataclass(frozen=True)
class ChainCounting:
    """Counts each feature alone, as `singles` does, and each chain in observations, which add up exactly.

    A batch that holds a value or class which `singles` does not know adds nothing to the chains.
    """

    singles: Counting
    derived: tuple[Derived, ...]
    units: tuple[float, ...]  # per class, the weight of one observation
    chains: tuple[Links, ...]
    are_dense: tuple[bool, ...]

    def empty(self) -> Tallies:
        stores = [
            KeyedCounts(len(self.units), np.float64, links.n_keys) if is_dense else KeyedCounts(1, np.float64)
            for links, is_dense in zip(self.chains, self.are_dense, strict=True)
        ]
        return Tallies(self.singles.empty(), stores)

    def fold(self, state: Tallies, batch: Batch) -> Tallies:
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
        codes = with_derived(codes, batch.features, self.derived)
        amounts = amounts_of(np.ones(len(batch)) if batch.weights is None else batch.weights, labels, self._units)
        for links, store in zip(self.chains, state.stores, strict=True):
            keys = keys_of(links.views, codes)
            if store.n_direct:
                tally(keys, labels, amounts, store.counts)
            else:
                rows = store.rows_of(keys * n_classes + labels)
                tally(rows, np.zeros_like(labels), amounts, store.counts)
        return state

    @property
    def _units(self) -> np.ndarray:
        return np.array(self.units)

    def merge(self, left: Tallies, right: Tallies) -> Tallies:
        return Tallies(self.singles.merge(left.singles, right.singles), [*map(_summed, left.stores, right.stores)])

    def cell_counts(self, state: Tallies) -> list[CellCounts]:
        found = []
        for store in state.stores:
            store.sort()
            amounts = store.counts.ravel()
            keys = np.flatnonzero(amounts) if store.n_direct else store.index.keys
            cells, labels = np.divmod(keys, len(self.units))
            found.append(CellCounts(cells, labels.astype(np.uint16), amounts[keys] if store.n_direct else amounts))
        return found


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
