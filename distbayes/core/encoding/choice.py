"""What is known of each kind of column once it has been profiled, and the encoder that follows from that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.values import simplest
from ..profiling.frequencies import Frequencies
from ..settings.classifiers import AUTO_CATEGORIES
from .cuts import quantile_cuts, ranked_cuts
from .encoders import UNCUT, Categories, Encoder, Intervals
from .policy import Policy

_RARE, COMMON = 5, 10  # observations: fewer than the first make a value rare, and the second is past all chance


@dataclass(frozen=True)
class CategoricalColumn:
    """Counts are in observations, which are rows unless there are weights."""

    ranked: np.ndarray  # the values, most frequent first
    counts: np.ndarray  # of those values
    total: float  # of all the rows in which a value is present
    complete: bool  # whether `ranked` holds every value
    missing: bool
    recount: Frequencies | None = None  # exact counts of the frequent values, if the first were only a summary

    def encoder(self, policy: Policy, feature: int, cap: int) -> Encoder:
        kept = int(min(policy.max_categories(cap), len(self.ranked)))
        if policy.pools_identifiers and self._holds_identifiers():
            kept = min(kept, int((self.counts >= COMMON * (1 - 1e-9)).sum()))  # such as "guest"
        pooled = kept < len(self.ranked) or not self.complete
        return Categories(simplest(np.sort(self.ranked[:kept])), pooled, self.missing)

    def _holds_identifiers(self) -> bool:
        """Categories that hold a row or two would only take smoothing mass away from the rare classes."""
        if self.complete and len(self.ranked) <= AUTO_CATEGORIES:
            return is_nearly_unique(len(self.ranked), self.total)
        return self.counts[self.counts >= _RARE * (1 - 1e-9)].sum() < self.total / 4 * (1 - 1e-9)


def is_nearly_unique(n_values: int, n_observations: float) -> bool:
    return n_values > max(50, 0.9 * n_observations * (1 + 1e-9))


@dataclass(frozen=True)
class NumericColumn:
    values: np.ndarray  # in any order, and possibly repeated
    counts: np.ndarray  # of observations, per value and class
    missing: bool

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        return _grouped(self.values, self.counts)

    @cached_property
    def finite(self) -> tuple[np.ndarray, np.ndarray]:
        """As floats, with each infinity counted as the nearest finite value."""
        values, counts = self._distinct
        finite = values[np.isfinite(values)]
        return _grouped(np.clip(values.astype(np.float64), *(finite[[0, -1]] if len(finite) else (0, 0))), counts)

    @cached_property
    def _ranked_cuts(self) -> np.ndarray:
        return ranked_cuts(*self.finite)

    def needs_cuts(self, policy: Policy, feature: int, cap: int) -> bool:
        return policy.needs_cuts(feature, self._distinct[0], cap)

    def encoder(self, policy: Policy, feature: int, cap: int) -> Encoder:
        values, counts = self._distinct
        if not self.needs_cuts(policy, feature, cap):
            order = np.argsort(-np.round(counts.sum(axis=1) / counts.sum(), 13), kind="stable")
            ranked = CategoricalColumn(values[order], counts.sum(axis=1)[order], counts.sum(), True, self.missing)
            return ranked.encoder(policy, feature, cap)
        if policy.n_bins == "auto":
            return Intervals(np.sort(self._ranked_cuts[: cap - 1]), self.missing)
        values, counts = self.finite
        return Intervals(quantile_cuts(values, counts.sum(axis=1), int(policy.n_bins or 0)), self.missing)


class UncutColumn:
    def encoder(self, policy: Policy, feature: int, cap: int) -> Encoder:
        return UNCUT


ColumnProfile = CategoricalColumn | NumericColumn | UncutColumn


def _grouped(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(values)
    values, counts = values[order], counts[order]
    firsts = np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1])))
    return (values, counts) if len(firsts) == len(values) else (values[firsts], np.add.reduceat(counts, firsts))
