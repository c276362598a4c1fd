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
from ..sample.observations import Observations
from ..sample.sketches import Sketching
from .columns import Columns
from .dependence import Dependence
from .drawing import DrawnSample
from .encoding import ColumnChoices
from .examples import Examples
from .growing import Grower, Plan, Planned, shrinkage_of
from .network import network_of
from .text import SampledText
from .threads import parallel_map
from .weighing import Weighing

_MAX_NUMBERS = 12 << 20  # in the scoring tables, which hold per cell one for each class and about four to find it
_SPARE = 0.5  # share of max_table_size that a fit leaves for updates


@dataclass(frozen=True, eq=False)
class _Sampled:
    """All that the first two passes found."""

    choices: ColumnChoices
    drawn: DrawnSample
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
    singles = Counting(sampled.choices.encoding, sampled.drawn.classes, all_scopes(len(schema.names), 1), budget)
    if sampled.drawn.is_complete:
        counts, counted = _count_sample(sampled, chosen, singles)
    else:
        counts, counted = yield from _count_data(sampled, chosen, singles)
    chains = _chains(chosen.chains, counted, len(schema.names), len(counts.classes))
    chains = within_budget(chains, (1 - _SPARE) * (budget - counts.tables.budgeted_bytes), len(counts.classes))
    ensemble = _weigh(chains, chosen, sampled.observations, float(settings.alpha))
    network = network_of(counts, ensemble, chosen.dependence, settings.k)
    return replace(counts, bags=sampled.choices.bags), ensemble, network


def _sample(schema: Schema, settings: KDBSettings) -> Learner[_Sampled]:
    choices, sketches = yield from together(ColumnChoices.learn(schema, settings), state_of(Sketching()))
    found = choices.found
    drawing = DrawnSample.learn(
        choices.encoding, found.classes, choices.calendar, choices.whole_features, sketches, choices.bags
    )
    drawn, encoding = yield from together(drawing, choices.with_weighted_baselines(settings))
    check_same_rows(found, replace(found, totals=drawn.totals), same_values=drawn.is_encoded_by(encoding))
    choices.check_labels(drawn.totals.weight, settings)
    whole_columns = drawn.recurring_numbers(choices.whole_features, choices.max_categories)
    return _Sampled(
        choices=replace(choices, encoding=encoding),
        drawn=drawn,
        derived=(*choices.calendar, *filter(None, whole_columns)),
        observations=Observations.of(drawn.rows(whole_columns), encoding.sizes),
    )


def _choose(sampled: _Sampled, settings: KDBSettings, budget: int) -> _Chosen:
    choices, observations, rows = sampled.choices, sampled.observations, sampled.observations.rows
    encoding, examples, dependence = choices.encoding, None, None
    columns = Columns(encoding, choices.is_ordered, sampled.derived, rows)
    plan = Plan(major=[], minor=[], bias=np.zeros(rows.n_classes), text_weights=start_weights(len(encoding.bags)))
    text = SampledText.of(choices.bags, encoding, sampled.drawn.classes, observations, plan.text_weights)
    if rows.n_classes > 1 and (len(columns.useful) or text):
        with parallel_map(len(rows)) as map_:
            examples = Examples.of(observations, columns.useful, text)
            dependence = Dependence.of(columns, rows, examples) if settings.k and len(columns.useful) else None
            max_cells = min(_MAX_NUMBERS / (rows.n_classes + 4), (1 - _SPARE) * budget / ENTRY_BYTES)
            grower = Grower(columns, observations, examples, float(settings.alpha), map_)
            plan = grower.plan(dependence, settings.k, max_cells)
    chains, derived, codes = _without_unused_columns(plan.major + plan.minor, sampled.derived, rows.codes)
    return _Chosen(plan, chains, derived, codes, examples, dependence)


def _without_unused_columns(
    planned: list[Planned], derived: tuple[Derived, ...], codes: np.ndarray
) -> tuple[list[Planned], tuple[Derived, ...], np.ndarray]:
    """Drop the derived columns that no chain looks at, and number the others anew."""
    n_features, used = len(codes) - len(derived), {view.column for chain in planned for view in chain.links.views}
    kept = [column for column in range(len(codes)) if column < n_features or column in used]
    if len(kept) == len(codes):
        return planned, derived, codes

    def renumbered(links: Links) -> Links:
        return replace(links, views=tuple(replace(view, column=kept.index(view.column)) for view in links.views))

    planned = [chain._replace(links=renumbered(chain.links)) for chain in planned]
    return planned, tuple(derived[column - n_features] for column in kept[n_features:]), codes[kept]


def _count_sample(sampled: _Sampled, chosen: _Chosen, singles: Counting) -> tuple[Counts, list[CellCounts]]:
    """The counts of single features and of the chains, from a sample that holds every row."""
    drawn, amounts, rows = sampled.drawn, sampled.observations.amounts, sampled.observations.rows
    layout = singles.layout(singles.encoding, singles.classes, drawn.totals)
    tables = Tables.zeros(layout, np.float64)
    tables.count(rows.codes[: len(singles.scopes)], rows.labels, rows.total_weights)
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
        chains=tuple(chain.links for chain in chosen.chains),
        are_dense=tuple(is_quicker_dense(chain.links, len(singles.classes), chain.n_cells) for chain in chosen.chains),
    )
    counted = yield counting
    check_same_rows(sampled.choices.found, counted.singles, same_values=counted.singles.encoding == singles.encoding)
    return counted.singles, counting.cell_counts(counted)


def _chains(planned: list[Planned], counted: list[CellCounts], n_features: int, n_classes: int) -> tuple[Chain, ...]:
    """The first chain that looks at just one feature is that feature's own, and carries its share of the bias."""
    first_chains: dict[int, int] = {}  # by feature
    for c, (links, _, _) in enumerate(planned):
        if not links.is_joint and links.ends[0] == 1 and links.views[0].column < n_features:
            first_chains.setdefault(links.views[0].column, c)
    with_bias = set(first_chains.values())
    return tuple(
        Chain(
            links=chain.links,
            counts=counts,
            weights=chain.weights,
            shrinkage=shrinkage_of(chain.links, n_classes),
            bias_share=1 / len(with_bias) if c in with_bias else 0.0,
        )
        for c, (chain, counts) in enumerate(zip(planned, counted, strict=True))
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
