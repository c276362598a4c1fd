"""Which method counts each table of pairs most quickly. All give the same counts.

Costs are in increments for each row of a batch, and were measured on real tables.
"""

from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..kernels.bitsets import MAX_VALUES
from ..kernels.counting import BUNDLE_BYTES
from ..kernels.jit import has_cpu_feature
from .layout import Shape
from .off_mode import Modes


class Method(IntEnum):
    INCREMENTS, BITSETS, OFF_MODE = range(3)


class _Preparation(NamedTuple):
    """What a method costs however many tables it counts. Features are those in any of its tables."""

    per_row: float
    per_row_and_feature: float
    per_feature: float


_PREPARATIONS = {
    Method.BITSETS: _Preparation(per_row=3.0, per_row_and_feature=0.6, per_feature=0),
    Method.OFF_MODE: _Preparation(per_row=1.5, per_row_and_feature=0.6, per_feature=100_000),
}
_PER_BITSET_PAIR, _PER_MOVED_ROW = 0.001, 2.0
_PER_BITSET_COUNT, _PER_MODE_COUNT = 12, 3  # to write a count, which a method does once for the whole batch
_PER_MODE_TABLE = 400  # likewise, to find a table and fetch it into cache


def quickest_methods(shape: Shape, tables: np.ndarray, modes: Modes, n_rows: int) -> np.ndarray:
    """The `Method` for each of these tables."""
    pairs, costs = shape.scopes[tables], _costs(shape, tables, modes, n_rows)

    def total_cost(methods: np.ndarray) -> float:
        total = np.take_along_axis(costs, methods[None], axis=0).sum()
        for method, fixed in _PREPARATIONS.items():
            if n_features := np.count_nonzero(np.bincount(pairs[methods == method].ravel())):
                total += fixed.per_row + (fixed.per_row_and_feature + fixed.per_feature / n_rows) * n_features
        return total

    def choice(extras: tuple[Method, ...]) -> np.ndarray:
        allowed = np.array([Method.INCREMENTS, *extras])
        return allowed[costs[allowed].argmin(axis=0)]

    return min((choice(extras) for n in range(3) for extras in combinations(_PREPARATIONS, n)), key=total_cost)


def _costs(shape: Shape, tables: np.ndarray, modes: Modes, n_rows: int) -> np.ndarray:
    """By method and table."""
    (first, second), (height, width) = shape.scopes[tables].T, shape.axes[tables].T
    costs, per_count = np.empty((len(Method), len(tables))), shape.n_classes / n_rows

    # A bundle joins two groups of features. A table's cost is its share of the one increment to that.
    log_group_cells = np.log(max(BUNDLE_BYTES / 4 / shape.n_classes, 2)) / 2
    shares = np.minimum(np.log(np.maximum(shape.sizes, 2)) / log_group_cells, 1)
    costs[Method.INCREMENTS] = (shares[first] * shares[second]) ** 0.8  # since bundles are never quite full

    costs[Method.BITSETS] = (_PER_BITSET_PAIR + _PER_BITSET_COUNT * per_count) * height * width
    costs[Method.BITSETS, (np.maximum(height, width) > MAX_VALUES) | (not has_cpu_feature("avx512vpopcntdq"))] = np.inf

    moved = np.minimum(modes.off_shares[first], modes.off_shares[second])
    costs[Method.OFF_MODE] = _PER_MOVED_ROW * moved + _PER_MODE_TABLE / n_rows
    costs[Method.OFF_MODE] += _PER_MODE_COUNT * per_count * np.maximum(height, width)
    return costs
