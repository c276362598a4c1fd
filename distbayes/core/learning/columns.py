"""From a profile to a description of each column, with a closer look at whatever the profile left in doubt."""

import numpy as np

from ..contracts.aggregate import Learner
from ..data.values import NO_VALUES
from ..encoding.choice import CategoricalColumn, ColumnProfile, NumericColumn, UncutColumn
from ..encoding.policy import Policy
from ..profiling.frequencies import Among
from ..profiling.histogram import Histogram, Within
from .checks import check_same_rows
from .profile import Focus, Profile, Profiling

_ALL_MISSING = CategoricalColumn(NO_VALUES, counts=NO_VALUES, total=0, complete=True, missing=True)


def describe_columns(profile: Profile, policy: Policy, refine_cuts: bool) -> Learner[list[ColumnProfile]]:
    """A closer look costs a pass. It recounts the frequent values of a huge vocabulary and, if `refine_cuts`,
    splits the cells of a histogram that are too heavy to cut within the stated rank error."""
    total, n_features = profile.totals.weight, len(policy.schema.names)
    unit = profile.totals.unit
    columns: list[ColumnProfile] = [UncutColumn() if j in profile.uncut else _ALL_MISSING for j in range(n_features)]
    settled: dict[int, list[tuple[np.ndarray, np.ndarray]]] = {}
    weights: dict[int, float] = {}  # of the rows in which each feature is present, from the first look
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
                    columns[j] = NumericColumn(values, counts / unit, missing)
            else:
                # The counts of a summary depend on the order of the rows, so none is believed until it is recounted.
                summary.consolidate()
                least = total / summary.limit if recounted else np.inf if summary.error else 0
                ranked, counts = summary.ranked(total, above=least)
                present, complete = weights.setdefault(j, summary.weight), not (recounted or summary.error)
                columns[j] = CategoricalColumn(ranked, counts / unit, present / unit, complete, missing)
                if not recounted and summary.error and len(candidates := summary.candidates(total)):
                    focus[j] = Among(candidates)
        if not focus:
            return columns
        closer = yield Profiling(policy, focus)
        check_same_rows(profile, closer)
        summaries, recounted = closer.summaries, True
