"""The quicker of two ways to count each dense table: by increments to bundles of tables, or by bitsets."""

import numpy as np

from ..kernels import bitsets
from ..kernels.counting import BLOCK, count_dense
from ..kernels.jit import aligned, has_cpu_feature
from .layout import Layout, Shape

_BUNDLE_BYTES = 1 << 15
# What bitsets cost for each row, in increments.
_PER_CELL, _PER_FEATURE, _PER_ROW = 0.001, 0.6, 3.0
_FEWEST_ROWS = 1024  # of a class, on average


class DenseCounter:
    def __init__(self, layout: Layout) -> None:
        self._layout, shape = layout, layout.shape
        self._all = _bundling_order(shape, np.flatnonzero(layout.dense))
        by_bits = layout.dense & _quicker_by_bits(shape)
        self._by_bits, self._others = np.flatnonzero(by_bits), self._all[~by_bits[self._all]]

    def count(self, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, counts: np.ndarray) -> None:
        if len(self._by_bits) and weights is None and len(labels) >= _FEWEST_ROWS * counts.shape[1]:
            self._intersect(self._by_bits, codes, labels, counts)
            self._increment(self._others, codes, labels, weights, counts)
        else:
            self._increment(self._all, codes, labels, weights, counts)

    def _increment(
        self, tables: np.ndarray, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, counts: np.ndarray
    ) -> None:
        shape, dtype = self._layout.shape, np.dtype(np.uint32 if weights is None else np.float64)
        # Taking a bundle apart costs about its size, which a short batch would not repay.
        bundles = np.empty((3, min(_BUNDLE_BYTES // dtype.itemsize, len(labels) // 8)), dtype)
        count_dense(
            codes=codes,
            labels=labels,
            weights=weights,
            scopes=shape.scopes[tables],
            starts=self._layout.starts[tables],
            sizes=shape.sizes,
            n_classes=shape.n_classes,
            members=np.empty(len(codes), np.int64),
            cells=np.empty(BLOCK, np.uint32),
            scratch=bundles,
            counts=counts.ravel(),
        )

    def _intersect(self, tables: np.ndarray, codes: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> None:
        shape, pairs = self._layout.shape, self._layout.shape.scopes[tables]
        first_sets = np.concatenate(([0], np.cumsum(shape.sizes * (np.bincount(pairs.ravel(), None, len(codes)) > 0))))
        # The spare words keep the sets from competing for the same cache lines.
        sets = aligned((first_sets[-1] + bitsets.SPARE_SETS, bitsets.BLOCK // 64 + 8), np.uint64)
        order, ends = np.empty(len(labels), np.uint32), np.zeros(shape.n_classes, np.int64)
        bitsets.group_rows(labels, ends, order)
        starts, sizes, scratch = self._layout.starts[tables], shape.sizes, np.empty(bitsets.BLOCK, np.uint8)
        bitsets.count_pairs(codes, order, ends, pairs, starts, sizes, first_sets, scratch, sets, counts)


def _bundling_order(shape: Shape, tables: np.ndarray) -> np.ndarray:
    """These tables, with those that share features next to each other."""
    group_cells = (_BUNDLE_BYTES / 4 / max(shape.n_classes, 1)) ** (1 / shape.scopes.shape[1])
    groups, group, cells = np.empty(len(shape.sizes), np.int64), 0, 1
    for feature in np.argsort(shape.sizes, kind="stable").tolist():
        cells *= shape.sizes[feature]
        if cells > group_cells:
            group, cells = group + 1, shape.sizes[feature]
        groups[feature] = group
    return tables[np.lexsort(np.sort(groups[shape.scopes[tables]], axis=1).T)]


def _quicker_by_bits(shape: Shape) -> np.ndarray:
    """The tables that bitsets count more quickly, if those repay making the sets."""
    if shape.scopes.shape[1] != 2 or not has_cpu_feature("avx512vpopcntdq"):
        return np.zeros(len(shape.scopes), bool)
    log_group_cells = np.log(max(_BUNDLE_BYTES / 4 / shape.n_classes, 2)) / 2  # of each of the two groups in a bundle
    saved = np.minimum(np.log(shape.axes) / log_group_cells, 1).prod(axis=1) - _PER_CELL * shape.combinations
    chosen = (saved > 0) & (shape.axes <= bitsets.MAX_VALUES).all(axis=1)
    return chosen & (saved[chosen].sum() > _PER_FEATURE * len(np.unique(shape.scopes[chosen])) + _PER_ROW)
