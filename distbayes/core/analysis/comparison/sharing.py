"""One pass that serves many learners, each of which sees its own rows and columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...contracts.aggregate import Aggregate, Joined, merge_all
from ...data.batch import Batch, width_of
from ...encoding.encoding import Encoding
from .splits import Blocks, Split


class Request(NamedTuple):
    aggregate: Aggregate[Any]
    features: tuple[int, ...]
    blocks: Blocks


class Part(NamedTuple):
    """The state of one part of a pass, and the bytes that it takes."""

    state: Any
    n_bytes: int


Parts = dict[int, Part] | None  # by position, for those that have met a row; None once they outgrow the budget


@dataclass(frozen=True, eq=False)
class SharedPass:
    """Several aggregates, each over some features of some blocks."""

    split: Split
    parts: list[Request]
    budget: float

    @cached_property
    def _parts_by_blocks(self) -> dict[Blocks, list[int]]:
        by_blocks = defaultdict(list)
        for position, part in enumerate(self.parts):
            by_blocks[part.blocks].append(position)
        return by_blocks

    def empty(self) -> Parts:
        return {}

    def fold(self, states: Parts, batch: Batch) -> Parts:
        if states is None or not len(batch):
            return states
        row_blocks = self.split.blocks_of(batch)
        for blocks, positions in self._parts_by_blocks.items():
            if not (chosen := np.isin(np.arange(self.split.n_blocks), list(blocks))[row_blocks]).any():
                continue
            rows = (
                Batch.of(batch.features, batch.labels, batch.label_type, batch.weights)
                if chosen.all()
                else batch.where(chosen)
            )
            for position in positions:
                aggregate, features, _ = self.parts[position]
                state = states[position].state if position in states else aggregate.empty()
                state = aggregate.fold(state, _with_features(rows, features))
                states[position] = Part(state, size_of(state))
                if self._is_over_budget(states):
                    return None
        return states

    def merge(self, left: Parts, right: Parts) -> Parts:
        if left is None or right is None:
            return None
        merged = left | right
        for position in left.keys() & right.keys():
            state = self.parts[position].aggregate.merge(left[position].state, right[position].state)
            merged[position] = Part(state, size_of(state))
            if self._is_over_budget(merged):
                return None
        return None if self._is_over_budget(merged) else merged

    def _is_over_budget(self, states: dict[int, Part]) -> bool:
        return sum(part.n_bytes for part in states.values()) > self.budget


def _with_features(batch: Batch, chosen: tuple[int, ...]) -> Batch:
    if len(chosen) == width_of(features := batch.features):
        return batch
    if isinstance(features, np.ndarray):
        return replace(batch, features=features.take(chosen, axis=1))
    return replace(batch, features=[features[j] for j in chosen])


class Plan:
    """The least work that answers some requests.

    Equal requests are computed once. An aggregate that several folds want is computed for each block, and each
    fold's state is merged from those, so that no row is counted more than once.
    """

    def __init__(self, requests: Sequence[Request]) -> None:
        self._requests = requests
        self._distinct: list[tuple[Aggregate[Any], tuple[int, ...]]] = []
        wanted: dict[int, set[Blocks]] = defaultdict(set)
        for request in requests:
            for aggregate in _leaves(request.aggregate):
                wanted[self._number(aggregate, request.features)].add(request.blocks)
        self.parts: list[Request] = []
        self._positions: dict[int, list[int]] = {}
        for number, own in wanted.items():
            pieces = list(own) if len(own) == 1 else [frozenset({block}) for block in sorted(frozenset.union(*own))]
            self._positions[number] = list(range(len(self.parts), len(self.parts) + len(pieces)))
            self.parts += [Request(*self._distinct[number], blocks) for blocks in pieces]

    def _number(self, aggregate: Aggregate[Any], features: tuple[int, ...]) -> int:
        if (aggregate, features) not in self._distinct:
            self._distinct.append((aggregate, features))
        return self._distinct.index((aggregate, features))

    def answers(self, computed: dict[int, Part]) -> list[Any]:
        """The state of each request. Only requests for the same blocks share any memory."""
        states: dict[tuple[int, Blocks], Any] = {}

        def answer(aggregate: Aggregate[Any], features: tuple[int, ...], blocks: Blocks) -> Any:
            if isinstance(aggregate, Joined):
                return tuple(answer(part, features, blocks) for part in aggregate.parts)
            if (key := (self._number(aggregate, features), blocks)) not in states:
                positions = self._positions[key[0]]
                own = [computed[p].state for p in positions if p in computed and self.parts[p].blocks <= blocks]
                is_whole = len(positions) == len(own) == 1
                states[key] = own[0] if is_whole else merge_all(aggregate, aggregate.empty(), *own)
            return states[key]

        return [answer(*request) for request in self._requests]


def _leaves(aggregate: Aggregate[Any]) -> Iterator[Aggregate[Any]]:
    if isinstance(aggregate, Joined):
        for part in aggregate.parts:
            yield from _leaves(part)
    else:
        yield aggregate


def size_of(value: Any, seen: set[int] | None = None) -> int:
    """The bytes of the arrays that a state holds, other than those already `seen`. Encodings are small, and shared."""
    seen = set() if seen is None else seen
    if id(value) in seen or isinstance(value, Encoding | type):
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray | pa.Array):
        return value.nbytes
    if not isinstance(value, list | tuple):
        value = (value if isinstance(value, Mapping) else getattr(value, "__dict__", {})).values()
    return sum(size_of(own, seen) for own in value if not isinstance(own, int | float | str | None))
