"""Each feature's chain of class estimates: given its value, then also its first parent's, and so on.

    Q_d(y) = (n(y, x_i, first d parents) + m Q_{d-1}(y)) / (n(x_i, first d parents) + m)

A chain starts from the class prior, and the term of a link is log Q_d - log Q_{d-1}. A combination
that never occurred has a term of zero, so an unseen value ends the chain.

Only differences between classes matter, so terms are relative to the first class, and omit it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...counting.layout import pad_scopes
from ...counting.tables import Tables
from ...scoring.description import Family
from .chain_kernels import shrink, shrink_left_out

SHRINKAGE = 10.0  # m
_BLOCK_ESTIMATES = 1 << 16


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


def terms_of_tables(steps: list[Links], prior: np.ndarray) -> Iterator[tuple[Links, np.ndarray, np.ndarray]]:
    """Rows of the tables, and their terms. The rows left out never occurred, and belong to no chain's first link."""
    earlier, estimates, places = steps[0], prior[None], np.empty(0, np.int32)
    for links in steps:
        firsts = np.flatnonzero(links.tables.per_row(links.depths == 0))
        found = [(firsts, np.full(len(firsts), len(estimates) - 1))]  # the last estimate is the prior
        if links.depths.any():
            matches = earlier.tables.matching_rows(links.tables, np.flatnonzero(links.depths))
            found += [(rows, places[targets]) for rows, targets in matches]
        rows, before = map(np.concatenate, zip(*found, strict=True))
        new, changes = estimates.take(before, axis=0), np.empty((len(rows), len(prior) - 1))
        shrink(links.tables.counts.take(rows, axis=0), SHRINKAGE, new, changes)
        earlier, estimates, places = links, np.vstack((new, prior)), np.empty(len(links.tables.counts), np.int32)
        places[rows] = np.arange(len(rows))
        yield links, rows, np.log(changes)


def terms_left_out(
    steps: list[Links], classes: np.ndarray, codes: np.ndarray, own: np.ndarray
) -> Iterator[tuple[Links, slice, np.ndarray]]:
    """The terms for blocks of training rows, as if their `own` counts had not been added.

    They have the axes link, row and class. `classes` holds the smoothed class counts.
    """
    for start in range(0, len(own), step := 1 + _BLOCK_ESTIMATES // (len(codes) * len(classes))):
        span = slice(start, start + step)
        block, prior = np.ascontiguousarray(codes[:, span]), classes - own[span]
        estimates = np.repeat((prior / prior.sum(axis=1, keepdims=True))[None], len(codes), axis=0)
        for links in steps:
            rows, scratch = links.tables.rows_of(block), np.empty(len(classes))
            changes = np.empty((*rows.shape, len(classes) - 1))
            shrink_left_out(
                links.tables.counts, rows, own[span], links.features, SHRINKAGE, scratch, estimates, changes
            )
            yield links, span, np.log(changes, out=changes)
