"""The quick way to score AODE and hidden naive Bayes, for tables that are dense and not too large.

Both combine, for each feature, one value for every other feature. Features of few codes are taken together as a
bundle, whose values are combined ahead, so that one look-up does for several. Classes are scored in groups that each
fill one SIMD vector. Unseen codes would widen every bundle, so rows that hold one are left to the general scorers.
"""

from functools import partial, reduce

import numpy as np

from ..data.runs import run_bounds
from ..kernels.jit import aligned
from ..kernels.lookup import WIDEST, lanes_for
from ..kernels.pairs import HEADROOM, PairTable, score_product_of_sums, score_sum_of_products
from .description import ScoreTables

_MAX_BYTES, _MAX_GROUP_BYTES = 512e6, 128e6  # of the matrix of all pairs of codes: for all classes, and for a group
_BUNDLED_BYTES, _MAX_BUNDLE = 16e6, 256  # larger tables or bundles would lose more to the cache than they save
_CACHED_BYTES = 16e6  # of a table that stays in the last-level cache
_SHORT_BLOCK_BYTES, _LONG_BLOCK_BYTES = 1 << 15, 1 << 21  # of a running product


def class_groups(pairs: ScoreTables) -> list[slice]:
    """The classes to score together, or none unless the tables are all the pairs, dense and small enough."""
    layout, (_, n_classes) = pairs.tables.layout, pairs.values.shape
    class_bytes = 8.0 * layout.shape.sizes.sum() ** 2
    is_small = class_bytes * n_classes <= _MAX_BYTES and class_bytes * min(n_classes, WIDEST) <= _MAX_GROUP_BYTES
    if layout.shape.scopes.shape[1] != 2 or not layout.dense.all() or not is_small:
        return []
    return [slice(first, first + WIDEST) for first in range(0, n_classes, WIDEST)]


def pair_matrix(pairs: ScoreTables, classes: slice) -> np.ndarray:
    """The value of every two codes, by class. Both axes run through each feature's codes in turn."""
    layout = pairs.tables.layout
    sizes, scopes = layout.shape.sizes, layout.shape.scopes
    owners, codes = code_owners(sizes), np.concatenate([np.arange(size) for size in sizes])
    first_rows = np.zeros((len(sizes), len(sizes)), np.int64)
    first_rows[scopes[:, 0], scopes[:, 1]] = layout.starts
    rows = first_rows[np.ix_(owners, owners)] + codes[:, None] * sizes[owners] + codes
    return pairs.values[:, classes].take(np.where(owners[:, None] < owners, rows, rows.T), axis=0, mode="clip")


def code_owners(sizes: np.ndarray) -> np.ndarray:
    """The feature of each position, where all the features' codes are listed in turn."""
    return np.repeat(np.arange(len(sizes)), sizes)


def can_multiply(least_logs: np.ndarray) -> bool:
    """Whether no product can underflow, in a bundle or in all, given the log of each feature's least factor."""
    smallest = np.log(np.finfo(np.float64).tiny)
    return least_logs.min() * np.log2(_MAX_BUNDLE) > smallest and least_logs.sum() > smallest - np.log(HEADROOM)


class PairScorer:
    """Scores log sum_i prod_j `matrix[code of i, code of j]`, or else log prod_i sum_j. `j` runs over `i` too."""

    def __init__(self, sizes: np.ndarray, is_sum_of_products: bool) -> None:
        self._sizes, self._is_sum_of_products = sizes, is_sum_of_products
        self._groups: list[tuple[slice, PairTable]] = []

    def add_group(self, classes: slice, matrix: np.ndarray) -> None:
        self._groups.append(
            (classes, _bundled(matrix, self._sizes, np.multiply if self._is_sum_of_products else np.add))
        )

    def add_scores(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Returns the positions of the rows that hold an unseen code, whose scores it leaves as they are."""
        if not unseen.any():
            self._add_seen(codes, out)
            return np.empty(0, np.int64)
        has_unseen = (codes[unseen] == self._sizes[unseen, None]).any(axis=0)
        if len(rows := np.flatnonzero(~has_unseen)):
            self._add_seen(codes.take(rows, axis=1), scores := out[rows])
            out[rows] = scores
        return np.flatnonzero(has_unseen)

    def _add_seen(self, codes: np.ndarray, out: np.ndarray) -> None:
        kernel = score_sum_of_products if self._is_sum_of_products else score_product_of_sums
        for classes, table in self._groups:
            lanes = lanes_for(out[:, classes].shape[1])
            # A table that outgrows the cache is fetched again for every block of rows, so then the blocks are long.
            block_bytes = _SHORT_BLOCK_BYTES if table.values.nbytes <= _CACHED_BYTES else _LONG_BLOCK_BYTES
            n_rows = min(len(out), block_bytes // (8 * lanes) + 16)  # no power of two, which caches dislike
            kernel(
                table=table,
                codes=codes,
                columns=np.empty((len(table.bundle_starts), n_rows), np.uint32),
                rows=np.empty(n_rows, np.uint32),
                sums=aligned((3, n_rows * lanes), np.float64),
                out=out[:, classes],
            )


def _bundled(matrix: np.ndarray, sizes: np.ndarray, combine: np.ufunc) -> PairTable:
    code_starts, n_classes = run_bounds(sizes), matrix.shape[2]
    lanes, bundles = lanes_for(n_classes), _bundles(sizes, column_bytes=matrix.nbytes // len(matrix))
    widths = np.array([sizes[members].prod() for members in bundles])
    starts, (bundle_of, strides) = run_bounds(widths)[:-1], np.empty((2, len(sizes)), np.int64)
    # Padded to whole vectors, each of which then lies in one cache line.
    values = aligned((len(matrix), widths.sum() * lanes), np.float64)
    vectors = values.reshape(len(matrix), -1, lanes)
    vectors[:, :, n_classes:] = 1
    for b, members in enumerate(bundles):
        parts = (matrix[:, code_starts[j] : code_starts[j] + sizes[j]] for j in members)
        vectors[:, starts[b] : starts[b] + widths[b], :n_classes] = reduce(partial(_outer, combine), parts)
        bundle_of[members], strides[members] = b, widths[b] // sizes[members].cumprod()
    return PairTable(values, code_starts, bundle_of, strides=strides * lanes, bundle_starts=starts * lanes)


def _outer(combine: np.ufunc, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return combine(left[:, :, None], right[:, None]).reshape(len(left), -1, left.shape[2])


def _bundles(sizes: np.ndarray, column_bytes: int) -> list[list[int]]:
    """The features in as few bundles as keep the table small."""
    limit = _MAX_BUNDLE
    while True:
        bundles: list[list[int]] = [[]]
        for j in np.argsort(sizes, kind="stable").tolist():
            if bundles[-1] and sizes[bundles[-1]].prod() * sizes[j] > limit:
                bundles.append([])
            bundles[-1].append(j)
        added = sum(sizes[members].prod() for members in bundles) - sizes.sum()
        if added * column_bytes <= _BUNDLED_BYTES:
            return bundles
        limit //= 2
