"""Scores of averaged n-dependence estimators: a sum over every set of n parents.

A term is P(y, x_S) prod_k (n(y, x_S, x_k) + a) / (n(y, x_S) + a V_k). All but the numerators depends on
the parents alone, and is worked out beforehand as the term's head. A table of n + 1 features then
gives one numerator to each of n + 1 terms, for one look-up.
"""

from itertools import combinations

import numpy as np

from ..kernels.scoring import fill_rows, score_mixture
from ..tables.counts import Counts
from ..tables.layout import all_scopes
from ..tables.tables import Tables
from .lookups import lookup, workspace
from .network import naive_scorer
from .smoothing import Smoothing


class MixtureScorer:
    def __init__(self, counts: Counts, n_parents: int, min_count: float, smoothing: Smoothing) -> None:
        tables, n_features = counts.tables, len(counts.encoding.encoders)
        parents = tables.margins(all_scopes(n_features, n_parents))
        self._smoothing, self._naive = smoothing, naive_scorer(counts.singles(), smoothing)
        self._heads = lookup(parents, _heads(parents, min_count, smoothing), -np.inf, None)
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


def _heads(parents: Tables, min_count: float, smoothing: Smoothing) -> np.ndarray:
    alpha, pseudocounts, counts = smoothing.alpha, smoothing.pseudocounts, parents.counts
    n_cells = counts.shape[1] * (pseudocounts[parents.scopes] / alpha).prod(axis=1)
    heads = np.log(counts + alpha) - parents.per_row(np.log(smoothing.class_counts.sum() + alpha * n_cells))[:, None]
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
