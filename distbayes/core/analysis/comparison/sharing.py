"""One pass that serves many learners, each of which sees its own rows and columns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...contracts.aggregate import Aggregate, Joined, merge_all, unjoined
from ...data.batch import Batch, rows_of, width_of
from ...encoding.encoding import Encoding
from .splits import Blocks, Splitter


class Request(NamedTuple):
    aggregate: Aggregate[Any]
    features: tuple[int, ...]
    blocks: Blocks


class Part(NamedTuple):
    """The state of one part of a pass, and the bytes that it takes."""

    state: Any
    n_bytes: int


Parts = dict[int, Part | None]  # by position, for those that have met a row; None for those that were put off


@dataclass(frozen=True, eq=False)
class SharedPass:
    """Several aggregates, each over some features of some blocks.

    Whenever their states outgrow the budget, the last of the large ones is put off, to be asked for again.
    Which are put off may depend on the engine, but the states of the others do not.
    """

    splitter: Splitter
    parts: list[Request]
    budget: float
    essential: frozenset[int]  # the positions of the parts that are never put off, so that every pass gets somewhere

    @cached_property
    def _parts_by_blocks(self) -> dict[Blocks, list[int]]:
        by_blocks = defaultdict(list)
        for position, part in enumerate(self.parts):
            by_blocks[part.blocks].append(position)
        return by_blocks

    def empty(self) -> Parts:
        return {}

    def fold(self, states: Parts, batch: Batch) -> Parts:
        if not len(batch):
            return states
        by_block = _RowsByBlock(batch, self.splitter)
        for blocks, positions in self._parts_by_blocks.items():
            is_wanted = not all(_is_put_off(states, position) for position in positions)
            if not is_wanted or not len(rows := by_block.rows_in(blocks)):
                continue
            for position in (own for own in positions if not _is_put_off(states, own)):
                aggregate, features, _ = self.parts[position]
                state = part.state if (part := states.get(position)) else aggregate.empty()
                self._store(aggregate.fold(state, _with_features(rows, features)), position, states)
        return states

    def merge(self, left: Parts, right: Parts) -> Parts:
        merged: Parts = {position: None for own in (left, right) for position in own if own[position] is None}
        for position in sorted((left.keys() | right.keys()) - merged.keys()):
            parts = (own.get(position) for own in (left, right))
            self._store(
                merge_all(self.parts[position].aggregate, *(own.state for own in parts if own)), position, merged
            )
        return merged

    def _store(self, state: Any, position: int, states: Parts) -> None:
        states[position] = Part(state, size_of(state))
        sizes = {own: part.n_bytes for own, part in states.items() if part}
        while sum(sizes.values()) > self.budget and (others := sizes.keys() - self.essential):
            largest = max(sizes[own] for own in others)
            last = max(own for own in others if sizes[own] >= largest / 4)
            states[last] = None
            del sizes[last]


class _RowsByBlock:
    """A batch sorted by block. The rows of every fold are then one slice of it, or of two copies end to end."""

    def __init__(self, batch: Batch, splitter: Splitter) -> None:
        blocks, self._n_blocks = splitter.blocks_of(batch).astype(np.uint8), splitter.n_blocks
        self._starts = np.cumsum([0, *np.tile(np.bincount(blocks, minlength=self._n_blocks), 2)])
        self._sorted = batch.take(np.argsort(blocks, kind="stable"))

    @cached_property
    def _twice_over(self) -> Batch:
        """For the runs of blocks that wrap round from the last to the first."""
        once = self._sorted
        features = _twice(once.features) if isinstance(once.features, np.ndarray) else [*map(_twice, once.features)]
        weights = None if once.weights is None else _twice(once.weights)
        return Batch.of(features, _twice(once.labels), once.label_type, weights)

    def rows_in(self, blocks: Blocks) -> Batch:
        """The blocks must be consecutive, where the first follows the last."""
        first = next((block for block in blocks if (block - 1) % self._n_blocks not in blocks), 0)
        batch = self._sorted if first + len(blocks) <= self._n_blocks else self._twice_over
        rows = slice(int(self._starts[first]), int(self._starts[first + len(blocks)]))
        weights = None if batch.weights is None else batch.weights[rows]
        return Batch.of(rows_of(batch.features, rows), batch.labels[rows], batch.label_type, weights)


def _twice(values: Any) -> Any:
    return (np.concatenate if isinstance(values, np.ndarray) else pa.concat_arrays)([values, values])


def _is_put_off(states: Parts, position: int) -> bool:
    return position in states and states[position] is None


def _with_features(batch: Batch, chosen: tuple[int, ...]) -> Batch:
    if len(chosen) == width_of(features := batch.features):
        return batch
    if isinstance(features, np.ndarray):
        return replace(batch, features=features.take(chosen, axis=1))
    return replace(batch, features=[features[j] for j in chosen])


class PassPlan:
    """The least work that answers some requests.

    Equal requests are computed once. An aggregate that several folds want is computed for each block, and each
    fold's state is merged from those, so that no row is counted more than once.
    """

    def __init__(self, requests: Sequence[Request]) -> None:
        self._requests = requests
        self._distinct: list[tuple[Aggregate[Any], tuple[int, ...]]] = []
        self._numbers: dict[tuple[int, tuple[int, ...]], int] = {}
        wanted: dict[int, set[Blocks]] = defaultdict(set)
        for request in requests:
            for aggregate in unjoined(request.aggregate):
                wanted[self._number(aggregate, request.features)].add(request.blocks)
        self.parts: list[Request] = []
        self._positions: dict[int, list[int]] = {}
        for number, own in wanted.items():
            pieces = list(own) if len(own) == 1 else [frozenset({block}) for block in sorted(frozenset.union(*own))]
            self._positions[number] = list(range(len(self.parts), len(self.parts) + len(pieces)))
            self.parts += [Request(*self._distinct[number], blocks) for blocks in pieces]

    def _number(self, aggregate: Aggregate[Any], features: tuple[int, ...]) -> int:
        if (identity := (id(aggregate), features)) not in self._numbers:  # comparing aggregates takes time
            if (aggregate, features) not in self._distinct:
                self._distinct.append((aggregate, features))
            self._numbers[identity] = self._distinct.index((aggregate, features))
        return self._numbers[identity]

    def positions_for(self, request: Request) -> frozenset[int]:
        """The parts that a request's state is made of."""
        numbers = (self._number(aggregate, request.features) for aggregate in unjoined(request.aggregate))
        return frozenset(
            p for number in numbers for p in self._positions[number] if self.parts[p].blocks <= request.blocks
        )

    def answers(self, computed: Parts) -> dict[int, Any]:
        """The state of each request that was not put off, by position. Only those of equal blocks share memory."""
        states: dict[tuple[int, Blocks], Any] = {}

        def answer(aggregate: Aggregate[Any], features: tuple[int, ...], blocks: Blocks) -> Any:
            if isinstance(aggregate, Joined):
                return tuple(answer(part, features, blocks) for part in aggregate.parts)
            if (key := (self._number(aggregate, features), blocks)) not in states:
                positions = sorted(self.positions_for(Request(aggregate, features, blocks)))
                own = [part.state for part in map(computed.get, positions) if part]
                is_whole = len(self._positions[key[0]]) == len(own) == 1
                states[key] = own[0] if is_whole else merge_all(aggregate, aggregate.empty(), *own)
            return states[key]

        return {
            i: answer(*request)
            for i, request in enumerate(self._requests)
            if not any(_is_put_off(computed, position) for position in self.positions_for(request))
        }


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
