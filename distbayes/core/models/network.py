"""The scores of a Bayesian network: P(y) times one factor P(x_i | y, parents) per feature."""

from collections.abc import Sequence

import numpy as np

from ..counting.layout import pad_scopes
from ..counting.tables import Tables
from ..scoring.description import Backoff, Family, ScoreTables, Sum, Term
from ..scoring.smoothing import Smoothing


def families_of(parents: Sequence[Sequence[int] | np.ndarray]) -> list[Family]:
    """Each feature followed by its parents, given the parents of each."""
    return [(child, *map(int, of_child)) for child, of_child in enumerate(parents)]


def edges_of(parents: Sequence[np.ndarray]) -> np.ndarray:
    """A row of parent and child for each edge, given the parents of each feature."""
    edges = [(parent, child) for child, of_child in enumerate(parents) for parent in of_child]
    return np.array(edges, np.int64).reshape(-1, 2)


def network_form(tables: Tables, families: list[Family], smoothing: Smoothing) -> Sum:
    """`tables` has one table per family. An ignored unseen parent is dropped, so that its child still counts."""

    def without_unseen_parents(family: Family) -> list[Term]:
        return _log_factors(tables.margins(pad_scopes([family]), sources=np.array(family[:1])), [family], smoothing)

    backs_off = smoothing.ignore_unseen and any(len(family) > 1 for family in families)
    backoff = Backoff(families, without_unseen_parents) if backs_off else None
    return Sum(smoothing.log_prior, _log_factors(tables, families, smoothing), backoff)


def naive_form(singles: Tables, smoothing: Smoothing) -> Sum:
    """Naive Bayes over the features of `singles`, whose tables hold one feature each."""
    return network_form(singles, [(feature,) for feature in singles.scopes[:, 0].tolist()], smoothing)


def _log_factors(tables: Tables, families: list[Family], smoothing: Smoothing) -> list[Term]:
    """log P(child | y, parents), as a numerator and a denominator. Both are 0 where a member is ignored."""
    children, alpha, unseen = [family[0] for family in families], smoothing.alpha, smoothing.unseen_term
    given = tables.margins(pad_scopes(family[1:] for family in families), sources=np.arange(len(families)))
    pseudocounts, guards = smoothing.pseudocounts[children], children if smoothing.ignore_unseen else None
    totals = given.per_row(pseudocounts)[:, None] + given.counts
    numerators = ScoreTables(tables, np.log(tables.counts + alpha), np.log(alpha), unseen)
    denominators = ScoreTables(given, -np.log(totals), -np.log(pseudocounts), unseen, guards)
    return [Term(numerators, children), Term(denominators, children)]
