"""Scores of a Bayesian network: P(y) times one factor P(x_i | y, parents) per feature."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from ..counting.layout import pad_scopes
from ..counting.tables import Tables
from ..kernels.counting import add_rows
from ..kernels.posterior import fill_rows
from ..scoring.lookups import add_tables, lookup
from ..scoring.smoothing import Smoothing

Family = tuple[int, ...]  # a child, then its parents


def families_of(parents: Sequence[Sequence[int] | np.ndarray]) -> list[Family]:
    return [(child, *map(int, own)) for child, own in enumerate(parents)]


class Factors:
    """log P(child | y, parents) for some families. One with an ignored unseen member gives 0."""

    def __init__(self, tables: Tables, families: list[Family], smoothing: Smoothing) -> None:
        children = [family[0] for family in families]
        given = tables.margins(pad_scopes(family[1:] for family in families), np.arange(len(families)))
        pseudocounts, unseen = smoothing.pseudocounts[children], smoothing.unseen_term
        denominators = given.per_row(pseudocounts)[:, None] + given.counts
        guards = children if smoothing.ignore_unseen else None
        self._lookups = (
            lookup(tables, np.log(tables.counts + smoothing.alpha), np.log(smoothing.alpha), unseen),
            lookup(given, -np.log(denominators), -np.log(pseudocounts), unseen, guards),
        )

    def add_to(self, out: np.ndarray, codes: np.ndarray, unseen: np.ndarray, owners: list[int] | None = None) -> None:
        for part in self._lookups:
            add_tables(part, codes, unseen, out, owners)


class NetworkScorer:
    def __init__(self, tables: Tables, families: list[Family], smoothing: Smoothing) -> None:
        """`tables` has one table per family."""
        self._tables, self._families, self._smoothing = tables, families, smoothing
        self._log_prior = smoothing.log_prior
        self._factors = Factors(tables, families, smoothing)
        self._reduced = lru_cache(maxsize=8 * len(families))(self._reduce)

    def __call__(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        fill_rows(out, self._log_prior)
        self._factors.add_to(out, codes, unseen)
        for child, doubtful in self._doubtful_parents(unseen):
            self._add_orphans(child, doubtful, codes, unseen, out)

    def terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        self._factors.add_to(out, codes, unseen, [family[0] for family in self._families])
        for child, doubtful in self._doubtful_parents(unseen):
            self._add_orphans(child, doubtful, codes, unseen, out[child])

    def _doubtful_parents(self, unseen: np.ndarray) -> Iterator[tuple[int, list[int]]]:
        if self._smoothing.ignore_unseen and unseen.any():
            for child, *parents in self._families:
                if doubtful := [parent for parent in parents if unseen[parent]]:
                    yield child, doubtful

    def _add_orphans(
        self, child: int, doubtful: list[int], codes: np.ndarray, unseen: np.ndarray, out: np.ndarray
    ) -> None:
        """Where some parents are unseen, add the child's factor given the others."""
        sizes, family = self._tables.layout.shape.sizes, self._families[child]
        patterns = np.zeros(codes.shape[1], np.int64)
        for bit, parent in enumerate(doubtful):
            patterns += (codes[parent] == sizes[parent]) << bit
        orphans = np.flatnonzero(patterns)
        for pattern in np.unique(patterns[orphans]).tolist():
            rows = orphans[patterns[orphans] == pattern]
            lost = {parent for bit, parent in enumerate(doubtful) if pattern >> bit & 1}
            kept = tuple(member for member in family if member not in lost)
            subset = np.empty((len(codes), len(rows)), codes.dtype)  # only the family's codes are read
            for member in kept:
                subset[member] = codes[member][rows]
            scores = np.zeros((len(rows), out.shape[1]))
            self._reduced(kept).add_to(scores, subset, unseen)
            add_rows(scores, np.arange(len(rows)), np.arange(out.shape[1]), rows, out)

    def _reduce(self, family: Family) -> Factors:
        return Factors(self._tables.margins(pad_scopes([family]), np.array(family[:1])), [family], self._smoothing)


def naive_scorer(singles: Tables, smoothing: Smoothing) -> NetworkScorer:
    return NetworkScorer(singles, families_of([()] * len(singles.scopes)), smoothing)


class PriorScorer:
    """The network with no features."""

    def __init__(self, log_prior: np.ndarray) -> None:
        self._log_prior = log_prior

    def __call__(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        fill_rows(out, self._log_prior)

    def terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        """No feature has a part."""
