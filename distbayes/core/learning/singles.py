"""Each feature's count table straight from an exact profile, which spares naive Bayes its second pass."""

import numpy as np
import pyarrow as pa

from ..counting.counts import Counting, Counts
from ..counting.tables import Tables
from ..data.values import canonical
from ..encoding.encoders import encode, missing_code
from ..profiling.histogram import Histogram
from .profile import Profile, Summary


def singles_from_profile(profile: Profile, counting: Counting) -> Counts | None:
    """What a pass of `counting` would give, or None if the profile has rounded or dropped something that it needs."""
    encoding, n_classes = counting.encoding, len(profile.classes)
    layout = counting.layout(encoding, profile.classes, profile.totals)
    exact = {j: _exact_counts(summary, n_classes) for j, summary in profile.summaries.items()}
    if profile.uncut or not layout.dense.all() or None in exact.values():
        return None
    tables = Tables.zeros(layout, np.float64 if profile.is_weighted else np.int64)
    for j, (encoder, table) in enumerate(zip(encoding.encoders, tables.unpacked(), strict=True)):
        if found := exact.get(j):
            values, counts = found
            encode(encoder, canonical(values), codes := np.empty(len(values), encoding.code_type), is_counting=True)
            np.add.at(table, codes, counts.astype(table.dtype))
        if j in profile.missing:
            table[missing_code(encoder)] = profile.missing[j]
    return Counts(encoding, profile.classes, tables, profile.totals)


def _exact_counts(summary: Summary, n_classes: int) -> tuple[pa.Array, np.ndarray] | None:
    if isinstance(summary, Histogram):
        return None if summary.shift else (pa.array(summary.values), summary.counts)
    values, counts = summary.consolidate()
    return None if summary.error or summary.n_classes < n_classes else (values, counts)
