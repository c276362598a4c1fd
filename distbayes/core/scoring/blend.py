"""The scorer of a `Blend`."""

import numpy as np

from ..data.runs import run_bounds
from ..kernels.lookup import WIDEST
from ..kernels.posterior import fill_rows
from ..kernels.scoring import score_blend
from .description import Blend
from .lookups import packed, scratch
from .pairs import PairScorer, class_groups, code_owners, pair_matrix

_NO_FACTORS = np.empty((0, 0, 0))


class BlendScorer:
    def __init__(self, form: Blend) -> None:
        self._log_prior, self._weights, self._marginals = form.log_prior, np.array(form.weights), form.marginals
        self._numerators, self._ignore_unseen = packed(form.numerators), form.ignore_unseen
        sizes = self._numerators.sizes
        self._code_starts, parents = run_bounds(sizes + 1)[:-1], code_owners(sizes + 1)  # with the unseen codes
        # Per child, the weight over the denominator for every code of every parent.
        self._scales = np.zeros((len(sizes), form.counts.size + WIDEST))
        for child, pseudocount in enumerate(form.pseudocounts):
            scales = form.weights[child, parents, None] / (form.counts + pseudocount)
            if form.ignore_unseen:
                scales[self._code_starts + sizes] = 0
            self._scales[child, :-WIDEST] = scales.ravel()
        self._pairs = _pair_scorer(form)

    def write_scores(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        fill_rows(out, self._log_prior)
        if not self._pairs:
            self._score(codes, unseen, _NO_FACTORS, out)
        elif len(rows := self._pairs.add_scores(codes, unseen, out)):
            self._score(codes.take(rows, axis=1), unseen, _NO_FACTORS, scores := out[rows])
            out[rows] = scores

    def write_feature_terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        self._score(codes, unseen, out, np.zeros(out.shape[1:]))
        np.log(out, out=out)

    def _score(self, codes: np.ndarray, unseen: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
        rows, sums = scratch(len(codes) + 2, out)
        score_blend(
            numerators=self._numerators,
            scales=self._scales,
            marginals=self._marginals,
            code_starts=self._code_starts,
            weights=self._weights,
            ignored=np.flatnonzero(unseen & self._ignore_unseen),
            codes=codes,
            unseen=unseen,
            rows=rows,
            sums=sums,
            factors=factors,
            out=out,
        )


def _pair_scorer(form: Blend) -> PairScorer | None:
    """Its matrices hold, for a child, the weighted estimate under each parent."""
    if not (groups := class_groups(form.numerators)):
        return None
    sizes = form.numerators.tables.layout.shape.sizes
    owners, counts = code_owners(sizes), np.delete(form.counts, run_bounds(sizes + 1)[1:] - 1, axis=0)
    scorer = PairScorer(sizes, is_sum_of_products=False)
    for classes in groups:
        matrix = pair_matrix(form.numerators, classes)
        matrix /= counts[:, classes] + form.pseudocounts[owners, None, None]
        matrix *= form.weights[np.ix_(owners, owners)][:, :, None]
        scorer.add_group(classes, matrix)
    return scorer
