"""The aggregate that summarises every column."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ..counting.counts import Counts
from ..data.batch import Batch, Totals, by_columns, column_of
from ..data.values import dtype_of, holds_text, is_missing, mixed_kinds, naming
from ..encoding.classes import Classes
from ..encoding.encoders import Intervals
from ..encoding.policy import Policy
from ..profiling.frequencies import EXACT_VALUES, Frequencies
from ..profiling.histogram import EXACT_CELLS, Histogram
from ..settings.classifiers import Settings
from ..settings.values import format_size, parse_size

Summary = Frequencies | Histogram
Focus = Callable[[pa.Array], np.ndarray]

_FEWEST_CELLS = 1024


@dataclass
class Profile:
    classes: Classes
    totals: Totals = field(default_factory=Totals)
    summaries: dict[int, Summary] = field(default_factory=dict)  # by feature, once it has shown a value
    missing: set[int] = field(default_factory=set)  # the features with missing values
    uncut: set[int] = field(default_factory=set)  # the numeric features that are left as they are


@dataclass(frozen=True)
class Profiling:
    """Summarises all the features or, given a `focus`, some of the rows of some of them."""

    policy: Policy
    focus: Mapping[int, Focus] | None = None

    @property
    def _budget(self) -> int:
        """A small budget is meant for the tables, and should not make the cuts inexact."""
        return max(self.policy.budget, parse_size(Settings.max_table_size))

    def empty(self) -> Profile:
        return Profile(Classes.none(self.policy.schema.label))

    def fold(self, profile: Profile, batch: Batch) -> Profile:
        profile.totals += batch.totals
        if not len(batch):
            return profile
        classes, labels = profile.classes.absorb(batch)
        if classes is not profile.classes:
            profile = self.merge(profile, Profile(classes))
        features = by_columns(batch.features)
        for j in self.focus or range(len(self.policy.schema.names)):
            column = column_of(features, j)
            rows = None
            if self.focus and column.null_count < len(column):
                rows = np.flatnonzero(self.focus[j](column))
                column = column.take(rows)
            if (missing := is_missing(column)) is not None:
                profile.missing.add(j)
            if len(column) and (missing is None or not missing.all()):
                weights = batch.weights if rows is None or batch.weights is None else batch.weights[rows]
                with naming(self.policy.schema.names[j]):
                    self._add(profile, j, column, labels if rows is None else labels[rows], weights)
        return self._checked(profile)

    def _add(self, profile: Profile, j: int, column: pa.Array, labels: np.ndarray, weights: np.ndarray | None) -> None:
        if self.policy.leaves_uncut(j, dtype_of(column)):
            profile.uncut.add(j)
            return
        if j not in profile.summaries:
            profile.summaries[j] = self._new(j, dtype_of(column), profile.classes)
        summary = profile.summaries[j]
        if isinstance(summary, Frequencies):
            summary.add(column, weights)
        elif holds_text(column):
            raise mixed_kinds()
        else:
            summary.add(column, labels, weights)

    def merge(self, left: Profile, right: Profile) -> Profile:
        classes = left.classes.union(right.classes)
        summaries: dict[int, Summary] = {}
        for part in (left, right):
            for j, summary in part.summaries.items():
                with naming(self.policy.schema.names[j]):
                    if isinstance(summary, Histogram):
                        merged = summaries.setdefault(j, self._new(j, summary.dtype, classes))
                        if not isinstance(merged, Histogram):
                            raise mixed_kinds()
                        merged.add_histogram(summary, part.classes.codes_in(classes))
                    else:
                        merged = summaries.get(j, Frequencies(summary.limit))
                        if not isinstance(merged, Frequencies):
                            raise mixed_kinds()
                        summaries[j] = merged.merge(summary)
        totals, missing, uncut = left.totals + right.totals, left.missing | right.missing, left.uncut | right.uncut
        return self._checked(Profile(classes, totals, summaries, missing, uncut))

    def of_counts(self, counts: Counts) -> Profile:
        """The profile of rows that were counted with one category per value."""
        profile = Profile(counts.classes, counts.totals)
        if not counts.totals.rows:
            return profile
        for j, (encoder, table) in enumerate(zip(counts.encoding.encoders, counts.singles().unpacked(), strict=True)):
            if encoder.missing:
                profile.missing.add(j)
            if isinstance(encoder, Intervals):
                profile.uncut.add(j)
            elif len(values := encoder.values):
                per_class = table[: len(values)].astype(np.float64)
                summary = profile.summaries[j] = self._new(j, values.dtype, counts.classes)
                if isinstance(summary, Histogram):
                    summary.add_counts(values, per_class, np.arange(len(counts.classes)))
                else:
                    summary.add_counts(values, per_class.sum(axis=1))
        return profile

    def _new(self, j: int, dtype: np.dtype, classes: Classes) -> Summary:
        if self.policy.is_categorical(j, dtype):
            return Frequencies(max(self.policy.max_categories(), EXACT_VALUES))
        cells = EXACT_CELLS
        while cells > _FEWEST_CELLS and cells * (len(classes) + 1) * 8 * self.policy.n_numeric > self._budget:
            cells //= 2
        return Histogram(len(classes), cells, dtype)

    def _checked(self, profile: Profile) -> Profile:
        sizes = {self.policy.schema.names[j]: summary.nbytes for j, summary in profile.summaries.items()}
        if sum(sizes.values()) > self._budget:
            largest = ", ".join(map(repr, sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]))
            raise ValueError(
                f"The distinct values of the columns, for {len(profile.classes):,} classes, need more than the "
                f"max_table_size of {format_size(self._budget)}. Raise that, set max_categories, or leave out "
                f"the largest columns: {largest}."
            )
        return profile
