"""Scores of weighted KDB: the prior, plus the weighted term of every link."""

import numpy as np

from ..kernels.posterior import fill_rows
from ..models.weighted.chains import Links, terms_of_tables
from .lookups import add_tables, lookup


class WeightedScorer:
    def __init__(self, steps: list[Links], log_prior: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> None:
        self._log_prior, self._lookups = log_prior, []
        self._share, self._sizes = bias / len(weights), steps[0].tables.layout.shape.sizes
        for links, rows, terms in terms_of_tables(steps, np.exp(log_prior)):
            tables = links.tables.per_row(np.arange(len(links.features), dtype=np.int32))[rows]
            terms = np.pad(terms * weights[links.features, links.depths][tables, None], ((0, 0), (1, 0)))
            # Each feature carries its share of the bias, so that a row of unseen values scores the prior.
            terms[links.depths[tables] == 0] += self._share
            self._lookups.append((lookup(links.tables, terms, 0.0, 0.0, rows=rows), links.features.tolist()))

    def __call__(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        fill_rows(out, self._log_prior)
        for part, _ in self._lookups:
            add_tables(part, codes, unseen, out)

    def terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        for part, features in self._lookups:
            add_tables(part, codes, unseen, out, features)
        out -= (codes < self._sizes[:, None])[:, :, None] * self._share  # the bias is no feature's evidence
