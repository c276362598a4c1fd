"""Systematic sampling: evenly spaced draws, in proportion to some sizes."""

import numpy as np
from numpy import uint64

from ....kernels.jit import kernel


def systematic_sample(cumulative: np.ndarray, n_draws: int, phase: float) -> np.ndarray:
    """The item of each draw, in order, given the running sum of the sizes. `phase` is at least 0 and below 1."""
    drawn = np.zeros(n_draws + 1, np.uint32)
    if 0 < cumulative[-1] < np.inf:
        _draw(cumulative, n_draws / cumulative[-1], phase, drawn)
    return drawn[:-1]


@kernel
def _draw(cumulative: np.ndarray, rate: float, phase: float, drawn: np.ndarray) -> None:
    """Each item claims the first draw that its forerunners leave. Unlike a search, this has no branches."""
    spare = len(drawn) - 1
    for item in range(1, len(cumulative)):
        drawn[uint64(min(int(cumulative[item - 1] * rate - phase + 1), spare))] = item
    latest = drawn[0]
    for draw in range(spare):  # a draw that nobody claimed goes to the same item as the one before
        drawn[draw] = latest = max(latest, drawn[draw])
