"""The first pass: how each feature is encoded, and which columns are derived from it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from ....contracts.aggregate import Learner, Prepared, Result
from ....counting.counts import Counts
from ....counting.layout import Shape, all_scopes
from ....data.batch import Batch, by_columns, column_of, width_of
from ....data.schema import Schema
from ....data.values import all_whole, time_kind
from ....encoding.choice import ColumnProfile, NumericColumn
from ....encoding.cuts import even_cuts
from ....encoding.derived import PART_SIZES, CalendarPart
from ....encoding.encoders import Categories, Encoder, Intervals, identifiers_among
from ....encoding.encoding import Encoding
from ....encoding.policy import Policy
from ....learning.baselines import baselines_of
from ....learning.checks import check_labels, check_rows
from ....learning.columns import describe_columns
from ....learning.driver import state_of, together
from ....learning.profile import Profile, Profiling
from ....learning.survey import Survey
from ....learning.text_survey import survey_with_text
from ....settings.classifiers import Settings
from ....text.counting import Bags

MAX_CATEGORIES = 4096  # what max_categories="auto" stands for
_MAX_BINS = 64
_MAX_WHOLES = 32  # features that are also tried as categories
_USUAL_COUNTS = 1 << 22  # in the tables of single features, past which many classes mean fewer categories
_BUDGET_SHARE = 1 / 8  # for those tables. The chains repeat them, in larger entries, and updates need room.


class UnweightedSurvey(Survey):
    def fold(self, state: Counts | Profile, batch: Batch) -> Counts | Profile:
        return super().fold(state, batch.without_weights())


def unweighted(learner: Learner[Result]) -> Learner[Result]:
    """The same learner, run on the rows without their weights."""
    state = None
    while True:
        try:
            aggregate = learner.send(state)
        except StopIteration as finished:
            return finished.value
        state = yield Prepared(aggregate, Batch.without_weights)


@dataclass(frozen=True)
class TimeFinding:
    """Which features hold times, and whether those are on a calendar. A schema cannot tell for columns of objects."""

    def empty(self) -> dict[int, bool]:
        return {}

    def fold(self, found: dict[int, bool], batch: Batch) -> dict[int, bool]:
        columns = batch.features if isinstance(batch.features, list) else []
        return found | {
            j: pa.types.is_timestamp(column.type)
            for j, column in enumerate(columns)
            if time_kind(column.type) and column.null_count < len(column)
        }

    def merge(self, left: dict[int, bool], right: dict[int, bool]) -> dict[int, bool]:
        return left | right


@dataclass(frozen=True)
class WeightedProfiling:
    """Profiles some features of the rows that have weights, and so costs nothing where none has."""

    profiling: Profiling
    features: frozenset[int]

    def empty(self) -> Profile:
        return self.profiling.empty()

    def fold(self, profile: Profile, batch: Batch) -> Profile:
        if batch.weights is None or not self.features:
            return profile
        features, nulls = by_columns(batch.features), pa.nulls(len(batch))
        columns = [column_of(features, j) if j in self.features else nulls for j in range(width_of(features))]
        return self.profiling.fold(profile, replace(batch, features=columns))

    def merge(self, left: Profile, right: Profile) -> Profile:
        return self.profiling.merge(left, right)


@dataclass(frozen=True, eq=False)
class Encoded:
    """What the first pass decides about the columns.

    Cuts and categories go by rows and not by weight, or one heavy row would make its values frequent.
    """

    found: Counts | Profile
    bags: Bags | None  # the tokens of the text features
    encoding: Encoding
    is_ordered: np.ndarray  # per feature, whether its codes are a scale
    calendar: tuple[CalendarPart, ...]
    wholes: tuple[int, ...]  # the features that were cut into bins, but whose values may be names
    cap: int  # on the categories of a column

    @classmethod
    def learn(cls, schema: Schema, settings: Settings) -> Learner[Self]:
        survey = UnweightedSurvey(policy := Policy.of(schema, settings), arity=1)
        surveying = survey_with_text(survey, settings, with_pairs=True)
        (found, text, bags), times = yield from together(surveying, state_of(TimeFinding()))
        check_rows(found.totals, found.classes.name, "fit")
        profile = survey.profile(found)
        columns = yield from unweighted(describe_columns(profile, policy, refine_cuts=False))
        encoding, cap = _encoding_within_budget(columns, policy, found)
        encoding = replace(encoding, baselines=baselines_of(profile, encoding.encoders)).with_bags(text)
        is_ordered = [_is_scale(encoder, policy, j) for j, encoder in enumerate(encoding.encoders)]
        calendar = [CalendarPart(j, part) for j in sorted(times) if times[j] for part in PART_SIZES]
        wholes = [
            j
            for j, column in enumerate(columns)
            if policy.n_bins == "auto" and j not in times and _may_hold_names(column, encoding.encoders[j])
        ]
        return cls(
            found,
            bags if text else None,
            encoding,
            np.array(is_ordered),
            tuple(calendar),
            tuple(wholes[:_MAX_WHOLES]),
            cap,
        )

    def with_weighted_baselines(self, settings: Settings) -> Learner[Encoding]:
        """Drift compares shares of the weight, so its baselines need the weights that the first pass left out."""
        encoding = self.encoding
        profiling = Profiling(Policy.of(encoding.schema, settings))
        profile = yield WeightedProfiling(profiling, frozenset(encoding.baselines))
        return (
            replace(encoding, baselines=baselines_of(profile, encoding.encoders)) if profile.totals.rows else encoding
        )

    def check_labels(self, weight: float, settings: Settings) -> None:
        """This needs the total weight, which the first pass did not take."""
        totals = replace(self.found.totals, weight=weight, unlabelled=0)
        check_rows(totals, self.found.classes.name, "fit")
        check_labels(self.found.classes, totals, settings)


def _encoding_within_budget(
    columns: list[ColumnProfile], policy: Policy, found: Counts | Profile
) -> tuple[Encoding, int]:
    """Halve the cap on the settings left on "auto" until the tables of single features leave room for chains."""
    cap, n_classes = MAX_CATEGORIES, len(found.classes)
    full = encoders = [_encoder(column, policy, j, cap) for j, column in enumerate(columns)]
    while cap > 2:
        n_counts = n_classes * sum(encoder.size for encoder in encoders)
        if 8 * n_counts <= _BUDGET_SHARE * policy.budget and (n_counts <= _USUAL_COUNTS or cap <= _MAX_BINS):
            break
        cap //= 2
        encoders = [own if own.size <= cap else _encoder(columns[j], policy, j, cap) for j, own in enumerate(encoders)]
    encoding = Encoding(
        policy.schema,
        tuple(encoders),
        coarsened=tuple(j for j, encoder in enumerate(encoders) if encoder != full[j]),
        identifiers=identifiers_among(encoders),
        n_rows=found.totals.rows,
    )
    shape = Shape(all_scopes(len(encoders), 1), encoding.sizes, n_classes)
    if not shape.fits(found.totals.rows, policy.budget):
        raise shape.refusal(found.totals.rows, policy.budget, policy.schema.names)
    return encoding, int(min(policy.max_categories(cap), MAX_CATEGORIES))


def _encoder(column: ColumnProfile, policy: Policy, feature: int, cap: int) -> Encoder:
    """Automatic cuts are fine and even, since a feature may matter only together with others. Views coarsen them."""
    if isinstance(column, NumericColumn) and policy.n_bins == "auto" and column.needs_cuts(policy, feature, cap):
        values, counts = column.finite
        return Intervals(even_cuts(values, counts.sum(axis=1), min(_MAX_BINS, cap)), column.missing)
    return column.encoder(policy, feature, cap)


def _is_scale(encoder: Encoder, policy: Policy, feature: int) -> bool:
    if isinstance(encoder, Categories):
        return not encoder.pooled and feature not in policy.categorical and encoder.values.dtype.kind in "iuf"
    return True


def _may_hold_names(column: ColumnProfile, encoder: Encoder) -> bool:
    if not isinstance(column, NumericColumn) or not isinstance(encoder, Intervals):
        return False
    return len(column.finite[0]) > _MAX_BINS and all_whole(column.finite[0])
