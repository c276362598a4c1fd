"""The quick way to score AODE and hidden naive Bayes, for tables that are dense and not too large.

Both combine, for each feature, one value for every other feature. Features of few codes are taken together as a
bundle, whose values are combined ahead, so that one look-up does for several. Classes are scored in groups that each
fill one SIMD vector.
"""

from functools import partial, reduce

import numpy as np

from ..kernels.jit import aligned
from ..kernels.lookup import WIDEST, lanes_for
from ..kernels.pairs import HEADROOM, PairTable, score_product_of_sums, score_sum_of_products
from .description import ScoreTables

_MAX_BYTES, _MAX_GROUP_BYTES = 512e6, 128e6  # of the matrix of all pairs of codes: for all classes, and for a group
_BUNDLED_BYTES, _MAX_BUNDLE = 16e6, 256  # larger tables or bundles would lose more to the cache than they save
_CACHED_BYTES = 16e6
_SHORT_BLOCK_BYTES, _LONG_BLOCK_BYTES = 1 << 15, 1 << 20  # of a running product


def class_groups(pairs: ScoreTables) -> list[slice]:
    """The classes to score together, or none unless the tables are all the pairs, dense and small enough."""
    layout, (_, n_classes) = pairs.tables.layout, pairs.values.shape
    class_bytes = 8.0 * (layout.shape.sizes + 1).sum() ** 2
    is_small = class_bytes * n_classes <= _MAX_BYTES and class_bytes * min(n_classes, WIDEST) <= _MAX_GROUP_BYTES
    if layout.shape.scopes.shape[1] != 2 or not layout.dense.all() or not is_small:
        return []
    return [slice(first, first + WIDEST) for first in range(0, n_classes, WIDEST)]


def pair_matrix(pairs: ScoreTables, classes: slice) -> np.ndarray:
    """The value of every two codes, by class. Both axes run through each feature's codes, the unseen one included."""
    layout = pairs.tables.layout
    sizes, scopes = layout.shape.sizes, layout.shape.scopes
    owners, codes = code_owners(sizes), np.concatenate([np.arange(size + 1) for size in sizes])
    first_rows = np.zeros((len(sizes), len(sizes)), np.int64)
    first_rows[scopes[:, 0], scopes[:, 1]] = layout.starts
    rows = first_rows[np.ix_(owners, owners)] + codes[:, None] * sizes[owners] + codes
    matrix = pairs.values[:, classes].take(np.where(owners[:, None] < owners, rows, rows.T), axis=0, mode="clip")
    is_unseen = codes == sizes[owners]
    matrix[is_unseen] = matrix[:, is_unseen] = pairs.absent if pairs.unseen is None else pairs.unseen
    return matrix


def code_owners(sizes: np.ndarray) -> np.ndarray:
    """The feature of each position along a `pair_matrix`."""
    return np.repeat(np.arange(len(sizes)), sizes + 1)


def first_codes(sizes: np.ndarray) -> np.ndarray:
    """Where each feature starts along a `pair_matrix`."""
    return np.cumsum(sizes + 1) - sizes - 1


def can_multiply(least_logs: np.ndarray) -> bool:
    """Whether no product can underflow, in a bundle or in all, given the log of each feature's least factor."""
    smallest = np.log(np.finfo(np.float64).tiny)
    return least_logs.min() * np.log2(_MAX_BUNDLE) > smallest and least_logs.sum() > smallest - np.log(HEADROOM)


class PairScorer:
    """Scores log sum_i prod_j `matrix[code of i, code of j]`, or else log prod_i sum_j. `j` runs over `i` too."""

    def __init__(self, matrix: np.ndarray, sizes: np.ndarray, classes: slice, is_sum_of_products: bool) -> None:
        self._classes, self._lanes = classes, lanes_for(matrix.shape[2])
        self._table = _bundled(matrix, sizes, np.multiply if is_sum_of_products else np.add)
        self._kernel = score_sum_of_products if is_sum_of_products else score_product_of_sums

    def add_scores(self, codes: np.ndarray, out: np.ndarray) -> None:
        """Add to its own classes of `out`."""
        # A table that outgrows the cache is fetched again for every block of rows, so then the blocks are long.
        block_bytes = _SHORT_BLOCK_BYTES if self._table.values.nbytes <= _CACHED_BYTES else _LONG_BLOCK_BYTES
        n_rows = min(len(out), block_bytes // (8 * self._lanes) + 16)  # or the buffers would compete for cache lines
        self._kernel(
            table=self._table,
            codes=codes,
            columns=np.empty((len(self._table.bundle_starts), n_rows), np.uint32),
            rows=np.empty(n_rows, np.uint32),
            sums=aligned((3, n_rows * self._lanes), np.float64),
            out=out[:, self._classes],
        )


def _bundled(matrix: np.ndarray, sizes: np.ndarray, combine: np.ufunc) -> PairTable:
    n_codes, code_starts, n_classes = sizes + 1, first_codes(sizes), matrix.shape[2]
    lanes, bundles = lanes_for(n_classes), _bundles(n_codes, column_bytes=matrix.nbytes // len(matrix))
    widths = np.array([n_codes[members].prod() for members in bundles])
    starts, (bundle_of, strides) = np.cumsum(widths) - widths, np.empty((2, len(sizes)), np.int64)
    # Padded to whole vectors, each of which then lies in one cache line.
    values = aligned((len(matrix), widths.sum() * lanes), np.float64)
    vectors = values.reshape(len(matrix), -1, lanes)
    vectors[:, :, n_classes:] = 1
    for b, members in enumerate(bundles):
        parts = (matrix[:, code_starts[j] : code_starts[j] + n_codes[j]] for j in members)
        vectors[:, starts[b] : starts[b] + widths[b], :n_classes] = reduce(partial(_outer, combine), parts)
        bundle_of[members], strides[members] = b, widths[b] // n_codes[members].cumprod()
    return PairTable(values, code_starts, bundle_of, strides=strides * lanes, bundle_starts=starts * lanes)


def _outer(combine: np.ufunc, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return combine(left[:, :, None], right[:, None]).reshape(len(left), -1, left.shape[2])


def _bundles(n_codes: np.ndarray, column_bytes: int) -> list[list[int]]:
    """The features in as few bundles as keep the table small."""
    limit = _MAX_BUNDLE
    while True:
        bundles: list[list[int]] = [[]]
        for j in np.argsort(n_codes, kind="stable").tolist():
            if bundles[-1] and n_codes[bundles[-1]].prod() * n_codes[j] > limit:
                bundles.append([])
            bundles[-1].append(j)
        added = sum(n_codes[members].prod() for members in bundles) - n_codes.sum()
        if added * column_bytes <= _BUNDLED_BYTES:
            return bundles
        limit //= 2
