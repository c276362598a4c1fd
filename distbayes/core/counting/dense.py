"""Counting dense tables: by increments to bundles of them or, for pairs, by whichever method is quickest."""

import numpy as np

from ..data.runs import run_bounds
from ..kernels import bitsets
from ..kernels.counting import BLOCK, BUNDLE_BYTES, count_dense
from ..kernels.jit import aligned
from ..profiling.tallies import class_counts
from .layout import Layout, Shape
from .methods import Method, quickest_methods
from .off_mode import Modes, count_pairs_off_mode

_FEWEST_ROWS, _FEWEST_TABLES = 4096, 50  # that repay choosing a method
_ROWS_PER_CHOICE = 1 << 18  # after which the choice is made again, in case the data has changed


class DenseCounter:
    def __init__(self, layout: Layout) -> None:
        self._layout, scopes = layout, layout.shape.scopes
        self._tables = _bundling_order(layout.shape, np.flatnonzero(layout.dense))
        self._has_choice = scopes.shape[1] == 2 and len(self._tables) >= _FEWEST_TABLES and scopes.min() >= 0
        self._tables_of: dict[Method, np.ndarray] = {}
        self._rows_until_choice = 0

    def count(self, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, counts: np.ndarray) -> None:
        if not self._has_choice or weights is not None or len(labels) < _FEWEST_ROWS:
            self._increment(self._tables, codes, labels, weights, counts)
            return
        if self._rows_until_choice <= 0:
            methods = quickest_methods(self._layout.shape, self._tables, Modes(codes), len(labels))
            self._tables_of = {method: self._tables[methods == method] for method in Method}
            self._rows_until_choice = _ROWS_PER_CHOICE
        self._rows_until_choice -= len(labels)
        if len(tables := self._tables_of[Method.OFF_MODE]):
            count_pairs_off_mode(self._layout, tables, codes, labels, counts)
        if len(tables := self._tables_of[Method.BITSETS]):
            self._intersect(np.sort(tables), codes, labels, counts)
        self._increment(self._tables_of[Method.INCREMENTS], codes, labels, weights, counts)

    def _increment(
        self, tables: np.ndarray, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, counts: np.ndarray
    ) -> None:
        shape, dtype = self._layout.shape, np.dtype(np.uint32 if weights is None else np.float64)
        # Taking a bundle apart costs about its size, which a short batch would not repay.
        bundle_cells = min(BUNDLE_BYTES // dtype.itemsize, len(labels) // 8)
        # Without weights, a larger table too is counted in the scratch, whose 32-bit counts take half the cache.
        scratch = np.empty((3, len(labels) // 4 if weights is None else bundle_cells), dtype)
        count_dense(
            codes=codes,
            labels=labels,
            weights=weights,
            scopes=shape.scopes[tables],
            starts=self._layout.starts[tables],
            sizes=shape.sizes,
            n_classes=shape.n_classes,
            bundle_cells=bundle_cells,
            members=np.empty(len(codes), np.int64),
            cells=np.empty(BLOCK, np.uint32),
            scratch=scratch,
            counts=counts.ravel(),
        )

    def _intersect(self, tables: np.ndarray, codes: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> None:
        shape, pairs = self._layout.shape, self._layout.shape.scopes[tables]
        first_sets = run_bounds(shape.sizes * (np.bincount(pairs.ravel(), minlength=len(codes)) > 0))
        # The spare words keep the sets from competing for the same cache lines.
        sets = aligned((first_sets[-1] + bitsets.SPARE_SETS, bitsets.BLOCK // 64 + 8), np.uint64)
        n_vectors = -(-class_counts(labels, shape.n_classes) // bitsets.VECTOR)
        runs = run_bounds(n_vectors) * bitsets.VECTOR
        bitsets.place_by_class(labels, runs.copy(), places := np.empty(len(labels), np.uint32))
        bitsets.count_pairs(
            codes=codes,
            places=places,
            runs=runs,
            pairs=pairs,
            starts=self._layout.starts[tables],
            sizes=shape.sizes,
            first_sets=first_sets,
            grouped=np.full((len(codes), runs[-1]), bitsets.MAX_VALUES, np.uint8),
            sets=sets,
            counts=counts,
        )


def _bundling_order(shape: Shape, tables: np.ndarray) -> np.ndarray:
    """These tables, with those that share features next to each other."""
    group_cells = (BUNDLE_BYTES / 4 / max(shape.n_classes, 1)) ** (1 / shape.scopes.shape[1])
    groups, group, cells = np.empty(len(shape.sizes), np.int64), 0, 1
    for feature in np.argsort(shape.sizes, kind="stable").tolist():
        cells *= shape.sizes[feature]
        if cells > group_cells:
            group, cells = group + 1, shape.sizes[feature]
        groups[feature] = group
    return tables[np.lexsort(np.sort(groups[shape.scopes[tables]], axis=1).T)]
