"""The aggregate that counts new rows in the cells of each feature's reference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.batch import Batch, Totals, by_columns, column_of
from ...data.schema import Schema
from ...encoding.encoders import Categories
from ...encoding.encoding import Encoding
from ...kernels.counting import tally
from ...profiling.frequencies import EXACT_VALUES, Frequencies
from .references import Reference


@dataclass
class Observed:
    totals: Totals
    weights: list[np.ndarray]  # per feature and code: of the values that were seen in training, and of the unseen
    newcomers: dict[int, Frequencies]  # the unseen values of the categorical features that have any


@dataclass(frozen=True, eq=False)
class Observing:
    schema: Schema
    references: list[Reference]
    bags: tuple[int, ...] = ()  # the features that another aggregate observes

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding(self.schema, tuple(reference.encoder for reference in self.references), bags=self.bags)

    def empty(self) -> Observed:
        return Observed(Totals(), [np.zeros((len(reference.shares), 2)) for reference in self.references], {})

    def fold(self, state: Observed, batch: Batch) -> Observed:
        state.totals += batch.totals
        if not len(batch):
            return state
        codes, features = self._encoding.encode(batch.features), by_columns(batch.features)
        for j, reference in enumerate(self.references):
            if j in self.bags:
                continue
            is_unseen = reference.is_unseen(column := column_of(features, j), codes[j])
            tally(codes[j].astype(np.int32), is_unseen.astype(np.uint16), batch.weights, state.weights[j])
            if isinstance(reference.encoder, Categories) and len(rows := np.flatnonzero(is_unseen)):
                weights = None if batch.weights is None else batch.weights[rows]
                state.newcomers.setdefault(j, Frequencies(EXACT_VALUES)).add(column.take(rows), weights)
        return state

    def merge(self, left: Observed, right: Observed) -> Observed:
        newcomers: dict[int, Frequencies] = {}
        for j, own in (*left.newcomers.items(), *right.newcomers.items()):
            newcomers[j] = newcomers.get(j, Frequencies(EXACT_VALUES)).merge(own)
        weights = [ours + theirs for ours, theirs in zip(left.weights, right.weights, strict=True)]
        return Observed(left.totals + right.totals, weights, newcomers)
