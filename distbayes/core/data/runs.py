"""Runs that lie end to end in one array."""

from collections.abc import Iterable

import numpy as np


def run_bounds(lengths: Iterable[int]) -> np.ndarray:
    """Where each run starts, and then where the last one ends."""
    return np.cumsum([0, *lengths])
