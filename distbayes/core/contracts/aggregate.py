"""Passes over rows: the contract between learners, which know no engine, and backends, which know no model."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Protocol, TypeVar, runtime_checkable

from ..data.batch import Batch
from ..data.schema import Schema
from .version import VersionStamp

State = TypeVar("State")
Result = TypeVar("Result")


class Aggregate(Protocol[State]):
    """A summary of rows that comes out the same however they are split and ordered.

    Aggregates that compare equal are computed once, and their state is shared.
    """

    def empty(self) -> State:
        """The state of no rows."""

    def fold(self, state: State, batch: Batch) -> State:
        """Add a batch. The old state may be changed, and must not be used again."""

    def merge(self, left: State, right: State) -> State:
        """The state of both sets of rows. Neither argument changes, so a task can be retried."""


# A learner yields the aggregate that it needs next, is sent that aggregate's state, and finally returns its result.
Learner = Generator[Aggregate[Any], Any, Result]


class Dataset(Protocol):
    """Labelled rows, wherever they live."""

    @property
    def schema(self) -> Schema: ...

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        """Make one pass over the rows."""


@runtime_checkable
class SlowToRead(Protocol):
    """A data set that is quicker to copy once than to read again."""

    def staged(self) -> AbstractContextManager[Dataset]:
        """The same rows. The first pass keeps a copy for the later ones, which is released when the block ends."""


@dataclass(frozen=True)
class Joined:
    """Several aggregates in one pass. The state is a tuple of theirs."""

    parts: tuple[Aggregate[Any], ...]

    def empty(self) -> tuple[Any, ...]:
        return tuple(part.empty() for part in self.parts)

    def fold(self, state: tuple[Any, ...], batch: Batch) -> tuple[Any, ...]:
        return tuple(part.fold(before, batch) for part, before in zip(self.parts, state, strict=True))

    def merge(self, left: tuple[Any, ...], right: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(part.merge(a, b) for part, a, b in zip(self.parts, left, right, strict=True))


def unjoined(aggregate: Aggregate[Any]) -> Iterator[Aggregate[Any]]:
    """The aggregates within a `Joined`, however deeply it is nested, or else the aggregate itself."""
    if isinstance(aggregate, Joined):
        for part in aggregate.parts:
            yield from unjoined(part)
    else:
        yield aggregate


@dataclass(frozen=True)
class Prepared:
    """An aggregate that passes each batch through `prepare` before it folds it."""

    aggregate: Aggregate[Any]
    prepare: Callable[[Batch], Batch]

    def empty(self) -> Any:
        return self.aggregate.empty()

    def fold(self, state: Any, batch: Batch) -> Any:
        return self.aggregate.fold(state, self.prepare(batch))

    def merge(self, left: Any, right: Any) -> Any:
        return self.aggregate.merge(left, right)


@dataclass(frozen=True)
class Reporting:
    """An aggregate whose tasks report the rows that they fold, and that they have finished."""

    aggregate: Aggregate[Any]
    report: Callable[[int, int], None]  # is given the rows and the tasks that were just finished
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
    """The state of one task's batches."""
    state = reduce(aggregate.fold, batches, aggregate.empty())
    if isinstance(aggregate, Reporting):
        aggregate.report(0, 1)
    return state


def merge_all(aggregate: Aggregate[State], *states: State) -> State:
    return reduce(aggregate.merge, states)
