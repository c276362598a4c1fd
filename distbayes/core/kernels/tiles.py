"""Streaming a column through short loops that each vectorise or unroll."""

import numpy as np

from .intrinsics import prefetch
from .jit import inlined

TILE = 256  # rows
_CACHE_LINE = 64


@inlined
def fetch_ahead(values: np.ndarray, start: int) -> None:
    """Prefetch a later tile than the one at `start`. The processor itself stops doing so between such loops."""
    for ahead in range(2 * TILE, 3 * TILE, _CACHE_LINE // values.itemsize):
        prefetch(values, start + ahead)
