"""The passes that turn raw rows into count tables: a survey, perhaps a closer look, and then counting."""

from dataclasses import replace
from typing import Self

import numpy as np

from ..contracts.aggregate import Learner
from ..counting.counts import Counting, Counts
from ..counting.layout import Shape, check_table_count
from ..data.schema import Schema
from ..encoding.choice import ColumnProfile, is_nearly_unique
from ..encoding.encoders import identifiers_among
from ..encoding.encoding import Encoding
from ..encoding.policy import Policy
from ..settings.classifiers import AUTO_CATEGORIES, Settings
from ..text.counting import Bags
from .baselines import baselines_of
from .checks import check_labels, check_rows, check_same_rows
from .columns import describe_columns
from .profile import Profile
from .singles import singles_from_profile
from .survey import Survey
from .text_survey import survey_with_text


def count_all(schema: Schema, settings: Settings, arity: int) -> Learner[Counts]:
    """The counts of every set of `arity` features."""
    surveyed = yield from Surveyed.learn(schema, settings, arity)
    return (yield from surveyed.count_all())


class Surveyed:
    """What the first pass found, from which a learner can go on to count whichever tables it needs."""

    def __init__(self, survey: Survey, found: Counts | Profile, text: tuple[int, ...], bags: Bags) -> None:
        self._text, self._bags = text, bags if text else None
        if isinstance(found, Counts) and text:
            found = replace(found, encoding=found.encoding.with_bags(text), bags=bags)
        self._survey, self._found = survey, found
        self._columns: list[ColumnProfile] = []  # described when first needed
        self._encodings: dict[int, Encoding] = {}  # by cap
        self._cap = AUTO_CATEGORIES  # on the bins and categories of the settings left on "auto"

    @classmethod
    def learn(cls, schema: Schema, settings: Settings, arity: int) -> Learner[Self]:
        """The survey already counts every set of `arity` features, if no column needs cutting or pooling.

        It always counts the tokens of text features.
        """
        survey = Survey(Policy.of(schema, settings), arity)
        check_table_count(len(schema.names), arity)
        found, text, bags = yield from survey_with_text(survey, settings, with_pairs=False)
        check_rows(found.totals, found.classes.name, "fit")
        check_labels(found.classes, found.totals, settings)
        if isinstance(found, Counts) and _may_hold_identifiers(found, survey.policy):
            found = survey.profile(found)
        return cls(survey, found, text, bags)

    def count_all(self) -> Learner[Counts]:
        """The tables that the survey set out to count, which take no further pass if it managed."""
        return self._found if isinstance(self._found, Counts) else (yield from self.count(self._survey.scopes))

    def count(self, scopes: np.ndarray) -> Learner[Counts]:
        """One table per scope, with bins and categories halved until the tables fit `max_table_size`."""
        n_rows, budget = self._found.totals.rows, self._survey.policy.budget
        while True:
            encoding = yield from self._capped_encoding()
            shape = Shape(scopes, encoding.sizes, len(self._found.classes))
            if shape.fits(n_rows, budget):
                return (yield from self._count_encoded(encoding, scopes))
            if self._cap <= 2:
                raise shape.refusal(n_rows, budget, encoding.schema.names)
            self._cap //= 2

    def _count_encoded(self, encoding: Encoding, scopes: np.ndarray) -> Learner[Counts]:
        """One table per scope, under an encoding that is already settled. This takes one pass at most."""
        found = self._found
        counting = Counting(encoding, found.classes, scopes, self._survey.policy.budget, n_rows=found.totals.rows)
        wants_singles = np.array_equal(scopes, np.arange(len(encoding.encoders))[:, None])
        profile = found if wants_singles and isinstance(found, Profile) else None
        if profile and (singles := singles_from_profile(profile, self._columns, counting)):
            return replace(singles, bags=self._bags)
        counts = yield counting
        check_same_rows(found, counts, same_values=counts.encoding == encoding)
        return replace(counts, bags=self._bags)

    def _capped_encoding(self) -> Learner[Encoding]:
        found = self._found
        full = found.encoding if isinstance(found, Counts) else (yield from self._encoding_under(AUTO_CATEGORIES))
        if self._cap == AUTO_CATEGORIES:
            return full
        capped = yield from self._encoding_under(self._cap)
        return replace(capped, coarsened=tuple(j for j, own in enumerate(capped.encoders) if own != full.encoders[j]))

    def _encoding_under(self, cap: int) -> Learner[Encoding]:
        if cap not in self._encodings:
            self._encodings[cap] = yield from self._chosen_encoding(cap)
        return self._encodings[cap]

    def _chosen_encoding(self, cap: int) -> Learner[Encoding]:
        policy = self._survey.policy
        profile = self._survey.profile(self._found)
        if not self._columns:
            self._columns = yield from describe_columns(profile, policy, refine_cuts=True)
        encoders = tuple(own.encoder(policy, j, cap) for j, own in enumerate(self._columns))
        encoding = Encoding(
            policy.schema, encoders, identifiers=identifiers_among(encoders), n_rows=profile.totals.rows
        )
        return replace(encoding, baselines=baselines_of(profile, encoders)).with_bags(self._text)


def _may_hold_identifiers(counts: Counts, policy: Policy) -> bool:
    """Whether a column that the survey counted value by value has nearly as many values as observations."""
    if not policy.pools_identifiers or not is_nearly_unique(counts.encoding.sizes.max(), n_observations=0):
        return False
    tables = zip(counts.encoding.encoders, counts.singles().unpacked(), strict=True)
    totals = counts.totals
    present = (table[: len(encoder.edges)] for encoder, table in tables)
    return any(is_nearly_unique(len(table), min(table.sum() / totals.unit, totals.rows)) for table in present)
