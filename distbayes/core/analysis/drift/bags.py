"""The drift of text, lists and counts: how the mix of their tokens has moved."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...contracts.aggregate import Aggregate
from ...data.batch import Totals
from ...data.schema import Schema
from ...models.base import Model
from ...models.multinomial.model import CountModel
from ...models.multinomial.nonzeros import column_name
from ...predicting.wording import MISSING
from ...settings.values import parse_size
from ...text.counting import MAX_TOKENS, Bags, TokenCounting
from ...text.table import TokenTable, summed
from ...text.tokens import WORDS
from .stability import CELL_ROWS, psi_of

_MOST_CELLS = 1000


class BagDrift(NamedTuple):
    psi: float
    missing: float  # the share of rows that hold no token
    missing_before: float
    unseen: float  # the share of tokens that training never held
    cells: list[tuple[str, float, float]]  # a name, and its share before and now


def bag_counting(model: Model, schema: Schema) -> Aggregate[Any]:
    """The aggregate that counts the tokens of new rows, which have this schema."""
    if isinstance(model, CountModel):
        return model.summing_of(schema, model.settings)
    budget = parse_size(model.settings.max_table_size)
    return TokenCounting(schema, model.counts.encoding.bags, with_pairs=False, budget=budget)


def bag_drifts(model: Model, counted: Any, totals: Totals) -> dict[int, BagDrift]:
    """By feature, given the state of `bag_counting` and the totals of its rows."""
    if isinstance(model, CountModel):
        return _of_counts(model, counted.sums, totals)
    bags = model.counts.bags
    return {j: _of_text(j, (bags, counted), (model.counts.totals, totals)) for j in model.counts.encoding.bags if bags}


def _of_text(feature: int, bags: tuple[Bags, Bags], totals: tuple[Totals, Totals]) -> BagDrift:
    """The index of the tokens, plus that of whether a row has any."""
    tables = [own.tables.get((feature, WORDS), TokenTable.empty(len(own.classes))) for own in bags]
    # The sum of the two has a row for each token of either, and a column for each of them.
    both = summed([(own, np.full(own.counts.shape[1], i)) for i, own in enumerate(tables)], 2, 4 * MAX_TOKENS)
    counts = both.counts / [own.unit for own in totals]
    psi, unseen, cells = _of_tokens(
        counts, both.n_buckets, lambda rows: both.vocabulary(rows - both.n_buckets).tolist()
    )
    before, now = (max(1 - table.present / own.weight, 0) for table, own in zip(tables, totals, strict=True))
    psi += psi_of(np.array([before, 1 - before]), np.array([now, 1 - now]), min(own.rows for own in totals))
    return BagDrift(psi, now, before, unseen, [*cells, (MISSING, before, now)])


def _of_counts(model: CountModel, sums: np.ndarray, totals: Totals) -> dict[int, BagDrift]:
    if len(sums) != model.width:
        raise ValueError(f"The counts have {len(sums):,} columns, where {model.width:,} are expected.")
    fitted, names = model.counts.totals, model.schema.names
    counts = np.column_stack((model.sums.sum(axis=1) / fitted.unit, sums.sum(axis=1) / totals.unit))
    if model.bag_term.token_features:
        psi, unseen, cells = _of_tokens(counts, 0, lambda rows: [column_name(names, model.width, j) for j in rows])
        return {0: BagDrift(psi, 0.0, 0.0, unseen, cells)}
    # The index of two Poisson distributions is that of their means.
    means, n_smaller = counts / [own.weight / own.unit for own in (fitted, totals)], min(fitted.rows, totals.rows)
    return {
        j: BagDrift(psi_of(own[:1], own[1:], n_smaller), 0.0, 0.0, np.nan, [("(count per row)", own[0], own[1])])
        for j, own in enumerate(means)
    }


def _of_tokens(
    counts: np.ndarray, n_nameless: int, spell: Callable[[np.ndarray], list[str]]
) -> tuple[float, float, list[tuple[str, float, float]]]:
    """The index, the share of unseen tokens and the cells, from each token's count before and now.

    Each common token is a cell. New rows always bring new words, about as many as training held just once, so
    only the excess of those has a cell of its own.
    """
    sums = counts.sum(axis=0)
    if not sums.all():
        return 0.0, float(sums[1] > 0), []
    shares, is_unseen = counts / sums, counts[:, 0] == 0
    expected = shares.mean(axis=1) * sums.min() * ~is_unseen
    common = np.argsort(-expected, kind="stable")[: min(_MOST_CELLS, np.count_nonzero(expected >= CELL_ROWS))]
    common = common[common >= n_nameless]
    unseen, by_chance = shares[is_unseen, 1].sum(), shares[counts[:, 0] <= 1, 0].sum()
    excess = max(unseen - by_chance, 0)
    before, now = (
        np.append(shares[common, i], [1 - shares[common, i].sum() - own, own]) for i, own in enumerate((0, excess))
    )
    newcomers = n_nameless + np.flatnonzero(is_unseen[n_nameless:] & (counts[n_nameless:, 1] > 0))
    example = spell(newcomers[np.argsort(-counts[newcomers, 1], kind="stable")[:1]])
    names = [*spell(common), "(other)", f"(unseen, such as {example[0]})" if example else "(unseen)"]
    before, now = before.clip(0), now.clip(0)
    return psi_of(before, now, sums.min()), float(unseen), list(zip(names, before, now, strict=True))
