"""Each feature's count table straight from a profile, which spares naive Bayes its second pass."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..counting.counts import Counting, Counts
from ..counting.tables import Tables
from ..data.values import canonical
from ..encoding.choice import CategoricalColumn, ColumnProfile
from ..encoding.encoders import Encoder, code_type, encode, missing_code
from ..profiling.histogram import Histogram
from .profile import Profile, Summary


def singles_from_profile(profile: Profile, columns: Sequence[ColumnProfile], counting: Counting) -> Counts | None:
    """What a pass of `counting` would give, or None if the profile has lost something that it needs."""
    encoding = counting.encoding
    layout = counting.layout(encoding, profile.classes, profile.totals)
    suffices = all(_suffices(summary, profile) for summary in profile.summaries.values())
    if profile.uncut or not layout.dense.all() or not suffices:
        return None
    tables = Tables.zeros(layout, np.float64 if profile.is_weighted else np.int64)
    for j, (encoder, table) in enumerate(zip(encoding.encoders, tables.unpacked(), strict=True)):
        if j in profile.summaries:
            _fill(table, encoder, profile.summaries[j], columns[j])
        if j in profile.missing:
            table[missing_code(encoder)] = profile.missing[j]
    return Counts(encoding, profile.classes, tables, profile.totals)


def _suffices(summary: Summary, profile: Profile) -> bool:
    if isinstance(summary, Histogram):
        return not summary.shift
    # The pooled count of an inexact summary is a difference, which would lose light rows beside heavy ones.
    return summary.n_classes == len(profile.classes) and not (summary.error and profile.is_weighted)


def _fill(table: np.ndarray, encoder: Encoder, summary: Summary, column: ColumnProfile) -> None:
    """With the counts of the rows in which the feature is present."""

    def add(values: pa.Array, counts: np.ndarray) -> None:
        encode(encoder, canonical(values), codes := np.empty(len(values), code_type([encoder.size])), is_counting=True)
        np.add.at(table, codes, counts.astype(table.dtype))

    if isinstance(summary, Histogram):
        add(pa.array(summary.values), summary.counts)
    elif not summary.error:
        add(*summary.consolidate())
    else:  # every category was recounted, and all the other rows are pooled
        if isinstance(column, CategoricalColumn) and column.recount:
            add(*column.recount.consolidate())
        table[encoder.other_code] += (summary.class_totals - table.sum(axis=0)).astype(table.dtype)
