"""Labelled rows that are served to a fitted model, to be evaluated, added or forgotten."""

from dataclasses import dataclass, replace
from typing import Any

from ..data.batch import Batch
from ..data.schema import Schema
from .aggregate import Aggregate, Dataset, State


def served(data: Dataset, fitted: Schema) -> Dataset:
    """The same rows, with naive times read in the zones that were fitted."""
    return _Served(data, fitted) if fitted.zones else data


@dataclass(frozen=True)
class _Served:
    data: Dataset
    fitted: Schema

    @property
    def schema(self) -> Schema:
        return self.data.schema

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        return self.data.aggregate(_Localising(aggregate, self.fitted))


@dataclass(frozen=True)
class _Localising:
    aggregate: Aggregate[Any]
    fitted: Schema

    def empty(self) -> Any:
        return self.aggregate.empty()

    def fold(self, state: Any, batch: Batch) -> Any:
        return self.aggregate.fold(state, replace(batch, features=self.fitted.localised(batch.features)))

    def merge(self, left: Any, right: Any) -> Any:
        return self.aggregate.merge(left, right)
