"""Each feature's chain of class estimates: given its value, then also its first parent's, and so on.

    Q_d(y) = (n(y, x_i, first d parents) + m Q_{d-1}(y)) / (n(x_i, first d parents) + m)

A chain starts from the class prior, and the term of a link is log Q_d - log Q_{d-1}. A combination
that never occurred has a term of zero, so an unseen value ends the chain.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..kernels.chains import shrink
from ..scoring.network import Family
from ..tables.layout import pad_scopes
from ..tables.tables import Tables

SHRINKAGE = 10.0  # m


@dataclass(frozen=True)
class Links:
    """One link from each of some chains."""

    tables: Tables
    features: np.ndarray
    depths: np.ndarray


def links_of(tables: Tables, families: list[Family]) -> list[Links]:
    """The links of all the chains, each after its predecessor, from the tables of their last ones."""
    steps = [Links(tables, np.arange(len(families)), np.array([len(family) - 1 for family in families]))]
    while len(longer := np.flatnonzero(steps[0].depths)):
        features, depths = steps[0].features[longer], steps[0].depths[longer] - 1
        scopes = pad_scopes(families[j][: depth + 1] for j, depth in zip(features, depths, strict=True))
        steps.insert(0, Links(steps[0].tables.margins(scopes, longer), features, depths))
    return steps


def terms_of_tables(steps: list[Links], prior: np.ndarray) -> Iterator[tuple[Links, np.ndarray]]:
    """The term of every row of every table."""
    earlier, estimates = None, prior[None]
    for links in steps:
        counts = links.tables.counts
        before = np.full(len(counts), len(estimates) - 1)  # the last row is the prior
        if earlier is not None:
            for rows, targets in earlier.tables.matching_rows(links.tables, np.flatnonzero(links.depths)):
                before[rows] = targets
        new, terms = np.empty((len(counts) + 1, len(prior))), np.empty(counts.shape)
        shrink(counts.astype(np.float64, copy=False), estimates, before, SHRINKAGE, new, terms)
        earlier, estimates, new[-1] = links, new, prior
        yield links, terms


def terms_left_out(
    steps: list[Links], classes: np.ndarray, codes: np.ndarray, own: np.ndarray
) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each link's feature, depth and terms for training rows, as if their `own` counts had not been added.

    `classes` holds the smoothed class counts.
    """
    before, prior = np.arange(len(own)), (classes - own) / (classes - own).sum(axis=1, keepdims=True)
    for feature in range(len(codes)):
        estimates = prior
        for links in steps:
            for t in np.flatnonzero(links.features == feature).tolist():
                counts = links.tables.counts.take(links.tables.rows_of(t, codes), axis=0) - own
                new, terms = np.empty((2, *counts.shape))
                shrink(counts, estimates, before, SHRINKAGE, new, terms)
                estimates = new
                yield feature, int(links.depths[t]), terms
