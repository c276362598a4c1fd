"""Counting dense tables: by increments to bundles of them or, for pairs, by whichever method is quickest."""

import numpy as np

from ..kernels import bitsets
from ..kernels.counting import BLOCK, BUNDLE_BYTES, count_dense
from ..kernels.jit import aligned
from ..profiling.tallies import class_counts
from .layout import Layout, Shape
from .methods import Method, quickest_methods
from .off_mode import Modes, count_pairs_off_mode

_FEWEST_ROWS, _FEWEST_TABLES = 4096, 50  # that repay choosing a method


class DenseCounter:
    def __init__(self, layout: Layout) -> None:
        self._layout, scopes = layout, layout.shape.scopes
        self._tables = _bundling_order(layout.shape, np.flatnonzero(layout.dense))
        self._has_choice = scopes.shape[1] == 2 and len(self._tables) >= _FEWEST_TABLES and scopes.min() >= 0

    def count(self, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, counts: np.ndarray) -> None:
        tables = self._tables
        if self._has_choice and weights is None and len(labels) >= _FEWEST_ROWS:
            modes = Modes(codes)
            methods = quickest_methods(self._layout.shape, tables, modes, len(labels))
            if len(chosen := tables[methods == Method.OFF_MODE]):
                count_pairs_off_mode(self._layout, chosen, modes, codes, labels, counts)
            if len(chosen := tables[methods == Method.BITSETS]):
                self._intersect(np.sort(chosen), codes, labels, counts)
            tables = tables[methods == Method.INCREMENTS]
        self._increment(tables, codes, labels, weights, counts)

    def _increment(
        self, tables: np.ndarray, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, counts: np.ndarray
    ) -> None:
        shape, dtype = self._layout.shape, np.dtype(np.uint32 if weights is None else np.float64)
        # Taking a bundle apart costs about its size, which a short batch would not repay.
        bundle_cells = min(BUNDLE_BYTES // dtype.itemsize, len(labels) // 8)
        # A larger table is still counted apart, in half the bytes of its own counts, if that is possible.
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
        first_sets = np.concatenate(([0], np.cumsum(shape.sizes * (np.bincount(pairs.ravel(), None, len(codes)) > 0))))
        # The spare words keep the sets from competing for the same cache lines.
        sets = aligned((first_sets[-1] + bitsets.SPARE_SETS, bitsets.BLOCK // 64 + 8), np.uint64)
        runs = np.append(
            0, np.cumsum(-(-class_counts(labels, None, shape.n_classes) // bitsets.VECTOR) * bitsets.VECTOR)
        )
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
