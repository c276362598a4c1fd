"""The scorer of a `Sum`."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..kernels.counting import add_rows
from ..kernels.lookup import Lookup
from ..kernels.posterior import fill_rows
from ..kernels.scoring import score_product
from .description import Backoff, Family, Sum
from .lookups import packed, scratch


class SumScorer:
    def __init__(self, form: Sum) -> None:
        self._intercept = form.intercept
        self._terms = [(packed(term.lookups), term.owners) for term in form.terms]
        self._backoff = _BackoffScorer(form.backoff, self._terms[0][0].sizes) if form.backoff else None

    def write_scores(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        fill_rows(out, self._intercept)
        for lookup, _ in self._terms:
            _add_tables(lookup, codes, unseen, out)
        for _, rows, scores in self._backoff.scores(codes, unseen) if self._backoff else ():
            _add_to_rows(scores, rows, out)

    def write_feature_terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        for lookup, owners in self._terms:
            for t, owner in enumerate(owners or ()):
                _add_tables(_one_table(lookup, t), codes, unseen, out[owner])
        for child, rows, scores in self._backoff.scores(codes, unseen) if self._backoff else ():
            _add_to_rows(scores, rows, out[child])


class _BackoffScorer:
    def __init__(self, backoff: Backoff, unseen_codes: np.ndarray) -> None:
        @lru_cache(maxsize=8 * len(backoff.families))
        def lookups(family: Family) -> list[Lookup]:
            return [packed(term.lookups) for term in backoff.terms(family)]

        self._families, self._unseen_codes, self._lookups = backoff.families, unseen_codes, lookups

    def scores(self, codes: np.ndarray, unseen: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """A child, some rows in which the same of its parents are unseen, and what it adds to their scores."""
        for family in self._families if unseen.any() else ():
            if not (doubtful := [parent for parent in family[1:] if unseen[parent]]):
                continue
            patterns = np.zeros(codes.shape[1], np.int64)
            for bit, parent in enumerate(doubtful):
                patterns += (codes[parent] == self._unseen_codes[parent]) << bit
            affected = np.flatnonzero(patterns)
            for pattern in np.unique(patterns[affected]).tolist():
                rows = affected[patterns[affected] == pattern]
                lost = {parent for bit, parent in enumerate(doubtful) if pattern >> bit & 1}
                kept = tuple(member for member in family if member not in lost)
                yield family[0], rows, self._family_scores(kept, codes, unseen, rows)

    def _family_scores(self, family: Family, codes: np.ndarray, unseen: np.ndarray, rows: np.ndarray) -> np.ndarray:
        subset = np.empty((len(codes), len(rows)), codes.dtype)  # only the family's codes are read
        for member in family:
            subset[member] = codes[member][rows]
        lookups = self._lookups(family)
        scores = np.zeros((len(rows), lookups[0].n_classes))
        for lookup in lookups:
            _add_tables(lookup, subset, unseen, scores)
        return scores


def _add_tables(lookup: Lookup, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
    rows, sums = scratch(1, out)
    score_product(lookup, codes, unseen, rows, sums, out)


def _add_to_rows(scores: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    add_rows(source=scores, rows=np.arange(len(rows)), classes=np.arange(out.shape[1]), targets=rows, out=out)


def _one_table(lookup: Lookup, t: int) -> Lookup:
    per_table = ("scopes", "strides", "starts", "absent_rows", "unseen_rows")
    return lookup._replace(**{name: getattr(lookup, name)[t : t + 1] for name in per_table})
