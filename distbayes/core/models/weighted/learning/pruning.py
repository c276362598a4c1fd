"""Dropping the last links of chains that do not pay for their cells.

To second order, fixing a weight at 0 and moving the others to make up for it costs its square over twice its variance
(Hassibi and Stork, 1993).
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

_LEAST_GAIN, _LEAST_SHARE = 0.1, 2e-4  # that a link of few cells must gain: in the summed loss, and as a share of it
_CELLS_PER_GAIN = 20_000  # a link must gain as much again for each so many cells


class Pruned(NamedTuple):
    ends: np.ndarray  # where each chain's links now end among the weights
    weights: np.ndarray
    cost: float  # the expected rise in the loss
    n_cells: float


def prune(
    weights: np.ndarray,
    covariance: np.ndarray,
    loss_of: Callable[[np.ndarray], float],
    places: list[slice],
    cells: np.ndarray,
    max_cells: float,
) -> Pruned:
    """Drop links while they gain too little, or while the chains have more than `max_cells`.

    `places` says where each chain's links lie among the `weights`, and `cells` how many cells each link has.
    """
    least_gain = max(_LEAST_GAIN, _LEAST_SHARE * loss_of(weights))
    path = list(_path(weights, covariance, places, cells, max_cells, least_gain))
    path = [step for step in path if step.n_cells <= max_cells] or path[-1:]
    first_loss = loss_of(path[0].weights)

    def is_too_costly(step: Pruned) -> bool:
        """Whether the loss rose far more than was estimated, as it may where the classes are well separated."""
        return loss_of(step.weights) - first_loss > 2 * (step.cost - path[0].cost) + least_gain

    if not is_too_costly(path[-1]):
        return path[-1]
    return path[bisect_left(path, True, lo=1, key=is_too_costly) - 1]


def _path(
    weights: np.ndarray,
    covariance: np.ndarray,
    places: list[slice],
    cells: np.ndarray,
    max_cells: float,
    least_gain: float,
) -> Iterator[Pruned]:
    """The chains as they are, and then with one link after another dropped, the least useful first."""
    firsts, ends = np.array([(place.start, place.stop) for place in places], np.int64).reshape(-1, 2).T
    variances, cost, n_cells = covariance.diagonal().copy(), 0.0, cells.sum()
    dropped = np.empty(((ends - firsts).sum(), len(weights)))  # the covariance is now less `dropped.T @ dropped`
    yield Pruned(ends.copy(), weights, cost, n_cells)
    for n_dropped in range(len(dropped)):
        chains = np.flatnonzero(ends > firsts)
        lasts = ends[chains] - 1
        gains = weights[lasts] ** 2 / (2 * variances[lasts])
        worth = gains / (1 + cells[lasts] / _CELLS_PER_GAIN)
        if n_cells > max_cells:
            worth *= 1 + 100 / cells[lasts]  # a small link would hardly bring the budget nearer
        elif worth.min() > least_gain:
            return
        link = lasts[least := worth.argmin()]
        column = covariance[link] - dropped[:n_dropped, link] @ dropped[:n_dropped]
        weights = weights - column * (weights[link] / column[link])
        dropped[n_dropped] = column / np.sqrt(column[link])
        variances -= dropped[n_dropped] ** 2
        ends[chains[least]] -= 1
        cost, n_cells = cost + gains[least], n_cells - cells[link]
        yield Pruned(ends.copy(), weights, cost, n_cells)
