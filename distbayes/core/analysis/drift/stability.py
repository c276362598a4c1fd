"""The population stability index of one feature, over cells that are large enough to keep chance quiet."""

from dataclasses import dataclass

import numpy as np

from ...encoding.encoders import Intervals
from .references import Reference

CELL_ROWS = 25  # the fewest rows that a cell may be expected to hold in the smaller of the two sets
_BINS = 10
_LEAST_SHARE = 1e-4  # that an empty cell is taken to have, or half a row if that is more


@dataclass(frozen=True, eq=False)
class Stability:
    """The shares of each group of codes, then of the missing values, and last of the unseen ones."""

    groups: list[np.ndarray]
    before: np.ndarray
    now: np.ndarray
    psi: float
    unseen: float  # all of them, and not only those beyond chance; NaN if the model cannot tell


def stability(reference: Reference, weights: np.ndarray, n_fitted: int, n_rows: int) -> Stability:
    """`weights` are those of the new rows, by code, and then by whether the value is unseen."""
    before, (seen, unseen) = reference.shares, (weights / weights.sum()).T.copy()
    n_present, n_smaller = n_fitted * before[:-1].sum(), min(n_fitted, n_rows)
    has_turned_over = not reference.can_tell_unseen and _has_turned_over(reference, seen, n_fitted, n_rows)
    if has_turned_over:
        unseen[-2], seen[-2] = seen[-2], 0
    # The chance that one more row holds a new value is about the share of values seen once, which is at most this.
    by_chance = max(reference.n_known, 2) / n_present * (1 - seen[-1]) if n_present else 0
    excess = unseen * max(0, 1 - by_chance / unseen.sum()) if unseen.any() else unseen
    now = seen + unseen - excess
    if isinstance(reference.encoder, Intervals):
        groups = _runs_of_bins(before[:-1], n_bins=int(np.clip(n_smaller // CELL_ROWS, 2, _BINS)))
    else:
        groups = _large_categories_and_the_rest(reference, now[:-1], n_fitted, n_smaller)
    before = np.array([*(before[group].sum() for group in groups), before[-1], 0])
    now = np.array([*(now[group].sum() for group in groups), now[-1], excess.sum()])
    psi = psi_of(before, now, n_smaller)
    return Stability(groups, before, now, psi, unseen.sum() if reference.can_tell_unseen or has_turned_over else np.nan)


def psi_of(before: np.ndarray, now: np.ndarray, n_smaller: float) -> float:
    expected, actual = np.maximum([before, now], max(_LEAST_SHARE, 0.5 / n_smaller))
    return float((actual - expected) @ np.log(actual / expected))


def _has_turned_over(reference: Reference, seen: np.ndarray, n_fitted: int, n_rows: int) -> bool:
    """Whether a pooled column has lost all its recurring values, which is taken to mean that the rest are new too."""
    if isinstance(reference.encoder, Intervals):
        return False
    recurring = np.flatnonzero(reference.shares[:-2] * n_fitted >= 10)
    n_expected = reference.shares[recurring].sum() * n_rows
    return len(recurring) >= 10 and n_expected >= CELL_ROWS and not seen[recurring].any()


def _runs_of_bins(shares: np.ndarray, n_bins: int) -> list[np.ndarray]:
    """Neighbouring bins, joined into about `n_bins` of equal share."""
    middles = (np.cumsum(shares) - shares / 2) / shares.sum()
    occupied = np.flatnonzero(shares)
    steps = np.diff(np.floor(np.round(middles[occupied] * n_bins, 9)))
    return np.split(np.arange(len(shares)), occupied[1:][steps > 0])


def _large_categories_and_the_rest(
    reference: Reference, now: np.ndarray, n_fitted: int, n_smaller: int
) -> list[np.ndarray]:
    before = reference.shares[:-1]
    is_large = (before + now) / 2 * n_smaller >= CELL_ROWS
    if not reference.is_complete:  # a rare value that escaped the pool did so by luck, and will look rarer now
        is_large &= before * n_fitted >= CELL_ROWS
    is_large[-1] = False
    return [*np.flatnonzero(is_large)[:, None], np.flatnonzero(~is_large)]
