"""Labelled rows that are served to a fitted model, to be evaluated, added or forgotten."""

from dataclasses import dataclass, replace
from functools import partial

from ..data.batch import Batch
from ..data.schema import Schema
from .aggregate import Aggregate, Dataset, Prepared, State


def served(data: Dataset, fitted: Schema) -> Dataset:
    """The same rows, with times that have no zone read in the zone that their column was fitted in."""
    return _Served(data, fitted) if fitted.zones else data


@dataclass(frozen=True)
class _Served:
    data: Dataset
    fitted: Schema

    @property
    def schema(self) -> Schema:
        return self.data.schema

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        return self.data.aggregate(Prepared(aggregate, partial(_localised, self.fitted)))


def _localised(fitted: Schema, batch: Batch) -> Batch:
    return replace(batch, features=fitted.localised(batch.features))
