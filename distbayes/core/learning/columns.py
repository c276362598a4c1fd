"""From a profile to a description of each column, with a closer look at whatever the profile left in doubt."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..contracts.aggregate import Learner, Prepared
from ..data.batch import Batch
from ..data.text import is_text, large
from ..data.values import NO_VALUES
from ..encoding.choice import COMMON, CategoricalColumn, ColumnProfile, NumericColumn, UncutColumn, is_nearly_unique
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
                recount = summary if recounted else None
                columns[j] = CategoricalColumn(ranked, counts / unit, present / unit, complete, missing, recount)
                if not recounted and summary.error and len(candidates := summary.candidates(total)):
                    focus[j] = Among(candidates)
        if not focus:
            return (yield from _without_heavy_identifiers(columns, profile, policy)) if profile.is_weighted else columns
        closer = yield Profiling(policy, focus, by_class=True)
        check_same_rows(profile, closer)
        summaries, recounted = closer.summaries, True


def _without_heavy_identifiers(
    columns: list[ColumnProfile], profile: Profile, policy: Policy
) -> Learner[list[ColumnProfile]]:
    """One heavy row makes its identifier look like a common value. So doubtful columns are counted again, by rows."""
    doubtful = {
        j: own
        for j, own in enumerate(columns)
        if isinstance(own, CategoricalColumn)
        and len(own.ranked)
        and (not own.complete or is_nearly_unique(len(own.ranked), profile.totals.rows / 4))
    }
    if not doubtful or not policy.pools_identifiers:
        return columns
    values = {j: pa.array(own.ranked) for j, own in doubtful.items()}
    focus: dict[int, Focus] = {j: Among(large(own) if is_text(own.type) else own) for j, own in values.items()}
    by_rows = yield Prepared(Profiling(policy, focus), Batch.without_weights)
    check_same_rows(profile, by_rows)
    for j, own in doubtful.items():
        ranked, n_rows = by_rows.summaries[j].ranked(profile.totals.rows)
        if n_rows[n_rows > 1].sum() < (n_rows.sum() if own.complete else profile.totals.rows) / 4:
            kept = np.isin(own.ranked, ranked[n_rows >= COMMON])
            columns[j] = replace(own, ranked=own.ranked[kept], counts=own.counts[kept], complete=False)
    return columns
