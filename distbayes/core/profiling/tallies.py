"""Counting a batch's rows by value and class."""

import numpy as np

from ..kernels.counting import tally_in_turn
from ..kernels.jit import read_only
from ..kernels.tiles import TILE

_MOST_COPIES = 8


def tallied(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, shape: tuple[int, int], lowest: int = 0
) -> np.ndarray:
    """The weight of each integer from `lowest` on, by class. Any that the table lacks goes in its last row.

    An increment waits for the last one to the same cell, so the rows of a long batch take turns among copies of the
    table. It waits much longer for a float than for an integer.
    """
    n_copies = _MOST_COPIES if 2 * _MOST_COPIES * shape[0] * shape[1] <= len(values) else 1
    copies = np.zeros((n_copies, *shape), np.uint32 if weights is None else np.float64)
    tally_in_turn(read_only(values), lowest, labels, weights, copies.shape, np.empty(TILE, np.uint32), copies.ravel())
    return copies.sum(axis=0, dtype=copies.dtype) if n_copies > 1 else copies[0]


def class_counts(labels: np.ndarray, n_classes: int) -> np.ndarray:
    """As `np.bincount`, which is several times slower."""
    return tallied(np.zeros(len(labels), np.int32), labels, None, (1, n_classes))[0].astype(np.int64)


def occupied(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which rows of a table hold any count, and those rows as floats."""
    rows = np.flatnonzero(np.einsum("rc->r", counts))  # `any` and `sum` are slow along so short an axis
    return rows, counts[rows].astype(np.float64)
