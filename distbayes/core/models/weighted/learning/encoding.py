"""The first pass: how each feature is encoded, and which columns are derived from it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ....contracts.aggregate import Learner
from ....counting.counts import Counts
from ....counting.layout import Shape, all_scopes
from ....data.schema import Schema
from ....data.values import all_whole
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
from ....learning.text_survey import survey_with_text
from ....settings.classifiers import Settings
from ....text.counting import Bags
from .surveying import TimeFinding, UnweightedSurvey, WeightedProfiling, unweighted

MAX_CATEGORIES = 4096  # what max_categories="auto" stands for
_MAX_BINS = 64
_MAX_WHOLE_FEATURES = 32  # features of whole numbers that are also tried as categories
_USUAL_COUNTS = 1 << 22  # counts in the tables of single features; past this, columns get fewer categories
_BUDGET_SHARE = 1 / 8  # of the budget, for those tables. The chains repeat them in larger entries.


@dataclass(frozen=True, eq=False)
class ColumnChoices:
    """What the first pass decides about the columns."""

    found: Counts | Profile  # the state of the survey, without weights
    bags: Bags | None  # the tokens of the text features
    encoding: Encoding
    is_ordered: np.ndarray  # per feature, whether its codes have an order, as bins do
    calendar: tuple[CalendarPart, ...]
    whole_features: tuple[int, ...]  # those of whole numbers that were cut into bins, but may really be categories
    max_categories: int

    @classmethod
    def learn(cls, schema: Schema, settings: Settings) -> Learner[Self]:
        survey = UnweightedSurvey(policy := Policy.of(schema, settings), arity=1)
        surveying = survey_with_text(survey, settings, with_pairs=True)
        (found, text_features, bags), times = yield from together(surveying, state_of(TimeFinding()))
        check_rows(found.totals, found.classes.name, "fit")
        profile = survey.profile(found)
        columns = yield from unweighted(describe_columns(profile, policy, refine_cuts=False))
        encoding, max_categories = _encoding_within_budget(columns, policy, found)
        encoding = replace(encoding, baselines=baselines_of(profile, encoding.encoders)).with_bags(text_features)
        is_ordered = [_is_ordered(encoder, policy, j) for j, encoder in enumerate(encoding.encoders)]
        calendar = [CalendarPart(j, part) for j in sorted(times) if times[j] for part in PART_SIZES]
        whole_features = [
            j
            for j, column in enumerate(columns)
            if policy.n_bins == "auto" and j not in times and _may_be_categorical(column, encoding.encoders[j])
        ]
        return cls(
            found=found,
            bags=bags if text_features else None,
            encoding=encoding,
            is_ordered=np.array(is_ordered),
            calendar=tuple(calendar),
            whole_features=tuple(whole_features[:_MAX_WHOLE_FEATURES]),
            max_categories=max_categories,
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
        """The usual checks of the labels. They need the total weight, which the first pass did not take."""
        totals = replace(self.found.totals, weight=weight, unlabelled=0)
        check_rows(totals, self.found.classes.name, "fit")
        check_labels(self.found.classes, totals, settings)


def _encoding_within_budget(
    columns: list[ColumnProfile], policy: Policy, found: Counts | Profile
) -> tuple[Encoding, int]:
    """The encoding, and the most categories that a column may have.

    The cap on the settings left on "auto" is halved until the tables of single features leave room for chains.
    """
    cap, n_classes = MAX_CATEGORIES, len(found.classes)
    full = encoders = [_encoder(column, policy, j, cap) for j, column in enumerate(columns)]
    while cap > 2:
        n_counts = n_classes * sum(encoder.size for encoder in encoders)
        if 8 * n_counts <= _BUDGET_SHARE * policy.budget and (n_counts <= _USUAL_COUNTS or cap <= _MAX_BINS):
            break
        cap //= 2
        encoders = [old if old.size <= cap else _encoder(columns[j], policy, j, cap) for j, old in enumerate(encoders)]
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


def _is_ordered(encoder: Encoder, policy: Policy, feature: int) -> bool:
    if isinstance(encoder, Categories):
        return not encoder.pooled and feature not in policy.categorical and encoder.values.dtype.kind in "iuf"
    return True


def _may_be_categorical(column: ColumnProfile, encoder: Encoder) -> bool:
    if not isinstance(column, NumericColumn) or not isinstance(encoder, Intervals):
        return False
    return len(column.finite[0]) > _MAX_BINS and all_whole(column.finite[0])
