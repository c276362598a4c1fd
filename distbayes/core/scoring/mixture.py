"""The scorer of a `Mixture`.

All of a parent set's product but its numerators depends on the parents alone, and is worked out beforehand as the
set's head. A table of n + 1 features then gives one numerator to each of n + 1 sets, for one look-up.
"""

from functools import cached_property
from itertools import combinations

import numpy as np

from ..data.runs import run_bounds
from ..kernels.lookup import Lookup
from ..kernels.posterior import fill_rows
from ..kernels.scoring import add_shares, score_mixture
from .description import Mixture, ScoreTables
from .lookups import block_rows, packed, scratch
from .pairs import PairScorer, can_multiply, class_groups, pair_matrix
from .sums import SumScorer


class MixtureScorer:
    def __init__(self, form: Mixture) -> None:
        self._parents, self._pseudocounts, self._ignore_unseen = form.parents, form.pseudocounts, form.ignore_unseen
        self._log_likelihoods = form.log_joints - form.log_prior  # log P(x_S | y)
        self._heads = packed(ScoreTables(form.parents, _heads(form), absent=-np.inf))
        self._head_counts = form.parents.counts.astype(np.float64)
        self._numerators, self._fallback = packed(form.log_numerators), SumScorer(form.fallback)
        self._owners = _owners(self._numerators.scopes, form.parents.scopes, len(form.pseudocounts))
        self._pairs = _pair_scorer(form)

    def write_scores(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        if self._pairs:
            out[:] = 0
            if len(rows := self._pairs.add_scores(codes, unseen, out)):
                self._score(codes.take(rows, axis=1), unseen, scores := out[rows])
                out[rows] = scores
        else:
            self._score(codes, unseen, out)
        if len(parentless := np.flatnonzero(out[:, 0] == -np.inf)):
            scores = np.empty((len(parentless), out.shape[1]))
            self._fallback.write_scores(np.ascontiguousarray(codes[:, parentless]), unseen, scores)
            out[parentless] = scores

    def _score(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Returns the kernel's running sums, which hold each parent set's term for the last block of rows."""
        rows, sums = scratch(len(self._heads.starts) + 2, out)
        fill_rows(out, np.zeros(out.shape[1]))
        score_mixture(
            heads=self._heads,
            head_counts=self._head_counts,
            numerators=self._numerators,
            owners=self._owners,
            pseudocounts=self._pseudocounts,
            ignored=np.flatnonzero(unseen & self._ignore_unseen),
            codes=codes,
            unseen=unseen,
            rows=rows,
            sums=sums,
            out=out,
        )
        return sums

    def write_feature_terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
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
            self._fallback.write_feature_terms(np.ascontiguousarray(codes[:, parentless]), unseen, terms)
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
        is_scored = (codes < self._heads.sizes[:, None])[:, :, None] | (not self._ignore_unseen)
        for children, denominators in self._denominators:
            sums = weighted(denominators, own, parents_and_all)
            terms[children] -= is_scored[children] * (sums[-1] - sums[children])
        return terms[:-1]

    @cached_property
    def _as_parents(self) -> Lookup:
        """Parents split log P(parents | y) evenly. Those that never occurred have no share."""
        return packed(ScoreTables(self._parents, self._log_likelihoods / self._parents.scopes.shape[1]))

    @cached_property
    def _denominators(self) -> list[tuple[np.ndarray, Lookup]]:
        """Children that have the same number of values, and the logarithms of the denominators that they share."""
        parents, pseudocounts = self._parents, self._pseudocounts
        return [
            (np.flatnonzero(pseudocounts == own), packed(ScoreTables(parents, np.log(parents.counts + own))))
            for own in np.unique(pseudocounts)
        ]


def _pair_scorer(form: Mixture) -> PairScorer | None:
    """None unless the parents are single, the tables suit, and the factors can be multiplied without underflow."""
    parents, sizes = form.parents, form.parents.layout.shape.sizes
    groups = class_groups(form.log_numerators) if parents.scopes.shape[1] == 1 and parents.layout.dense.all() else []
    scorer = PairScorer(sizes, is_sum_of_products=True)
    for classes in groups:
        logs = _log_factors(form, classes)
        least = logs.min(axis=0, where=logs > -np.inf, initial=0).min(axis=1)
        if not can_multiply(np.minimum.reduceat(least, run_bounds(sizes)[:-1])):
            return None
        scorer.add_group(classes, np.exp(logs, out=logs))
    return scorer if groups else None


def _log_factors(form: Mixture, classes: slice) -> np.ndarray:
    """A `pair_matrix` of each child's log factor under a parent, with the parents' log joints on its diagonal."""
    matrix, sizes = pair_matrix(form.log_numerators, classes), form.parents.layout.shape.sizes
    for first, size, pseudocount in zip(run_bounds(sizes)[:-1], sizes, form.pseudocounts, strict=True):
        child = slice(first, first + size)
        matrix[:, child] -= np.log(form.parents.counts[:, None, classes] + pseudocount)
        matrix[child, child] = -np.inf  # no row has two codes of one feature
    matrix[np.diag_indices(len(matrix))] = form.log_joints[:, classes]
    matrix[~form.is_parent] = -np.inf
    return matrix


def _heads(form: Mixture) -> np.ndarray:
    """log P(y, x_S), less the logarithm of every child's denominator."""
    parents, pseudocounts, heads = form.parents, form.pseudocounts, form.log_joints.copy()
    for pseudocount, n_features in zip(*np.unique(pseudocounts, return_counts=True), strict=True):
        n_children = n_features - (pseudocounts[parents.scopes] == pseudocount).sum(axis=1)
        heads -= parents.per_row(n_children)[:, None] * np.log(parents.counts + pseudocount)
    heads[~form.is_parent] = -np.inf
    return heads


def _owners(scopes: np.ndarray, parents: np.ndarray, n_features: int) -> np.ndarray:
    """For each table, the parent sets that lie within its scope and leave it a child."""
    if scopes.shape[1] == parents.shape[1]:
        return np.empty((0, 0), np.int64)
    place = n_features ** np.arange(parents.shape[1])[::-1]
    subsets = list(combinations(range(scopes.shape[1]), parents.shape[1]))
    return np.searchsorted(parents @ place, scopes[:, subsets] @ place)
