"""Scores of averaged n-dependence estimators: a sum over every set of n parents.

A term is P(y, x_S) prod_k (n(y, x_S, x_k) + a) / (n(y, x_S) + a V_k). All but the numerators depends on
the parents alone, and is worked out beforehand as the term's head. A table of n + 1 features then
gives one numerator to each of n + 1 terms, for one look-up.
"""

from functools import cached_property
from itertools import combinations

import numpy as np

from ..counting.counts import Counts
from ..counting.layout import all_scopes
from ..counting.tables import Tables
from ..kernels.lookup import Lookup
from ..kernels.posterior import fill_rows
from ..kernels.scoring import add_shares, score_mixture
from ..models.network import naive_scorer
from .lookups import block_rows, lookup, workspace
from .smoothing import Smoothing


class MixtureScorer:
    def __init__(self, counts: Counts, n_parents: int, min_count: float, smoothing: Smoothing) -> None:
        tables, n_features = counts.tables, len(counts.encoding.encoders)
        parents = tables.margins(all_scopes(n_features, n_parents))
        self._smoothing, self._naive = smoothing, naive_scorer(counts.singles(), smoothing)
        self._heads = lookup(parents, _heads(parents, min_count, smoothing), -np.inf, None)
        self._parents = parents
        self._head_counts = parents.counts.astype(np.float64)
        logarithms = np.log(tables.counts + smoothing.alpha)
        self._numerators = lookup(tables, logarithms, np.log(smoothing.alpha), smoothing.unseen_term)
        self._owners = _owners(tables.scopes, parents.scopes, n_features)

    def __call__(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        self._score(codes, unseen, out)
        if len(parentless := np.flatnonzero(out[:, 0] == -np.inf)):
            scores = np.empty((len(parentless), out.shape[1]))
            self._naive(np.ascontiguousarray(codes[:, parentless]), unseen, scores)
            out[parentless] = scores

    def _score(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Gives the kernel's sums."""
        rows, sums = workspace(len(self._heads.starts) + 2, out)
        tables = self._heads, self._head_counts, self._numerators, self._owners, self._smoothing.pseudocounts
        fill_rows(out, np.zeros(out.shape[1]))
        score_mixture(*tables, self._smoothing.ignored(unseen), codes, unseen, rows, sums, out)
        return sums

    def terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        """Each feature's log factor, averaged over the parent sets by their share of the class's score."""
        scores, n_classes = np.empty(out.shape[1:]), out.shape[2]
        for start in range(0, len(scores), step := block_rows(len(self._heads.starts) + 2, scores)):
            rows = slice(start, start + step)
            block = np.ascontiguousarray(codes[:, rows])
            sums = self._score(block, unseen, scores[rows])
            with np.errstate(invalid="ignore"):  # in spare lanes, and in rows with no parents
                shares = np.exp(np.subtract(sums[:-2], sums[-1], out=sums[:-2]), out=sums[:-2])
                out[:, rows] = self._mean_factors(shares, block, unseen)[:, :, :n_classes]
        if len(parentless := np.flatnonzero(scores[:, 0] == -np.inf)):
            terms = np.zeros((len(codes), len(parentless), n_classes))
            self._naive.terms(np.ascontiguousarray(codes[:, parentless]), unseen, terms)
            out[:, parentless] = terms

    def _mean_factors(self, shares: np.ndarray, codes: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        (n_features, n_rows), scopes = codes.shape, self._parents.scopes

        def weighted(values: Lookup, owners: np.ndarray, targets: np.ndarray) -> np.ndarray:
            sums, rows = np.zeros((n_features + 1, shares.shape[1])), np.empty(n_rows, np.uint32)
            add_shares(values, owners, targets, shares, codes, unseen, np.arange(n_rows), rows, sums)
            return sums.reshape(len(sums), n_rows, -1)

        # A table's parent sets leave out its features from last to first.
        terms = weighted(self._numerators, self._owners, np.ascontiguousarray(self._numerators.scopes[:, ::-1]))
        parents_and_all = np.column_stack((scopes, np.full(len(scopes), n_features)))
        own = np.indices(parents_and_all.shape)[0]
        terms += weighted(self._as_parents, own, parents_and_all)
        is_scored = (codes < self._heads.sizes[:, None])[:, :, None] | (not self._smoothing.ignore_unseen)
        for children, denominators in self._denominators:
            sums = weighted(denominators, own, parents_and_all)
            terms[children] -= is_scored[children] * (sums[-1] - sums[children])
        return terms[:-1]

    @cached_property
    def _as_parents(self) -> Lookup:
        """Parents split log P(parents | y) evenly. Those that never occurred have no share."""
        parents, smoothing = self._parents, self._smoothing
        given_class = _log_joints(parents, smoothing) - smoothing.log_prior
        return lookup(parents, given_class / parents.scopes.shape[1], 0.0, None)

    @cached_property
    def _denominators(self) -> list[tuple[np.ndarray, Lookup]]:
        """Children that have the same number of values, and the logarithms of the denominators that they share."""
        parents, pseudocounts = self._parents, self._smoothing.pseudocounts
        return [
            (np.flatnonzero(pseudocounts == own), lookup(parents, np.log(parents.counts + own), 0.0, None))
            for own in np.unique(pseudocounts)
        ]


def _log_joints(parents: Tables, smoothing: Smoothing) -> np.ndarray:
    """log P(y, parents), for each row of the parents' tables."""
    n_cells = len(smoothing.class_counts) * (smoothing.pseudocounts[parents.scopes] / smoothing.alpha).prod(axis=1)
    totals = smoothing.class_counts.sum() + smoothing.alpha * n_cells
    return np.log(parents.counts + smoothing.alpha) - parents.per_row(np.log(totals))[:, None]


def _heads(parents: Tables, min_count: float, smoothing: Smoothing) -> np.ndarray:
    pseudocounts, counts, heads = smoothing.pseudocounts, parents.counts, _log_joints(parents, smoothing)
    for pseudocount, n_features in zip(*np.unique(pseudocounts, return_counts=True), strict=True):
        n_children = n_features - (pseudocounts[parents.scopes] == pseudocount).sum(axis=1)
        heads -= parents.per_row(n_children)[:, None] * np.log(counts + pseudocount)
    seen = counts.sum(axis=1)
    heads[seen <= 0 if min_count <= 1 else seen < min_count * (1 - 1e-12)] = -np.inf  # fractional weights round
    return heads


def _owners(scopes: np.ndarray, parents: np.ndarray, n_features: int) -> np.ndarray:
    """For each table, the parent sets that lie within its scope and leave it a child."""
    if scopes.shape[1] == parents.shape[1]:
        return np.empty((0, 0), np.int64)
    place = n_features ** np.arange(parents.shape[1])[::-1]
    subsets = list(combinations(range(scopes.shape[1]), parents.shape[1]))
    return np.searchsorted(parents @ place, scopes[:, subsets] @ place)
