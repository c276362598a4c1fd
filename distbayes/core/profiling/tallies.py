"""Counting a batch's rows by value and class."""

import numpy as np

from ..kernels.counting import tally


def tallied(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, shape: tuple[int, int]) -> np.ndarray:
    """The weight of each row number and class. A processor increments one integer many times faster than one float."""
    counts = np.zeros(shape, np.uint32 if weights is None else np.float64)
    tally(rows, labels, weights, counts)
    return counts
