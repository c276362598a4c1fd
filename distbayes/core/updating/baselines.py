"""Updates that keep a model's baselines in step with its counts, within the same pass."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from ..contracts.aggregate import Learner
from ..data.batch import Batch, column_of
from ..encoding.baselines import Baseline
from ..learning.driver import state_of, together
from ..models.base import Model

Fitted = TypeVar("Fitted", bound=Model)
Baselines = Mapping[int, Baseline]


@dataclass(frozen=True, eq=False)
class BaselineCounting:
    """The state has the cuts and the known values of `baselines`, and the weights of the new rows alone."""

    baselines: Baselines

    def empty(self) -> Baselines:
        return {j: baseline.without_weight() for j, baseline in self.baselines.items()}

    def fold(self, state: Baselines, batch: Batch) -> Baselines:
        if not len(batch):
            return state
        return {j: own.with_rows(column_of(batch.features, j), batch.weights) for j, own in state.items()}

    def merge(self, left: Baselines, right: Baselines) -> Baselines:
        return _of_both(left, right)


def with_rows(model: Fitted) -> Learner[Fitted]:
    old = model.counts.encoding.baselines
    grown, new = yield from together(model.with_rows(), state_of(BaselineCounting(old)))
    return _with_baselines(grown, _of_both(old, new))


def without_rows(model: Fitted) -> Learner[Fitted]:
    old = model.counts.encoding.baselines
    fewer, removed = yield from together(model.without_rows(), state_of(BaselineCounting(old)))
    return model if fewer is model else _with_baselines(fewer, {j: old[j].minus(removed[j]) for j in old})


def with_model(left: Fitted, right: Fitted) -> Fitted:
    both = _of_both(left.counts.encoding.baselines, right.counts.encoding.baselines)
    return _with_baselines(left.with_model(right), both)


def _of_both(left: Baselines, right: Baselines) -> Baselines:
    return {j: own.plus(right[j]) for j, own in left.items() if j in right}


def _with_baselines(model: Fitted, baselines: Baselines) -> Fitted:
    counts = model.counts
    return replace(model, counts=replace(counts, encoding=replace(counts.encoding, baselines=baselines)))
