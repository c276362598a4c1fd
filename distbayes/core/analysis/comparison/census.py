"""The distinct rows of data that has few, from which folds can be made more evenly than by hashing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.batch import Batch, Totals
from ...data.fingerprints import fingerprints
from ...data.kept_rows import KeptRows
from .splits import row_fingerprints

MAX_DISTINCT = 16_384


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """One example of each combination of features and label, and how often it occurs."""

    examples: KeptRows
    hashes: np.ndarray
    copies: np.ndarray
    weights: np.ndarray  # of all the copies

    def plus(
        self, rows: tuple[Batch, ...], hashes: np.ndarray, copies: np.ndarray, weights: np.ndarray
    ) -> "DistinctRows | None":
        """With more rows, or None if there would be too many distinct ones."""
        distinct, firsts, places = np.unique(
            np.concatenate((self.hashes, hashes)), return_index=True, return_inverse=True
        )
        if len(distinct) > MAX_DISTINCT:
            return None
        is_new = np.isin(np.arange(len(hashes)) + len(self.hashes), firsts)
        masks = np.split(is_new, np.cumsum([len(batch) for batch in rows]))
        examples = self.examples.plus(
            [batch.where(mask) for batch, mask in zip(rows, masks, strict=False) if mask.any()]
        )
        if examples is None:
            return None
        order = np.argsort(firsts)  # that of the examples
        copies = np.bincount(places, np.concatenate((self.copies, copies))).astype(np.int64)
        weights = np.bincount(places, np.concatenate((self.weights, weights)))
        return DistinctRows(examples, distinct[order], copies[order], weights[order])

    def fingerprints_of(self, columns: tuple[int, ...]) -> np.ndarray:
        return np.concatenate([row_fingerprints(part, columns) for part in self.examples.parts])

    @cached_property
    def classes(self) -> np.ndarray:
        """Each row's class, numbered in an order that depends on the labels alone."""
        labels = np.concatenate([fingerprints([part.labels]) for part in self.examples.parts])
        return np.unique(labels, return_inverse=True)[1]

    def balanced_split(self, columns: tuple[int, ...], n_blocks: int) -> tuple[np.ndarray, np.ndarray]:
        """The sorted keys and their blocks. From the largest down, each joins the block with least of its classes."""
        keys, places = np.unique(self.fingerprints_of(columns), return_inverse=True)
        by_key = np.split(np.argsort(places, kind="stable"), np.cumsum(np.bincount(places))[:-1])
        blocks, sizes = np.empty(len(keys), np.int64), np.zeros(n_blocks, np.int64)
        held = np.zeros((n_blocks, self.classes.max() + 1), np.int64)
        for key in np.argsort(-np.bincount(places, self.copies), kind="stable"):
            classes, copies = self.classes[by_key[key]], self.copies[by_key[key]]
            blocks[key] = block = np.lexsort((sizes, held[:, classes] @ copies.astype(np.float64)))[0]
            held[block, classes] += copies
            sizes[block] += copies.sum()
        return keys, blocks


@dataclass(frozen=True)
class Census:
    totals: Totals
    distinct: DistinctRows | None  # None once there are too many


@dataclass(frozen=True)
class CensusTaking:
    columns: tuple[int, ...]  # all of them

    def empty(self) -> Census:
        return Census(Totals(), DistinctRows(KeptRows(), np.empty(0, np.uint64), np.empty(0, np.int64), np.empty(0)))

    def fold(self, census: Census, batch: Batch) -> Census:
        distinct = census.distinct
        if distinct is not None and len(batch):
            hashes = row_fingerprints(batch, self.columns) + 3 * fingerprints([batch.labels])
            ones = np.ones(len(batch), np.int64)
            distinct = distinct.plus((batch,), hashes, ones, ones if batch.weights is None else batch.weights)
        return Census(census.totals + batch.totals, distinct)

    def merge(self, left: Census, right: Census) -> Census:
        ours, theirs = left.distinct, right.distinct
        both = ours and theirs and ours.plus(theirs.examples.parts, theirs.hashes, theirs.copies, theirs.weights)
        return Census(left.totals + right.totals, both)
