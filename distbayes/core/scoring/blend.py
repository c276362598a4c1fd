"""Scores of hidden naive Bayes: each feature's factor is a weighted mean over the others as parent."""

import numpy as np

from ..counting.counts import Counts
from ..kernels.lookup import WIDEST
from ..kernels.posterior import fill_rows
from ..kernels.scoring import score_hidden
from .lookups import lookup, workspace
from .smoothing import Smoothing, smoothed


class HiddenScorer:
    def __init__(self, pairs: Counts, weights: np.ndarray, smoothing: Smoothing) -> None:
        alpha, n_codes = smoothing.alpha, pairs.encoding.sizes + 1
        self._smoothing, self._log_prior, self._weights = smoothing, smoothing.log_prior, np.array(weights)
        self._code_starts = np.cumsum(n_codes) - n_codes
        # One row for each code of each feature, the unseen ones included.
        singles = np.concatenate([np.pad(table, ((0, 1), (0, 0))) for table in pairs.singles().unpacked()])
        owner = np.repeat(np.arange(len(n_codes)), n_codes)
        self._marginals = smoothed(singles, smoothing.class_counts, alpha, n_codes[owner, None])
        self._scales = np.zeros((len(n_codes), singles.size + WIDEST))
        for child, pseudocount in enumerate(smoothing.pseudocounts):
            scales = weights[child, owner, None] / (singles + pseudocount)
            if smoothing.ignore_unseen:
                scales[self._code_starts + n_codes - 1] = 0
            self._scales[child, :-WIDEST] = scales.ravel()
        self._numerators = lookup(pairs.tables, pairs.tables.counts + alpha, alpha, None)

    def __call__(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        fill_rows(out, self._log_prior)
        self._score(codes, unseen, np.empty((0, 0, 0)), out)

    def terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        self._score(codes, unseen, out, np.zeros(out.shape[1:]))
        np.log(out, out=out)

    def _score(self, codes: np.ndarray, unseen: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
        score_hidden(
            self._numerators,
            self._scales,
            self._marginals,
            self._code_starts,
            self._weights,
            self._smoothing.ignored(unseen),
            codes,
            unseen,
            *workspace(len(codes) + 2, out),
            factors,
            out,
        )
