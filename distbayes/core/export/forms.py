"""The middle of the graph: from codes to scores, by the formulas in the description of each form."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from ..scoring.description import Backoff, Blend, Chains, Form, Mixture, ScoreTables, Sum
from .chains import scores_of_chains
from .graph import Tensor
from .scopes import Codes, ScopedTable, tables_of
from .tables import MAX_BYTES, precision_for, rounding_errors, too_large

MAX_BACKOFFS = 50_000  # sets of unseen parents, over all the families; k parents make 2**k - 1


def scores_of(form: Form, codes: Codes) -> Tensor:
    """The scores, with the axes row and class."""
    if isinstance(form, Sum):
        return _sum(form, codes)
    if isinstance(form, Chains):
        return scores_of_chains(form, codes)
    return _mixture(form, codes) if isinstance(form, Mixture) else _blend(form, codes)


def _sum(form: Sum, codes: Codes) -> Tensor:
    tables, n_bytes = [], 0
    for table in map(_relative_to_first_class, _tables_of_sum(form)):
        if len(table.keys):
            tables.append(table)
        if (n_bytes := n_bytes + 4 * table.values.size) > MAX_BYTES:
            raise too_large(n_bytes)
    if not tables:
        return codes.in_every_row(form.intercept)
    sums = codes.look_up(tables, precision_for(tables, len(tables))).sum(axis=0)
    return sums.apply("Pad", [0, 1, 0, 0]) + form.intercept


def _tables_of_sum(form: Sum) -> Iterator[ScopedTable]:
    for term in form.terms:
        yield from tables_of(term.lookups)
    if form.backoff:
        yield from _tables_of_backoff(form.backoff)


def _tables_of_backoff(backoff: Backoff) -> Iterator[ScopedTable]:
    """A graph cannot work a table out when it needs one, so it holds one for every set of unseen parents."""
    if (n_sets := sum(2 ** (len(family) - 1) - 1 for family in backoff.families)) > MAX_BACKOFFS:
        raise ValueError(
            f"Ignoring unseen parents would take {n_sets:,} tables in ONNX, above the limit of {MAX_BACKOFFS:,}. "
            "Lower k, or set handle_unknown='smooth', which needs no refit."
        )
    for child, *parents in backoff.families:
        for n_kept in range(len(parents)):
            for kept in combinations(parents, n_kept):
                lost = [parent for parent in parents if parent not in kept]
                for term in backoff.terms((child, *kept)):
                    for table in tables_of(term.lookups):
                        yield replace(table, needs_seen=[*table.needs_seen, *kept], needs_unseen=lost)


def _relative_to_first_class(table: ScopedTable) -> ScopedTable:
    """What all classes share does not change the probabilities. So the first needs no values, and constants are 0."""
    values = table.values[:, 1:] - table.values[:, :1]
    matters = values.any(axis=1)
    return replace(table, keys=table.keys[matters], values=values[matters], absent=0.0, void=0.0)


def _mixture(form: Mixture, codes: Codes) -> Tensor:
    log_joints = np.where(form.is_parent[:, None], form.log_joints, -np.inf)
    terms = codes.look_up(list(tables_of(ScoreTables(form.parents, log_joints, absent=-np.inf))), np.float64)
    if form.parents.scopes.shape[1] < len(codes.sizes):
        terms = terms + _log_numerators(form, codes) - _log_denominators(form, codes)
    highest = terms.apply("ReduceMax", axes=[0], keepdims=0)
    mixed = highest + (terms - highest).apply("Exp").sum(axis=0).apply("Log")
    return (highest < -1e300).choose(_sum(form.fallback, codes), mixed)


def _log_numerators(form: Mixture, codes: Codes) -> Tensor:
    """Their sum over the children of each set of parents."""
    tables = list(tables_of(form.log_numerators))
    with_child: dict[tuple[int, ...], list[int]] = {tuple(scope): [] for scope in form.parents.scopes.tolist()}
    for t, table in enumerate(tables):
        for parents in combinations(table.features, len(table.features) - 1):
            with_child[parents].append(t)
    members = np.array(list(with_child.values())).T  # per child and set of parents
    return codes.look_up(tables, precision_for(tables, n_summed=len(members))).take(members).sum(axis=0)


def _log_denominators(form: Mixture, codes: Codes) -> Tensor:
    """Their sum likewise. Children that have the same pseudocount share one logarithm."""
    tables = list(tables_of(ScoreTables(form.parents, form.parents.counts)))
    counts = codes.look_up(tables, np.float64)
    pseudocounts = np.unique(form.pseudocounts)
    in_group = (form.pseudocounts == pseudocounts[:, None]).astype(np.float64)  # per pseudocount and feature
    n_outside = in_group.sum(axis=1, keepdims=True) - in_group[:, form.parents.scopes].sum(axis=2)
    n_children = counts.graph.constant(n_outside[:, :, None, None])
    if form.ignore_unseen:
        n_ignored = counts.graph.apply("MatMul", in_group, codes.unseen.astype(np.float64))
        n_children = n_children - n_ignored.expand_dims(1, 3)
    return ((counts + pseudocounts[:, None, None, None]).apply("Log") * n_children).sum(axis=0)


def _blend(form: Blend, codes: Codes) -> Tensor:
    tables, n_codes = list(tables_of(form.numerators)), codes.sizes + 1
    pairs = np.zeros(form.weights.shape, np.int64)  # the diagonal has no weight, so any table will do there
    for t, table in enumerate(tables):
        pairs[table.features, table.features[::-1]] = t
    numerators = codes.look_up(tables, np.float64 if rounding_errors(tables).any() else np.float32).take(pairs)
    positions = codes.tensor + (np.cumsum(n_codes) - n_codes)[:, None]
    # These have the axes parent, child, row and class.
    counts = positions.pick_from(form.counts.astype(np.float64)).expand_dims(1)
    estimates = numerators / (counts + form.pseudocounts[:, None, None])
    if form.ignore_unseen:
        estimates = codes.unseen.expand_dims(1, 3).choose(positions.pick_from(form.marginals), estimates)
    terms = (estimates * form.weights.T[:, :, None, None]).sum(axis=0).apply("Log")
    if form.ignore_unseen:
        terms = codes.unseen.expand_dims(2).choose(0.0, terms)
    return terms.sum(axis=0) + form.log_prior
