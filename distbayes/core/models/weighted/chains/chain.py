"""A chain looks at ever more views, link by link, and so divides the rows into ever smaller cells.

A view maps a column's codes to digits. A cell is a combination of digits, and its key is those digits as one number.
An amount is a weight in observations, as `sample/observations.py` defines them.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa

from ....encoding.views import View, n_keys

ENTRY_BYTES = 18  # of a cell, a label and an amount


@dataclass(frozen=True)
class Links:
    """The structure of a chain."""

    views: tuple[View, ...]
    ends: tuple[int, ...]  # per link, how many of the views it and the earlier links look at

    @classmethod
    def of(cls, views: list[View], least_radix: int = 1) -> Self:
        """Each link takes as many views as it needs to split a cell `least_radix` ways."""
        ends = [0]
        for end in range(1, len(views) + 1):
            if n_keys(views[ends[-1] : end]) >= least_radix or end == len(views):
                ends.append(end)
        return cls(tuple(views), tuple(ends[1:]))

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def radices(self) -> np.ndarray:
        """Per link, the number of ways in which it splits a cell."""
        return np.array([n_keys(self.views[start:end]) for start, end in pairwise((0, *self.ends))], np.int64)

    @cached_property
    def n_keys(self) -> int:
        return n_keys(self.views)

    @property
    def is_joint(self) -> bool:
        """Whether it looks at more than one column."""
        return any(view.column != self.views[0].column for view in self.views)

    def first(self, n_links: int) -> Self:
        return type(self)(self.views[: self.ends[n_links - 1]], self.ends[:n_links])


@dataclass(frozen=True, eq=False)
class CellCounts:
    """The amount of each class in each cell of a chain's last link, sorted by cell and class, without the zeros."""

    cells: np.ndarray
    labels: np.ndarray
    amounts: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray, labels: np.ndarray, amounts: np.ndarray, n_classes: int) -> Self:
        """The sums of amounts that come in any order."""
        keys, order = sorted_with_order(cells * n_classes + labels)
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        sums = np.add.reduceat(amounts[order], firsts)
        order = order[firsts]
        return cls(cells[order], labels[order], sums)

    @property
    def nbytes(self) -> int:
        return ENTRY_BYTES * len(self.cells)

    def __getstate__(self) -> list[tuple[np.dtype, int, pa.Buffer]]:
        """Small gaps between cells, and small amounts, travel between machines about ten times smaller."""
        arrays = np.diff(self.cells, prepend=0), self.labels, self.amounts
        return [
            (array.dtype, array.nbytes, pa.compress(np.ascontiguousarray(array).view(np.uint8), "zstd"))
            for array in arrays
        ]

    def __setstate__(self, state: list[tuple[np.dtype, int, pa.Buffer]]) -> None:
        gaps, labels, amounts = (np.frombuffer(pa.decompress(data, size, "zstd"), dtype) for dtype, size, data in state)
        vars(self).update(cells=np.cumsum(gaps), labels=labels.copy(), amounts=amounts.copy())

    def where(self, chosen: np.ndarray) -> Self:
        return type(self)(self.cells[chosen], self.labels[chosen], self.amounts[chosen])


@dataclass(frozen=True, eq=False)
class Chain:
    """One additive part of the score: its links, the counts in their cells, and a weight for each link."""

    links: Links
    counts: CellCounts
    weights: np.ndarray  # per link
    shrinkage: float  # observations, with which each estimate is pulled toward the one before
    bias_share: float = 0.0  # of the model's bias, added where the first view's code is not unseen

    def first(self, n_links: int, n_classes: int) -> Self:
        """The chain cut short."""
        links, counts = self.links.first(n_links), self.counts
        cells = counts.cells // (self.links.n_keys // links.n_keys)
        summed = CellCounts.of(cells, counts.labels, counts.amounts, n_classes)
        return replace(self, links=links, counts=summed, weights=self.weights[:n_links])


def sorted_with_order(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted keys, none of them negative, and the position that each had."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    packed = keys << bits  # sorting the positions as part of the keys is several times quicker
    packed |= np.arange(len(keys))
    packed.sort()
    return packed >> bits, packed & ((1 << bits) - 1)


def expected_cells(amounts: np.ndarray, growth: float, most: float) -> float:
    """How many cells there would be with `growth` times the rows, given the amounts in those that there are.

    Their number grows as a power of the number of rows. The exponent is the share of cells with one observation.
    """
    if growth <= 1 or not len(amounts):
        return len(amounts)
    return min(most, len(amounts) * growth ** (np.count_nonzero(amounts < 1.5) / len(amounts)))
