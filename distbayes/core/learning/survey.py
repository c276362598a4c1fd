"""The first pass: count at once if the columns allow it, and otherwise profile them."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..counting.counts import Counting, Counts
from ..counting.layout import Outgrown, Shape, all_scopes
from ..data.batch import Batch
from ..encoding.classes import Classes
from ..encoding.encoders import UNCUT, Encoder
from ..encoding.encoding import Encoding
from ..encoding.policy import Policy
from ..profiling.frequencies import EXACT_VALUES, Frequencies
from .profile import Profile, Profiling


@dataclass(frozen=True)
class Survey:
    """Counts with one category per value, until some column needs cutting or pooling.

    From then on the state is a profile, which absorbs any counts that it meets. The switch depends
    only on the set of rows, since more rows can never undo it.
    """

    policy: Policy
    arity: int  # it counts every set of this many features

    @cached_property
    def scopes(self) -> np.ndarray:
        return all_scopes(len(self.policy.schema.names), self.arity)

    @cached_property
    def counting(self) -> Counting:
        schema, budget = self.policy.schema, self.policy.budget
        return Counting(Encoding.blank(schema), Classes.none(schema.label), self.scopes, budget, self._admit)

    @property
    def profiling(self) -> Profiling:
        return Profiling(self.policy, by_class=self.arity == 1)

    def empty(self) -> Counts | Profile:
        return self.counting.empty()

    def fold(self, state: Counts | Profile, batch: Batch) -> Counts | Profile:
        if isinstance(state, Counts):
            with suppress(Outgrown):
                return self.counting.fold(state, batch)
        profile = self.profiling.fold(self.profile(state), batch)
        self._refuse_if_hopeless(profile)
        return profile

    def _refuse_if_hopeless(self, profile: Profile) -> None:
        """Columns with no cap can only grow, so there is no need to read on once they are too large."""
        policy = self.policy
        if policy.max_categories() == math.inf:
            summaries = [profile.summaries.get(j) for j in range(len(policy.schema.names))]
            sizes = np.array([own.least_distinct() if isinstance(own, Frequencies) else 1 for own in summaries])
            shape = Shape(self.scopes, sizes, len(profile.classes))
            if not shape.fits(profile.totals.rows, policy.budget):
                raise shape.refusal(profile.totals.rows, policy.budget, policy.schema.names)

    def merge(self, left: Counts | Profile, right: Counts | Profile) -> Counts | Profile:
        if isinstance(left, Counts) and isinstance(right, Counts):
            with suppress(Outgrown):
                return self.counting.merge(left, right)
        return self.profiling.merge(self.profile(left), self.profile(right))

    def profile(self, state: Counts | Profile) -> Profile:
        return self.profiling.of_counts(state) if isinstance(state, Counts) else state

    def _admit(self, feature: int, encoder: Encoder) -> Encoder:
        """Refuses a column whose values cannot each stay a category."""
        if self.policy.uncut(feature, encoder) is UNCUT:
            return UNCUT
        if len(encoder.edges) > EXACT_VALUES or not self.policy.keeps_literally(feature, encoder.edges):
            raise Outgrown
        return encoder
