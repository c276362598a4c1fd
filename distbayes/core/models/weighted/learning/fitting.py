"""The passes of a fit: a survey, a sample on which the chains are chosen, and a count if the sample is not all."""

from dataclasses import dataclass, replace

import numpy as np

from ....contracts.aggregate import Learner
from ....counting.counts import Counting, Counts
from ....counting.layout import all_scopes
from ....counting.tables import Tables
from ....data.key_index import KeyedCounts
from ....data.schema import Schema
from ....encoding.derived import Derived
from ....encoding.views import keys_of
from ....learning.checks import check_same_rows
from ....learning.driver import state_of, together
from ....settings.classifiers import KDBSettings
from ....settings.values import parse_size
from ....text.shrinkage import start_weights
from ..chains.chain import ENTRY_BYTES, CellCounts, Chain, Links
from ..chains.changes import within_budget
from ..chains.counting import ChainCounting, is_quicker_dense
from ..parts import Ensemble, Network
from ..sample.census import Census
from ..sample.observations import Observations
from .columns import Columns
from .dependence import Dependence
from .drawing import Drawn
from .encoding import Encoded
from .examples import Examples
from .growing import Grower, Plan, Planned, shrinkage_of
from .network import network_of
from .text import SampledText
from .threads import parallel_map
from .weighing import Weighing

_MAX_NUMBERS = 12 << 20  # that scoring may keep: per cell, one for each class and about four to find it
_SPARE = 0.5  # share of max_table_size that a fit leaves for updates


@dataclass(frozen=True, eq=False)
class _Sampled:
    """All that the first two passes found."""

    encoded: Encoded
    drawn: Drawn
    derived: tuple[Derived, ...]
    observations: Observations


@dataclass(frozen=True, eq=False)
class _Chosen:
    """The chains to count, and the derived columns that they look at."""

    plan: Plan
    chains: list[Planned]
    derived: tuple[Derived, ...]
    codes: np.ndarray  # of the sample's rows, in the features and those columns
    examples: Examples | None  # None if there was nothing to learn
    dependence: Dependence | None


def fit(schema: Schema, settings: KDBSettings) -> Learner[tuple[Counts, Ensemble, Network]]:
    budget = parse_size(settings.max_table_size)
    sampled = yield from _sample(schema, settings)
    chosen = _choose(sampled, settings, budget)
    singles = Counting(sampled.encoded.encoding, sampled.drawn.classes, all_scopes(len(schema.names), 1), budget)
    if sampled.drawn.is_complete:
        counts, counted = _count_sample(sampled, chosen, singles)
    else:
        counts, counted = yield from _count_data(sampled, chosen, singles)
    chains = _chains(chosen.chains, counted, len(schema.names), len(counts.classes))
    chains = within_budget(chains, (1 - _SPARE) * (budget - counts.tables.store.nbytes), len(counts.classes))
    ensemble = _weigh(chains, chosen, sampled.observations, float(settings.alpha))
    network = network_of(counts, ensemble, chosen.dependence, settings.k)
    return replace(counts, bags=sampled.encoded.bags), ensemble, network


def _sample(schema: Schema, settings: KDBSettings) -> Learner[_Sampled]:
    encoded, census = yield from together(Encoded.learn(schema, settings), state_of(Census()))
    found = encoded.found
    drawing = Drawn.learn(encoded.encoding, found.classes, encoded.calendar, encoded.wholes, census, encoded.bags)
    drawn, encoding = yield from together(drawing, encoded.with_weighted_baselines(settings))
    check_same_rows(found, replace(found, totals=drawn.totals), same_values=drawn.fits(encoding))
    encoded.check_labels(drawn.totals.weight, settings)
    wholes = drawn.recurring_numbers(encoded.wholes, encoded.cap)
    return _Sampled(
        encoded=replace(encoded, encoding=encoding),
        drawn=drawn,
        derived=(*encoded.calendar, *filter(None, wholes)),
        observations=Observations.of(drawn.rows(wholes), encoding.sizes),
    )


def _choose(sampled: _Sampled, settings: KDBSettings, budget: int) -> _Chosen:
    encoded, observations, rows = sampled.encoded, sampled.observations, sampled.observations.rows
    encoding, examples, dependence = encoded.encoding, None, None
    columns = Columns(encoding, encoded.is_ordered, sampled.derived, rows)
    plan = Plan([], [], np.zeros(rows.n_classes), start_weights(len(encoding.bags)))
    text = SampledText.of(encoded.bags, encoding, sampled.drawn.classes, observations, plan.text_weights)
    if rows.n_classes > 1 and (len(columns.useful) or text):
        with parallel_map(len(rows)) as map_:
            examples = Examples.of(observations, columns.useful, text)
            dependence = Dependence.of(columns, rows, examples) if settings.k and len(columns.useful) else None
            max_cells = min(_MAX_NUMBERS / (rows.n_classes + 4), (1 - _SPARE) * budget / ENTRY_BYTES)
            grower = Grower(columns, observations, examples, float(settings.alpha), map_)
            plan = grower.plan(dependence, settings.k, max_cells)
    chains, derived, codes = _without_idle_columns(plan.major + plan.minor, sampled.derived, rows.codes)
    return _Chosen(plan, chains, derived, codes, examples, dependence)


def _without_idle_columns(
    planned: list[Planned], derived: tuple[Derived, ...], codes: np.ndarray
) -> tuple[list[Planned], tuple[Derived, ...], np.ndarray]:
    """Drop the derived columns that no chain looks at, and number the others anew."""
    n_features, used = len(codes) - len(derived), {view.column for own in planned for view in own.links.views}
    kept = [column for column in range(len(codes)) if column < n_features or column in used]
    if len(kept) == len(codes):
        return planned, derived, codes

    def renumbered(links: Links) -> Links:
        return replace(links, views=tuple(replace(view, column=kept.index(view.column)) for view in links.views))

    planned = [own._replace(links=renumbered(own.links)) for own in planned]
    return planned, tuple(derived[column - n_features] for column in kept[n_features:]), codes[kept]


def _count_sample(sampled: _Sampled, chosen: _Chosen, singles: Counting) -> tuple[Counts, list[CellCounts]]:
    """The counts of single features and of the chains, from a sample that holds every row."""
    drawn, amounts, rows = sampled.drawn, sampled.observations.amounts, sampled.observations.rows
    layout = singles.layout(singles.encoding, singles.classes, drawn.totals)
    tables = Tables.zeros(layout, np.float64)
    tables.count(rows.codes[: len(singles.scopes)], rows.labels, rows.masses)
    if not drawn.is_weighted:
        tables = Tables(layout, KeyedCounts.of(tables.store.index.keys, tables.counts.astype(np.int64)))

    def count(chain: Planned) -> CellCounts:
        return CellCounts.of(keys_of(chain.links.views, chosen.codes), rows.labels, amounts, rows.n_classes)

    with parallel_map(len(rows)) as map_:
        return Counts(singles.encoding, singles.classes, tables, drawn.totals), list(map_(count, chosen.chains))


def _count_data(sampled: _Sampled, chosen: _Chosen, singles: Counting) -> Learner[tuple[Counts, list[CellCounts]]]:
    """The same, from one more pass."""
    counting = ChainCounting(
        singles=singles,
        derived=chosen.derived,
        units=tuple(sampled.observations.units.tolist()),
        chains=tuple(own.links for own in chosen.chains),
        are_dense=tuple(is_quicker_dense(own.links, len(singles.classes), own.n_cells) for own in chosen.chains),
    )
    tallies = yield counting
    check_same_rows(sampled.encoded.found, tallies.singles, same_values=tallies.singles.encoding == singles.encoding)
    return tallies.singles, counting.cell_counts(tallies)


def _chains(planned: list[Planned], counted: list[CellCounts], n_features: int, n_classes: int) -> tuple[Chain, ...]:
    """The first chain that looks at just one feature is that feature's own, and carries its share of the bias."""
    owners: dict[int, int] = {}
    for c, own in enumerate(planned):
        if not own.links.is_joint and own.links.ends[0] == 1 and own.links.views[0].column < n_features:
            owners.setdefault(own.links.views[0].column, c)
    carriers = set(owners.values())
    return tuple(
        Chain(
            own.links,
            counts,
            own.weights,
            shrinkage_of(own.links, n_classes),
            bias_share=1 / len(carriers) if c in carriers else 0.0,
        )
        for c, (own, counts) in enumerate(zip(planned, counted, strict=True))
    )


def _weigh(chains: tuple[Chain, ...], chosen: _Chosen, observations: Observations, alpha: float) -> Ensemble:
    """Fit the weights again, now that the counts are of all the rows."""
    bias, text_weights = chosen.plan.bias, chosen.plan.text_weights
    if chains and chosen.examples:
        examples, n_major = replace(chosen.examples, text_weights=text_weights), len(chains) - len(chosen.plan.minor)
        with parallel_map(len(observations.rows)) as map_:
            weighing = Weighing(examples, chosen.codes.take(examples.chosen, axis=1), alpha, map_)
            chains, bias, text_weights = weighing.fit(chains, bias, n_major=max(n_major, 0))
    return Ensemble(chains, chosen.derived, observations.units, bias, text_weights)
