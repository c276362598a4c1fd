"""Hashes of raw rows, and the aggregate that finds which rows and classes are common."""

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
        return cls(features, label, fingerprints([pa.array(own) for own in (weights, features, label)]))


@dataclass(frozen=True)
class Census:
    """A count-min sketch for each kind of `Digests`. Its counts are of rows, so they are exact in any order."""

    def empty(self) -> np.ndarray:
        return np.zeros((len(Digests._fields), 2, SKETCH_WIDTH), np.int64)

    def fold(self, sketches: np.ndarray, batch: Batch) -> np.ndarray:
        if len(batch):
            for digests, sketch in zip(Digests.of(batch), sketches, strict=True):
                add_to_sketch(digests, sketch)
        return sketches

    def merge(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return left + right


def above_noise(sketch: np.ndarray) -> np.ndarray:
    """What each bucket holds beyond what the many rare rows that share it would explain."""
    typical = np.median(sketch)
    return np.maximum(sketch - typical - _NOISE * max(np.median(abs(sketch - typical)), 1), 0)


def estimates(sketch: np.ndarray, digests: np.ndarray) -> np.ndarray:
    out = np.empty(len(digests))
    read_sketch(digests, sketch, out)
    return out
