"""Hashes of raw rows, and the count-min sketches that tell which rows and classes are common."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from ....data.batch import Batch, by_columns, column_of, width_of
from ....data.fingerprints import fingerprints
from .kernels import SKETCH_WIDTH, add_to_sketch, read_sketch

_NOISE = 9  # median deviations by which a bucket must pass the median bucket before it says anything


class Digests(NamedTuple):
    """Hashes for each row, which depend on its values and not on their types."""

    features: np.ndarray
    label: np.ndarray
    row: np.ndarray  # of the features, the label and the weight

    @classmethod
    def of(cls, batch: Batch) -> Self:
        columns = by_columns(batch.features)
        features = fingerprints([column_of(columns, j) for j in range(width_of(columns))])
        label = fingerprints([batch.labels])
        weights = np.ones(len(batch), np.int64) if batch.weights is None else batch.weights
        return cls(features, label, fingerprints([pa.array(part) for part in (weights, features, label)]))


class Sketches(NamedTuple):
    """A count-min sketch of each kind of `Digests`."""

    features: np.ndarray
    label: np.ndarray
    row: np.ndarray

    @property
    def n_rows(self) -> int:
        return int(self.row[0].sum())


@dataclass(frozen=True)
class Sketching:
    """The aggregate of `Sketches`. It counts rows and not their weights, so its sums are exact in any order."""

    def empty(self) -> Sketches:
        return Sketches._make(np.zeros((2, SKETCH_WIDTH), np.int64) for _ in Sketches._fields)

    def fold(self, sketches: Sketches, batch: Batch) -> Sketches:
        if len(batch):
            for digests, sketch in zip(Digests.of(batch), sketches, strict=True):
                add_to_sketch(digests, sketch)
        return sketches

    def merge(self, left: Sketches, right: Sketches) -> Sketches:
        return Sketches._make(map(np.add, left, right))


def above_noise(sketch: np.ndarray) -> np.ndarray:
    """What each bucket holds beyond what the many rare rows that share it would explain."""
    typical = np.median(sketch)
    return np.maximum(sketch - typical - _NOISE * max(np.median(abs(sketch - typical)), 1), 0)


def look_up(sketch: np.ndarray, digests: np.ndarray) -> np.ndarray:
    """The lesser of each digest's two buckets."""
    out = np.empty(len(digests))
    read_sketch(digests, sketch, out)
    return out
