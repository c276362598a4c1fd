"""Passes over rows: the contract between learners, which know no engine, and backends, which know no model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Protocol, TypeVar

from ..data.batch import Batch
from ..data.schema import Schema
from .version import VersionStamp

State = TypeVar("State")


class Aggregate(Protocol[State]):
    """A summary of rows that comes out the same however they are split and ordered."""

    def empty(self) -> State:
        """The state of no rows."""

    def fold(self, state: State, batch: Batch) -> State:
        """Add a batch. The old state may be changed, and must not be used again."""

    def merge(self, left: State, right: State) -> State:
        """The state of both sets of rows. Neither argument changes, so a task can be retried."""


class Dataset(Protocol):
    """Labelled rows, wherever they live."""

    @property
    def schema(self) -> Schema: ...

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        """Make one pass over the rows."""


@dataclass(frozen=True)
class Both:
    """Two aggregates in one pass."""

    first: Aggregate[Any]
    second: Aggregate[Any]

    def empty(self) -> tuple[Any, Any]:
        return self.first.empty(), self.second.empty()

    def fold(self, state: tuple[Any, Any], batch: Batch) -> tuple[Any, Any]:
        return self.first.fold(state[0], batch), self.second.fold(state[1], batch)

    def merge(self, left: tuple[Any, Any], right: tuple[Any, Any]) -> tuple[Any, Any]:
        return self.first.merge(left[0], right[0]), self.second.merge(left[1], right[1])


@dataclass
class Alongside:
    """A data set whose next pass also runs `extra`, and leaves its state in `result`."""

    data: Dataset
    extra: Aggregate[Any]
    result: Any = None

    @property
    def schema(self) -> Schema:
        return self.data.schema

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        if self.result is not None:
            return self.data.aggregate(aggregate)
        state, self.result = self.data.aggregate(Both(aggregate, self.extra))
        return state


@dataclass(frozen=True)
class Reporting:
    """An aggregate whose tasks report the rows that they fold, and that they have finished."""

    aggregate: Aggregate[Any]
    report: Callable[[int, int], None]
    stamp: VersionStamp = field(default_factory=VersionStamp)  # for workers that join while a pass runs

    def empty(self) -> Any:
        return self.aggregate.empty()

    def fold(self, state: Any, batch: Batch) -> Any:
        state = self.aggregate.fold(state, batch)
        self.report(len(batch), 0)
        return state

    def merge(self, left: Any, right: Any) -> Any:
        return self.aggregate.merge(left, right)


def fold_all(aggregate: Aggregate[State], batches: Iterable[Batch]) -> State:
    state = reduce(aggregate.fold, batches, aggregate.empty())
    if isinstance(aggregate, Reporting):
        aggregate.report(0, 1)
    return state


def merge_all(aggregate: Aggregate[State], *states: State) -> State:
    return reduce(aggregate.merge, states)
