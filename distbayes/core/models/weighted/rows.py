"""The aggregate that keeps a bounded sample of encoded rows, whatever their order."""

from dataclasses import dataclass

import numpy as np

from ...data.batch import Batch
from ...data.key_index import KeyedCounts
from ...encoding.classes import Classes
from ...encoding.encoders import code_type
from ...encoding.encoding import Encoding
from ...kernels.counting import tally
from .chain_kernels import hash_rows


@dataclass
class RowSample:
    store: KeyedCounts  # by the hash of the features, the weight of each class
    codes: np.ndarray  # one row per key
    ceiling: int  # no higher hash can enter


@dataclass(frozen=True)
class RowSampling:
    """Keeps the `size` distinct rows of lowest hash, each with all its occurrences in every class."""

    encoding: Encoding
    classes: Classes
    size: int

    def empty(self) -> RowSample:
        codes = np.empty((0, len(self.encoding.sizes)), code_type(self.encoding.sizes))
        return RowSample(KeyedCounts(len(self.classes), np.float64), codes, np.iinfo(np.int64).max)

    def fold(self, rows: RowSample, batch: Batch) -> RowSample:
        if not len(batch):
            return rows
        codes, labels = self.encoding.encode(batch.features), self.classes.encode(batch.labels)
        hashes = np.empty(len(batch), np.int64)
        hash_rows(codes, hashes.view(np.uint64))
        chosen = np.flatnonzero((hashes <= rows.ceiling) & (labels < len(self.classes)))
        numbers = rows.store.rows_of(hashes[chosen])
        tally(numbers, labels[chosen], None if batch.weights is None else batch.weights[chosen], rows.store.counts)
        if len(rows.store.index) > len(rows.codes):
            example = np.empty(len(rows.store.index), np.int64)
            example[numbers] = chosen
            rows.codes = np.concatenate((rows.codes, codes[:, example[len(rows.codes) :]].T))
        return self.merge(rows, self.empty()) if len(rows.codes) > 2 * self.size else rows

    def merge(self, left: RowSample, right: RowSample) -> RowSample:
        """The result is sorted by hash, and no larger than `size`."""
        keys, first, inverse = np.unique(np.concatenate((left.store.index.keys, right.store.index.keys)), True, True)
        counts = np.zeros((len(keys), len(self.classes)))
        counts[inverse[: len(left.codes)]] = left.store.counts
        counts[inverse[len(left.codes) :]] += right.store.counts
        kept = slice(self.size)
        ceiling = int(keys[self.size - 1]) if len(keys) >= self.size else min(left.ceiling, right.ceiling)
        codes = np.concatenate((left.codes, right.codes))[first[kept]]
        return RowSample(KeyedCounts.of(keys[kept], counts[kept].copy()), codes, ceiling)
