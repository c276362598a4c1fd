"""Where to cut a numeric column, given its sorted distinct values and their counts per class."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..data.values import all_whole, widened_from_float32
from ..kernels.entropy import TIE, best_mdl_cut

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


def even_cuts(values: np.ndarray, counts: np.ndarray, n_bins: int) -> np.ndarray:
    """Up to `n_bins` bins of about equal counts. A common value takes only one, and leaves more for the others."""
    if len(values) <= n_bins:
        return _between(values, np.arange(1, len(values)))
    ascending = np.sort(counts)
    shares = np.cumsum(ascending)[-n_bins:] / np.arange(1, n_bins + 1)  # of a bin, if each commoner value has its own
    capped = np.minimum(counts, shares[np.flatnonzero(ascending[-n_bins:] <= shares)[-1]])
    bins = (np.cumsum(capped) - capped / 2) * n_bins // capped.sum()
    return _between(values, np.flatnonzero(np.diff(bins)) + 1)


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
        return np.where(_least_rounding_to(narrow) == cuts, widened_from_float32(narrow.astype(np.float64)), cuts)


def _least_rounding_to(narrow: np.ndarray) -> np.ndarray:
    boundary = (narrow.astype(np.float64) + np.nextafter(narrow, np.float32(-np.inf))) / 2
    return np.where(boundary.astype(np.float32) == narrow, boundary, np.nextafter(boundary, np.inf))


def _mdl_positions(counts: np.ndarray) -> Iterator[int]:
    """Fayyad and Irani's cuts, as the position of the first value above each, best gain first."""
    total, (below, above), (sums, terms) = counts.sum(), np.empty((2, len(counts))), np.empty((2, counts.shape[1]))
    waiting: list[tuple[float, int, int, int]] = []

    def consider(start: int, stop: int) -> None:
        gain, position = best_mdl_cut(counts[start:stop], below, above, sums, terms) if stop - start > 1 else (0, 0)
        if position:
            heapq.heappush(waiting, (-round(gain / total, 12), start + position, start, stop))

    consider(0, len(counts))
    while waiting:
        _, position, start, stop = heapq.heappop(waiting)
        yield position
        consider(start, position)
        consider(position, stop)
