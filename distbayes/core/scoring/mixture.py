"""Scores of averaged n-dependence estimators: a sum over every set of n parents.

A term is P(y, x_S) prod_k (n(y, x_S, x_k) + a) / (n(y, x_S) + a V_k). All but the numerators depends on
the parents alone, and is worked out beforehand as the term's head. A table of n + 1 features then
gives one numerator to each of n + 1 terms, for one look-up.
"""

from functools import cached_property
from itertools import combinations

import numpy as np

from ..kernels.lookup import Lookup
from ..kernels.scoring import fill_rows, score_mixture
from ..tables.counts import Counts
from ..tables.layout import all_scopes
from ..tables.tables import Tables
from .lookups import lookup, table_values, workspace
from .network import naive_scorer
from .smoothing import Smoothing

_BLOCK_TERMS = 1 << 20


class MixtureScorer:
    def __init__(self, counts: Counts, n_parents: int, min_count: float, smoothing: Smoothing) -> None:
        tables, n_features = counts.tables, len(counts.encoding.encoders)
        parents = tables.margins(all_scopes(n_features, n_parents))
        self._smoothing, self._naive = smoothing, naive_scorer(counts.singles(), smoothing)
        self._heads = lookup(parents, _heads(parents, min_count, smoothing), -np.inf, None)
        self._parents = parents
        self._head_counts = parents.counts.astype(np.float64)
        self._numerators = lookup(
            tables, np.log(tables.counts + smoothing.alpha), np.log(smoothing.alpha), smoothing.unseen_term
        )
        self._owners = _owners(tables.scopes, parents.scopes, n_features)

    def __call__(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        fill_rows(out, np.zeros(out.shape[1]))
        score_mixture(
            self._heads,
            self._head_counts,
            self._numerators,
            self._owners,
            self._smoothing.pseudocounts,
            self._smoothing.ignored(unseen),
            codes,
            unseen,
            *workspace(len(self._heads.starts) + 2, out),
            out,
        )
        if len(parentless := np.flatnonzero(out[:, 0] == -np.inf)):
            scores = np.empty((len(parentless), out.shape[1]))
            self._naive(np.ascontiguousarray(codes[:, parentless]), unseen, scores)
            out[parentless] = scores

    def terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        step = max(1, _BLOCK_TERMS // (len(self._parents.scopes) * out.shape[2]))
        for start in range(0, codes.shape[1], step):
            rows = slice(start, start + step)
            out[:, rows] = self._mean_terms(np.ascontiguousarray(codes[:, rows]), unseen)

    @cached_property
    def _parent_counts(self) -> Lookup:
        return lookup(self._parents, self._head_counts, 0.0, None)

    def _mean_terms(self, codes: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        """Each feature's log factor, averaged over the parent sets by their share of the class's score.

        Parents split log P(parents | y) evenly.
        """
        smoothing, scopes = self._smoothing, self._parents.scopes
        counted = (codes < self._heads.sizes[:, None])[:, :, None] | (not smoothing.ignore_unseen)
        scores, counts = (
            np.stack([table_values(part, h, codes, unseen) for h in range(len(scopes))])
            for part in (self._heads, self._parent_counts)
        )
        denominators = {pseudocount: np.log(counts + pseudocount) for pseudocount in set(smoothing.pseudocounts)}
        for child in smoothing.ignored(unseen):
            scores += ~counted[child] * denominators[smoothing.pseudocounts[child]]
        for t, owners in enumerate(self._owners):
            scores[owners] += table_values(self._numerators, t, codes, unseen)
        parentless = np.isinf(scores.max(axis=0))
        shares = np.exp(np.where(parentless, 0, scores) - np.where(parentless, 0, scores.max(axis=0)))
        shares /= shares.sum(axis=0)

        terms = np.zeros((len(codes), *scores.shape[1:]))
        for t, owners in enumerate(self._owners):  # a table's parent sets leave out its features from last to first
            terms[self._numerators.scopes[t, ::-1]] += shares[owners] * table_values(self._numerators, t, codes, unseen)
        weighted = {pseudocount: shares * logs for pseudocount, logs in denominators.items()}
        totals = {pseudocount: parts.sum(axis=0) for pseudocount, parts in weighted.items()}
        joints = np.log(counts + smoothing.alpha) - _log_totals(self._parents, smoothing)[:, None, None]
        as_parents = shares * (joints - smoothing.log_prior) / scopes.shape[1]
        for feature, pseudocount in enumerate(smoothing.pseudocounts):
            own = (scopes == feature).any(axis=1)
            terms[feature] += as_parents[own].sum(axis=0) - counted[feature] * (
                totals[pseudocount] - weighted[pseudocount][own].sum(axis=0)
            )
        if parentless.any():
            naive = np.zeros_like(terms)
            self._naive.terms(codes, unseen, naive)
            terms = np.where(parentless, naive, terms)
        return terms


def _log_totals(parents: Tables, smoothing: Smoothing) -> np.ndarray:
    """For each parent set, the logarithm of the denominator of P(y, parents)."""
    n_cells = len(smoothing.class_counts) * (smoothing.pseudocounts[parents.scopes] / smoothing.alpha).prod(axis=1)
    return np.log(smoothing.class_counts.sum() + smoothing.alpha * n_cells)


def _heads(parents: Tables, min_count: float, smoothing: Smoothing) -> np.ndarray:
    alpha, pseudocounts, counts = smoothing.alpha, smoothing.pseudocounts, parents.counts
    heads = np.log(counts + alpha) - parents.per_row(_log_totals(parents, smoothing))[:, None]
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
