"""Tables that are looked up by the codes of some features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add, or_

import numpy as np

from ..scoring.description import ScoreTables
from .graph import Tensor, concatenate
from .tables import Table, looked_up


@dataclass(frozen=True, eq=False)
class ScopedTable(Table):
    """Its key is the sum of the features' codes times the `strides`. It applies to the rows that meet its needs."""

    features: list[int]
    strides: list[int]
    needs_seen: list[int]  # features
    needs_unseen: list[int]


def tables_of(lookups: ScoreTables) -> Iterator[ScopedTable]:
    tables, layout = lookups.tables, lookups.tables.layout
    absent = np.broadcast_to(lookups.absent, len(tables.scopes)).tolist()
    for t, (first, end) in enumerate(tables.spans().tolist()):
        if layout.dense[t]:
            keys = np.arange(end - first)
        else:
            keys = tables.store.index.keys[first - layout.dense_rows : end - layout.dense_rows] - layout.starts[t]
        values, is_axis = lookups.values[first:end], tables.scopes[t] >= 0
        is_present, features = (values != absent[t]).any(axis=1), tables.scopes[t, is_axis].tolist()
        yield ScopedTable(
            features=features,
            strides=layout.strides[t, is_axis].tolist(),
            length=int(layout.lengths[t]),
            keys=keys[is_present],
            values=values[is_present],
            absent=absent[t],
            needs_seen=features if lookups.guards is None else [*features, lookups.guards[t]],
            needs_unseen=[],
            void=absent[t] if lookups.unseen is None else lookups.unseen,
        )


class Codes:
    """The codes of some rows, with the axes feature and row."""

    def __init__(self, tensor: Tensor, sizes: np.ndarray) -> None:
        self.tensor, self.sizes = tensor, sizes

    @cached_property
    def unseen(self) -> Tensor:
        return self.tensor >= self.sizes[:, None]

    def in_every_row(self, scores: np.ndarray) -> Tensor:
        graph = self.tensor.graph
        return graph.apply("Expand", scores, graph.apply("Concat", self.tensor.length(axis=1), [1], axis=0))

    def look_up(self, tables: Sequence[ScopedTable], dtype: type[np.floating]) -> Tensor:
        """Each table's values, with the axes table, row and class."""
        return looked_up(tables, self._keys(tables), self._needs_unmet(tables), dtype)

    def _keys(self, tables: Sequence[ScopedTable]) -> Tensor:
        features = _padded([table.features for table in tables], filler=0)
        strides = _padded([table.strides for table in tables], filler=0)
        axes = zip(features.T, strides.T, strict=True)
        return reduce(add, (self.tensor.take(own) * stride[:, None] for own, stride in axes))

    def _needs_unmet(self, tables: Sequence[ScopedTable]) -> Tensor:
        n_features = len(self.sizes)
        needs = [[*dict.fromkeys(own.needs_seen), *(n_features + j for j in own.needs_unseen)] for own in tables]
        return reduce(or_, map(self._failures.take, _padded(needs, filler=2 * n_features).T))

    @cached_property
    def _failures(self) -> Tensor:
        """Whether each feature is unseen, then whether each is seen, and a last row that is never true."""
        return concatenate([self.unseen, ~self.unseen, self.tensor.take([0]) < 0])


def _padded(rows: Sequence[Sequence[int]], filler: int) -> np.ndarray:
    width = max(1, *map(len, rows))
    return np.array([[*row] + [filler] * (width - len(row)) for row in rows], np.int64)
