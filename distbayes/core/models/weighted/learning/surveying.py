"""The aggregates of the first pass. Cuts and categories go by rows, or one heavy row would make its values frequent."""

from dataclasses import dataclass, replace

import pyarrow as pa

from ....contracts.aggregate import Learner, Prepared, Result
from ....counting.counts import Counts
from ....data.batch import Batch, by_columns, column_of, width_of
from ....data.values import time_kind
from ....learning.profile import Profile, Profiling
from ....learning.survey import Survey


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
