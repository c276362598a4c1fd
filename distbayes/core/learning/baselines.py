"""Baselines come from the first pass's profile, so they cost a fit no reading."""

from collections.abc import Sequence

import numpy as np

from ..encoding.baselines import Baseline
from ..encoding.encoders import Encoder, Intervals
from ..profiling.histogram import Histogram
from .profile import Profile, Summary


def baselines_of(profile: Profile, encoders: Sequence[Encoder]) -> dict[int, Baseline]:
    """By feature, for those that are cut or pooled. The counts of the others already hold every value."""
    return {
        j: _baseline(summary, isinstance(encoder, Intervals), profile.totals.rows)
        for j, summary in sorted(profile.summaries.items())
        if isinstance(encoder := encoders[j], Intervals) or encoder.pooled
    }


def _baseline(summary: Summary, is_cut: bool, n_rows: int) -> Baseline:
    if not isinstance(summary, Histogram):
        summary.consolidate()
        return Baseline.of_categories(None if summary.error else summary.parts[0][0], n_rows)
    order = np.argsort(summary.values)
    baseline = Baseline.of_numbers(summary.values[order], summary.counts.sum(axis=1)[order], n_rows, not summary.shift)
    return baseline if is_cut else Baseline(np.empty(0), np.zeros(1), baseline.known)
