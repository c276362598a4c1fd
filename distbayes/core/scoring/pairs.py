"""The quick way to score AODE and hidden naive Bayes, for tables that are dense and not too large.

Both combine, for each feature, one value for every other feature. Features of few codes are taken together as a
bundle, whose values are combined ahead, so that one look-up does for several.
"""

from functools import partial, reduce

import numpy as np

from ..kernels.jit import aligned
from ..kernels.lookup import lanes_for
from ..kernels.pairs import HEADROOM, score_pairs
from .description import ScoreTables
from .lookups import scratch

_MAX_BYTES = 128e6  # of the matrix of all pairs of codes
_BUNDLED_BYTES, _MAX_BUNDLE = 16e6, 256  # larger tables or bundles would lose more to the cache than they save


def pair_matrix(pairs: ScoreTables) -> np.ndarray | None:
    """The value of every two codes, by class, or None unless the tables are all the pairs, dense and small enough.

    Both axes run through each feature's codes in turn, the unseen one included.
    """
    layout, (_, n_classes) = pairs.tables.layout, pairs.values.shape
    sizes, scopes = layout.shape.sizes, layout.shape.scopes
    owners, codes = code_owners(sizes), np.concatenate([np.arange(size + 1) for size in sizes])
    if scopes.shape[1] != 2 or not layout.dense.all() or len(codes) ** 2 * n_classes * 8 > _MAX_BYTES:
        return None
    first_rows = np.zeros((len(sizes), len(sizes)), np.int64)
    first_rows[scopes[:, 0], scopes[:, 1]] = layout.starts
    rows = first_rows[np.ix_(owners, owners)] + codes[:, None] * sizes[owners] + codes
    matrix = pairs.values.take(np.where(owners[:, None] < owners, rows, rows.T), axis=0, mode="clip")
    is_unseen = codes == sizes[owners]
    matrix[is_unseen] = matrix[:, is_unseen] = pairs.absent if pairs.unseen is None else pairs.unseen
    return matrix


def code_owners(sizes: np.ndarray) -> np.ndarray:
    """The feature of each position along a `pair_matrix`."""
    return np.repeat(np.arange(len(sizes)), sizes + 1)


def can_multiply(least_logs: np.ndarray) -> bool:
    """Whether no product can underflow, in a bundle or in all, given the log of each feature's least factor."""
    smallest = np.log(np.finfo(np.float64).tiny)
    return least_logs.min() * np.log2(_MAX_BUNDLE) > smallest and least_logs.sum() > smallest - np.log(HEADROOM)


class PairScorer:
    """Scores log sum_i prod_j `matrix[code of i, code of j]`, or else log prod_i sum_j. `j` runs over `i` too."""

    def __init__(self, matrix: np.ndarray, sizes: np.ndarray, is_sum_of_products: bool) -> None:
        n_codes, self._is_sum_of_products = sizes + 1, is_sum_of_products
        self._code_starts, bundles = np.cumsum(n_codes) - n_codes, _bundles(n_codes, matrix.nbytes // len(matrix))
        width, n_classes = sum(int(n_codes[members].prod()) for members in bundles), matrix.shape[2]
        # Padded to whole vectors, each of which then lies in one cache line.
        self._values = aligned((len(matrix), width * lanes_for(n_classes)), np.float64)
        table = self._values.reshape(len(matrix), width, -1)
        table[:, :, n_classes:] = 1
        self._bundle_of, self._strides = np.empty((2, len(sizes)), np.int64)
        self._bundle_starts, start = np.empty(len(bundles), np.int64), 0
        for b, members in enumerate(bundles):
            parts = (matrix[:, self._code_starts[j] : self._code_starts[j] + n_codes[j]] for j in members)
            sums = reduce(partial(_outer, np.multiply if is_sum_of_products else np.add), parts)
            table[:, start : start + sums.shape[1], :n_classes], self._bundle_starts[b] = sums, start
            self._bundle_of[members], self._strides[members] = b, sums.shape[1] // n_codes[members].cumprod()
            start += sums.shape[1]

    def add_scores(self, codes: np.ndarray, out: np.ndarray) -> None:
        rows, sums = scratch(len(codes) + 2, out)
        score_pairs(
            values=self._values,
            code_starts=self._code_starts,
            bundle_of=self._bundle_of,
            strides=self._strides,
            bundle_starts=self._bundle_starts,
            is_sum_of_products=self._is_sum_of_products,
            codes=codes,
            columns=np.empty((len(rows), len(self._bundle_starts)), np.uint32),
            sums=sums,
            out=out,
        )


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
