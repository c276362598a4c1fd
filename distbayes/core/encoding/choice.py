"""From a profile to encoders, with a closer look at whatever the profile left in doubt."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.values import NO_VALUES, simplest
from ..learning.profile import Focus, Profile
from ..profiling.frequencies import Among, Frequencies
from ..profiling.histogram import Histogram, Within
from .cuts import quantile_cuts, ranked_cuts
from .encoders import UNCUT, Categories, Encoder, Intervals
from .policy import Policy


@dataclass(frozen=True)
class CategoricalColumn:
    ranked: np.ndarray  # the values, most frequent first
    complete: bool  # whether those are all of them
    missing: bool

    def encoder(self, policy: Policy, feature: int, cap: int) -> Encoder:
        kept = int(min(policy.max_categories(cap), len(self.ranked)))
        pooled = kept < len(self.ranked) or not self.complete
        return Categories(simplest(np.sort(self.ranked[:kept])), pooled, self.missing)


@dataclass(frozen=True)
class NumericColumn:
    values: np.ndarray  # in any order, and possibly repeated
    counts: np.ndarray  # per value and class
    missing: bool

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        return _grouped(self.values, self.counts)

    @cached_property
    def _finite(self) -> tuple[np.ndarray, np.ndarray]:
        """As floats, with each infinity counted as the nearest finite value."""
        values, counts = self._distinct
        finite = values[np.isfinite(values)]
        return _grouped(np.clip(values.astype(np.float64), *(finite[[0, -1]] if len(finite) else (0, 0))), counts)

    @cached_property
    def _ranked_cuts(self) -> np.ndarray:
        return ranked_cuts(*self._finite)

    def encoder(self, policy: Policy, feature: int, cap: int) -> Encoder:
        values, counts = self._distinct
        if not policy.needs_cuts(feature, values, cap):
            order = np.argsort(-np.round(counts.sum(axis=1) / counts.sum(), 13), kind="stable")
            return CategoricalColumn(values[order], True, self.missing).encoder(policy, feature, cap)
        if policy.n_bins == "auto":
            return Intervals(np.sort(self._ranked_cuts[: cap - 1]), self.missing)
        values, counts = self._finite
        return Intervals(quantile_cuts(values, counts.sum(axis=1), int(policy.n_bins or 0)), self.missing)


class UncutColumn:
    def encoder(self, policy: Policy, feature: int, cap: int) -> Encoder:
        return UNCUT


Column = CategoricalColumn | NumericColumn | UncutColumn
_ALL_MISSING = CategoricalColumn(NO_VALUES, complete=True, missing=True)


def _grouped(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(values)
    values, counts = values[order], counts[order]
    firsts = np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1])))
    return (values, counts) if len(firsts) == len(values) else (values[firsts], np.add.reduceat(counts, firsts))


def describe_columns(
    profile: Profile, n_features: int, look_closer: Callable[[dict[int, Focus]], Profile], refine_cuts: bool
) -> list[Column]:
    """`look_closer` costs a pass. It recounts the frequent values of a huge vocabulary, and splits
    the cells of a histogram that are too heavy to cut within the promised rank error."""
    total = profile.totals.weight
    columns: list[Column] = [UncutColumn() if j in profile.uncut else _ALL_MISSING for j in range(n_features)]
    settled: dict[int, list[tuple[np.ndarray, np.ndarray]]] = {}
    weights: dict[int, float] = {}
    summaries, recounted = profile.summaries, False
    while True:
        focus: dict[int, Focus] = {}
        for j, summary in summaries.items():
            missing = j in profile.missing
            if isinstance(summary, Histogram):
                coarse = summary.coarse_cells(weights.setdefault(j, summary.counts.sum())) & refine_cuts
                settled.setdefault(j, []).append((summary.values[~coarse], summary.counts[~coarse]))
                if coarse.any():
                    focus[j] = Within(summary.index.keys[coarse], summary.shift)
                else:
                    values, counts = map(np.concatenate, zip(*settled[j], strict=True))
                    columns[j] = NumericColumn(values, counts, missing)
            elif recounted:
                columns[j] = CategoricalColumn(summary.ranked(total, above=total / summary.limit), False, missing)
            else:
                columns[j] = _first_look(summary, total, missing)
                if summary.error and len(candidates := summary.candidates(total)):
                    focus[j] = Among(candidates)
        if not focus:
            return columns
        summaries, recounted = look_closer(focus).summaries, True


def _first_look(summary: Frequencies, total: float, missing: bool) -> CategoricalColumn:
    ranked = summary.ranked(total)
    return CategoricalColumn(ranked[:0] if summary.error else ranked, not summary.error, missing)
