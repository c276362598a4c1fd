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
from ..profiling.tallies import tallied
from ..settings.classifiers import Settings
from ..settings.values import format_size, parse_size

Summary = Frequencies | Histogram
Focus = Callable[[pa.Array], np.ndarray]

_FEWEST_CELLS, _FEW_CLASSES = 1024, 100


@dataclass
class Profile:
    classes: Classes
    totals: Totals = field(default_factory=Totals)
    summaries: dict[int, Summary] = field(default_factory=dict)  # by feature, once it has shown a value
    missing: dict[int, np.ndarray] = field(default_factory=dict)  # by feature that has any, the weight per class
    uncut: set[int] = field(default_factory=set)  # the numeric features that are left as they are
    is_weighted: bool = False


@dataclass(frozen=True)
class Profiling:
    """Summarises all the features or, given a `focus`, some of the rows of some of them."""

    policy: Policy
    focus: Mapping[int, Focus] | None = None
    by_class: bool = False  # whether categories too are counted per class, as long as the classes are few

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
        features, profile.is_weighted = by_columns(batch.features), batch.weights is not None
        for j in self.focus or range(len(self.policy.schema.names)):
            column, own_labels, weights = column_of(features, j), labels, batch.weights
            if self.focus and column.null_count < len(column):
                rows = np.flatnonzero(self.focus[j](column))
                column, own_labels = column.take(rows), labels[rows]
                weights = None if weights is None else weights[rows]
            if (missing := is_missing(column)) is not None:
                counts = tallied(missing.astype(np.int32), own_labels, weights, (2, len(classes)))[1]
                profile.missing[j] = profile.missing.get(j, np.zeros(len(classes))) + counts
            if len(column) and (missing is None or not missing.all()):
                with naming(self.policy.schema.names[j]):
                    self._add(profile, j, column, own_labels, weights)
        return self._checked(profile)

    def _add(self, profile: Profile, j: int, column: pa.Array, labels: np.ndarray, weights: np.ndarray | None) -> None:
        if self.policy.leaves_uncut(j, dtype_of(column)):
            profile.uncut.add(j)
            return
        if j not in profile.summaries:
            profile.summaries[j] = self._new(j, dtype_of(column), profile.classes)
        summary = profile.summaries[j]
        if isinstance(summary, Histogram) and holds_text(column):
            raise mixed_kinds()
        summary.add(column, labels=labels, weights=weights)

    def merge(self, left: Profile, right: Profile) -> Profile:
        classes = left.classes.union(right.classes)
        merged = Profile(classes, left.totals + right.totals, uncut=left.uncut | right.uncut)
        for part in (left, right):
            merged.is_weighted |= part.is_weighted
            places = part.classes.codes_in(classes)
            for j, counts in part.missing.items():
                merged.missing.setdefault(j, np.zeros(len(classes)))[places] += counts
            for j, summary in part.summaries.items():
                with naming(self.policy.schema.names[j]):
                    self._add_summary(merged, j, summary, places)
        return self._checked(merged)

    def _add_summary(self, profile: Profile, j: int, summary: Summary, classes: np.ndarray) -> None:
        if j not in profile.summaries:
            dtype = summary.dtype if isinstance(summary, Histogram) else np.dtype(object)
            profile.summaries[j] = self._new(j, dtype, profile.classes)
        own = profile.summaries[j]
        if isinstance(own, Histogram) and isinstance(summary, Histogram):
            own.add_histogram(summary, classes)
        elif isinstance(own, Frequencies) and isinstance(summary, Frequencies):
            own.add_frequencies(summary, classes)
        else:
            raise mixed_kinds()

    def of_counts(self, counts: Counts) -> Profile:
        """The profile of rows that were counted with one category per value."""
        profile = Profile(counts.classes, counts.totals, is_weighted=counts.tables.counts.dtype.kind == "f")
        if not counts.totals.rows:
            return profile
        for j, (encoder, table) in enumerate(zip(counts.encoding.encoders, counts.singles().unpacked(), strict=True)):
            if encoder.missing:
                profile.missing[j] = table[-1].astype(np.float64)
            if isinstance(encoder, Intervals):
                profile.uncut.add(j)
            elif len(values := encoder.values):
                per_class = table[: len(values)].astype(np.float64)
                summary = profile.summaries[j] = self._new(j, values.dtype, counts.classes)
                if isinstance(summary, Histogram):
                    summary.add_counts(values, per_class, np.arange(len(counts.classes)))
                else:
                    summary.add_counts(values, per_class)
        return profile

    def _new(self, j: int, dtype: np.dtype, classes: Classes) -> Summary:
        if self.policy.is_categorical(j, dtype):
            return self._new_frequencies(classes)
        cells = EXACT_CELLS
        while cells > _FEWEST_CELLS and cells * (len(classes) + 1) * 8 * self.policy.n_numeric > self._budget:
            cells //= 2
        return Histogram(len(classes), cells, dtype)

    def _new_frequencies(self, classes: Classes) -> Frequencies:
        limit = max(self.policy.max_categories(), EXACT_VALUES)
        is_small = len(classes) <= _FEW_CLASSES and limit == EXACT_VALUES
        return Frequencies(limit, n_classes=len(classes) if self.by_class and is_small else 1)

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
