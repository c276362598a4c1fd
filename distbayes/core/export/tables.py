"""Score tables, laid out again to make a small file, and looked up all at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add, or_

import numpy as np

from ..scoring.description import ScoreTables
from ..settings.values import format_size
from .graph import Tensor, concatenate

MAX_BYTES = 2**31 - 2**24  # an ONNX file is one Protocol Buffers message, which must be under 2 GiB
_KEY_BYTES = 24  # that a row of a hashed table is charged: half in the file, and half for being slower


@dataclass(frozen=True, eq=False)
class Table:
    """A combination of codes has a key, the sum of the codes times the `strides`, which is below `length`."""

    features: list[int]
    strides: list[int]
    length: int
    keys: np.ndarray  # of the combinations whose values are not `absent`
    values: np.ndarray  # per key and class
    absent: float
    needs_seen: list[int]  # features
    needs_unseen: list[int]
    otherwise: float  # the value where those needs are not met


def tables_of(lookups: ScoreTables) -> Iterator[Table]:
    tables, layout = lookups.tables, lookups.tables.layout
    absent = np.broadcast_to(lookups.absent, len(tables.scopes)).tolist()
    for t, (first, end) in enumerate(tables.spans().tolist()):
        if layout.dense[t]:
            keys = np.arange(end - first)
        else:
            keys = tables.store.index.keys[first - layout.dense_rows : end - layout.dense_rows] - layout.starts[t]
        values, is_axis = lookups.values[first:end], tables.scopes[t] >= 0
        is_present, features = (values != absent[t]).any(axis=1), tables.scopes[t, is_axis].tolist()
        yield Table(
            features=features,
            strides=layout.strides[t, is_axis].tolist(),
            length=int(layout.lengths[t]),
            keys=keys[is_present],
            values=values[is_present],
            absent=absent[t],
            needs_seen=features if lookups.guards is None else [*features, lookups.guards[t]],
            needs_unseen=[],
            otherwise=absent[t] if lookups.unseen is None else lookups.unseen,
        )


def rounding_errors(tables: Sequence[Table]) -> np.ndarray:
    """Per table, the most by which a value would change as a float32."""
    with np.errstate(over="ignore"):
        each = (np.append(table.values, (table.absent, table.otherwise)) for table in tables)
        return np.array([abs(values - values.astype(np.float32)).max() for values in each])


def too_large(n_bytes: float) -> ValueError:
    return ValueError(
        f"The model's tables would take at least {format_size(n_bytes)} in ONNX, whose limit on one file is 2 GiB. "
        "Fit it with a lower max_table_size or k."
    )


class Codes:
    """The codes of some rows, with the axes feature and row, and what they look up."""

    def __init__(self, tensor: Tensor, sizes: np.ndarray) -> None:
        self.tensor, self.sizes = tensor, sizes
        self.n_looked_up = 0  # values for each row, which is a measure of the memory that a row takes

    @cached_property
    def unseen(self) -> Tensor:
        return self.tensor >= self.sizes[:, None]

    def look_up(self, tables: Sequence[Table], dtype: type[np.floating]) -> Tensor:
        """Each table's values, as float64 with the axes table, row and class. The file holds them as `dtype`."""
        width = tables[0].values.shape[1]
        self.n_looked_up += len(tables) * width
        packed = _Packed(tables, row_bytes=width * np.dtype(dtype).itemsize)
        rows = keys = self._keys(tables, packed.starts)
        if len(packed.hashed_keys):
            hashed_rows = packed.dense_rows + np.arange(len(packed.hashed_keys))
            found = self.tensor.graph.translate(keys, packed.hashed_keys, hashed_rows, default=-1)
            rows = (keys < packed.dense_rows).choose(keys, (found < 0).choose(packed.absent_rows[:, None], found))
        elif not packed.is_dense.all():
            rows = (keys < packed.dense_rows).choose(keys, packed.absent_rows[:, None])
        rows = self._needs_unmet(tables).choose(packed.otherwise_rows[:, None], rows)
        return rows.pick_from(packed.values(dtype)).astype(np.float64)

    def _keys(self, tables: Sequence[Table], starts: np.ndarray) -> Tensor:
        features = _padded([table.features for table in tables], filler=0)
        strides = _padded([table.strides for table in tables], filler=0)
        axes = zip(features.T, strides.T, strict=True)
        return reduce(add, (self.tensor.take(own) * stride[:, None] for own, stride in axes)) + starts[:, None]

    def _needs_unmet(self, tables: Sequence[Table]) -> Tensor:
        n_features = len(self.sizes)
        needs = [[*dict.fromkeys(own.needs_seen), *(n_features + j for j in own.needs_unseen)] for own in tables]
        return reduce(or_, map(self._failures.take, _padded(needs, filler=2 * n_features).T))

    @cached_property
    def _failures(self) -> Tensor:
        """Whether each feature is unseen, then whether each is seen, and a last row that is never true."""
        return concatenate([self.unseen, ~self.unseen, self.tensor.take([0]) < 0])


class _Packed:
    """Tables that share one range of keys and one array of values.

    The array holds the dense tables, whose keys are their rows, then the hashed rows, then the constant rows.
    """

    def __init__(self, tables: Sequence[Table], row_bytes: int) -> None:
        lengths = np.array([table.length for table in tables])
        dense_bytes = lengths * float(row_bytes)
        hashed_bytes = np.array([len(table.keys) for table in tables]) * (row_bytes + _KEY_BYTES)
        self._tables, self.is_dense = tables, dense_bytes <= np.maximum(hashed_bytes, 1024)
        if lengths.sum(dtype=np.float64) >= 2.0**63:
            raise ValueError("The model's tables span too many combinations of values to export. Lower k.")
        order = np.argsort(~self.is_dense, kind="stable")
        self.starts = np.empty_like(lengths)
        self.starts[order] = np.cumsum(lengths[order]) - lengths[order]
        self.dense_rows = int(lengths[self.is_dense].sum())
        hashed = [tables[t].keys + self.starts[t] for t in np.flatnonzero(~self.is_dense).tolist()]
        self.hashed_keys = np.concatenate([np.empty(0, np.int64), *hashed])
        n_rows = self.dense_rows + len(self.hashed_keys)
        if n_rows * row_bytes > MAX_BYTES:
            raise too_large(n_rows * row_bytes)
        constants = [table.absent for table in tables] + [table.otherwise for table in tables]
        self._constants, positions = np.unique(constants, return_inverse=True)
        self.absent_rows, self.otherwise_rows = n_rows + positions.reshape(2, -1)

    def values(self, dtype: type[np.floating]) -> np.ndarray:
        n_rows, width = self.dense_rows + len(self.hashed_keys), self._tables[0].values.shape[1]
        values, next_hashed = np.empty((n_rows + len(self._constants), width), dtype), self.dense_rows
        for table, start, is_dense in zip(self._tables, self.starts, self.is_dense, strict=True):
            if is_dense:
                values[start : start + table.length] = table.absent
                values[start + table.keys] = table.values
            else:
                values[next_hashed : next_hashed + len(table.keys)] = table.values
                next_hashed += len(table.keys)
        values[n_rows:] = self._constants[:, None]
        return values


def _padded(rows: Sequence[Sequence[int]], filler: int) -> np.ndarray:
    width = max(1, *map(len, rows))
    return np.array([[*row] + [filler] * (width - len(row)) for row in rows], np.int64)
