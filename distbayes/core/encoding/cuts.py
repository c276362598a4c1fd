"""Where to cut a numeric column, given its sorted distinct values and their counts per class."""

import heapq
import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..data.values import all_whole, in_single_precision
from ..kernels.entropy import TIE, running_entropies

MAX_BINS = 64


def ranked_cuts(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The default cuts, most informative first, so that any number of the first ones can be kept."""
    positions = np.array(list(islice(_mdl_positions(counts), MAX_BINS - 1)), np.int64)
    cuts = _between(values, positions)
    if len(cuts) >= 3:
        return cuts
    # A feature that matters only jointly with others has no MDL cut, but must survive.
    quartiles = quantile_cuts(values, counts.sum(axis=1), 4)
    quartiles = np.roll(quartiles, -(len(quartiles) // 2))  # the median first
    return np.concatenate((cuts, quartiles[~np.isin(np.searchsorted(values, quartiles), positions)]))


def quantile_cuts(values: np.ndarray, counts: np.ndarray, n_bins: int) -> np.ndarray:
    """The bins of the averaged inverted CDF. A value that fills several quantiles gets its own bin."""
    cumulative = np.cumsum(counts)
    targets = cumulative[-1] * (np.linspace(0, 100, n_bins + 1) / 100)
    slack = 0 if (counts == np.floor(counts)).all() else cumulative[-1] * TIE  # fractional weights round
    at = np.minimum(np.searchsorted(cumulative, targets - slack), len(values) - 1)
    in_gap = (cumulative[at] <= targets + slack) & (at < len(values) - 1)
    hit, times = np.unique(at[~in_gap], return_counts=True)
    gaps = np.concatenate((at[in_gap], hit[(times > 1) & (hit < len(values) - 1)])) + 1
    on_values = np.setdiff1d(at[1:-1][~in_gap[1:-1]], [0])  # such a value starts a bin
    return _between(values, np.union1d(gaps, on_values))


def _between(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Cuts halfway from the value at each position to the one before."""
    below, above = values[positions - 1], values[positions]
    halfway = np.maximum(below / 2 + above / 2, np.nextafter(below, above))
    if all_whole(values):
        return halfway
    # Where float32 rounding changes, a cut puts any number in the same bin as float32 and as float64.
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = halfway.astype(np.float32)
        cuts = _least_rounding_to(narrow)
        cuts = np.where(cuts > below, cuts, _least_rounding_to(np.nextafter(narrow, np.float32(np.inf))))
    return np.where((below < cuts) & (cuts <= above) & (halfway != 0), cuts, halfway)


def as_shown(cuts: np.ndarray) -> np.ndarray:
    """For people: 0.15, rather than the least number that float32 rounds to 0.15."""
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = cuts.astype(np.float32)
        return np.where(_least_rounding_to(narrow) == cuts, in_single_precision(narrow.astype(np.float64)), cuts)


def _least_rounding_to(narrow: np.ndarray) -> np.ndarray:
    boundary = (narrow.astype(np.float64) + np.nextafter(narrow, np.float32(-np.inf))) / 2
    return np.where(boundary.astype(np.float32) == narrow, boundary, np.nextafter(boundary, np.inf))


def _mdl_positions(counts: np.ndarray) -> Iterator[int]:
    """Fayyad and Irani's cuts, as the position of the first value above each, best gain first."""
    total = counts.sum()
    waiting: list[tuple[float, int, int, int]] = []

    def consider(start: int, stop: int) -> None:
        if accepted := _best_split(counts[start:stop]):
            gain, position = accepted
            heapq.heappush(waiting, (-round(gain / total, 12), start + position, start, stop))

    consider(0, len(counts))
    while waiting:
        _, position, start, stop = heapq.heappop(waiting)
        yield position
        consider(start, position)
        consider(position, stop)


def _best_split(counts: np.ndarray) -> tuple[float, int] | None:
    """The total gain and position of the best cut, if it pays for its description."""
    if len(counts) < 2:
        return None
    (below, totals), (above, _) = _running(counts), _running(counts[::-1].copy())
    remaining, n = below[:-1] + above[-2::-1], totals.sum()
    at = int(np.argmax(remaining <= remaining.min() + TIE * n))
    gain, left = below[-1] - remaining[at], counts[: at + 1].sum(axis=0)
    right = counts[at + 1 :].sum(axis=0)
    k = np.count_nonzero(totals)
    description = (
        math.log(max(n - 1, 1))
        + math.log(3 ** int(k) - 2)
        - k * below[-1] / n
        + np.count_nonzero(left) * below[at] / left.sum()
        + np.count_nonzero(right) * above[-2 - at] / right.sum()
    )
    return (gain, at + 1) if gain > max(description, TIE * n) else None


def _running(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    totals, entropies = np.zeros(counts.shape[1]), np.empty(len(counts))
    running_entropies(counts, totals, np.zeros_like(totals), entropies)
    return entropies, totals
