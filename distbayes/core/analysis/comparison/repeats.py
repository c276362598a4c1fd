"""Data in which rows repeat because its columns allow few combinations.

Elsewhere identical rows share a fold, since a copy in training would give a test row away. But here a repeat is an
observation of its own, and holding out all of them would test only combinations that the fit has never seen.
So the copies are dealt out at random, which takes knowing them all, on the driver.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...contracts.aggregate import Aggregate, State, fold_all
from ...data.batch import Batch, batch_rows
from ...data.schema import Schema
from .census import DistinctRows

MAX_ROWS = 1 << 22  # past this, several copies are replayed as one heavier row
_MAX_HYPERGEOMETRIC = 10**9  # NumPy's limit


def repeats_are_natural(rows: DistinctRows, columns: tuple[int, ...]) -> bool:
    """Whether independent columns would repeat by chance too, or equal features often differ in their class."""
    n_rows = rows.copies.sum()
    chance_of_a_match = 1.0
    for j in columns:
        values = np.unique(rows.fingerprints_of((j,)), return_inverse=True)[1]
        chance_of_a_match *= np.square(np.bincount(values, rows.copies) / n_rows).sum()
    keys = np.unique(rows.fingerprints_of(columns), return_inverse=True)[1]
    n_in_dispute = rows.copies[np.bincount(keys)[keys] > 1].sum()
    return bool(n_rows * chance_of_a_match >= 2 or n_in_dispute >= n_rows / 4)


@dataclass(frozen=True, eq=False)
class DealtRows:
    """A data set of the distinct rows, replayed as often as they occurred. A last column holds each copy's block."""

    schema: Schema
    rows: DistinctRows
    dealt: np.ndarray  # how many copies of each row lie in each block

    @classmethod
    def of(cls, schema: Schema, rows: DistinctRows, n_blocks: int) -> "DealtRows":
        """An even split of each row's copies would show every fit the very frequencies that it is tested on."""
        random, order = np.random.default_rng(0), np.argsort(rows.hashes)
        left, dealt = rows.copies[order], np.empty((len(order), n_blocks), np.int64)
        for block in range(n_blocks):
            n_left, blocks_left = int(left.sum()), n_blocks - block
            if n_left < _MAX_HYPERGEOMETRIC:
                dealt[order, block] = random.multivariate_hypergeometric(left, n_left // blocks_left)
            else:
                dealt[order, block] = random.binomial(left, 1 / blocks_left)
            left = left - dealt[order, block]
        return cls(schema, rows, dealt)

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        return fold_all(aggregate, self.batches())

    def batches(self) -> Iterator[Batch]:
        dealt, parts = self.dealt, self.rows.examples.parts
        replayed = dealt if dealt.sum() <= MAX_ROWS else np.minimum(dealt, max(MAX_ROWS // dealt.size, 1))
        weights = (self.rows.weights / self.rows.copies)[:, None] * dealt / np.maximum(replayed, 1)
        is_weighted, step = (weights[replayed > 0] != 1).any(), batch_rows(len(self.schema.names))
        ends = np.cumsum([len(part) for part in parts])
        for part, counts, amounts in zip(parts, np.split(replayed, ends), np.split(weights, ends), strict=False):
            cells = np.repeat(np.arange(counts.size), counts.ravel())
            for start in range(0, len(cells), step):
                rows, blocks = np.divmod(cells[start : start + step], dealt.shape[1])
                features = [*(column.take(rows) for column in part.features), pa.array(blocks)]
                own_weights = amounts[rows, blocks] if is_weighted else None
                yield Batch.of(features, part.labels.take(rows), part.label_type, own_weights)
