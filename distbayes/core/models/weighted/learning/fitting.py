"""The passes of a fit: a survey, a sample on which the chains are chosen, and a count if the sample is not all."""

from dataclasses import replace

import numpy as np

from ....contracts.aggregate import Learner
from ....counting.counts import Counting, Counts
from ....counting.layout import all_scopes
from ....counting.tables import Tables
from ....data.key_index import KeyedCounts
from ....data.schema import Schema
from ....encoding.derived import Derived, column_features
from ....encoding.views import keys_of
from ....learning.checks import check_same_rows
from ....learning.driver import state_of, together
from ....learning.structure import mutual_information, ranking
from ....settings.classifiers import KDBSettings
from ....settings.values import parse_size
from ....text.shrinkage import start_weights
from ..chains.chain import ENTRY_BYTES, CellCounts, Chain, Links
from ..chains.changes import within_budget
from ..chains.counting import ChainCounting, is_quicker_dense
from ..parts import Ensemble, Network
from ..sample.census import Census
from ..sample.observations import Observations, Rows
from .columns import Columns
from .dependence import Dependence
from .drawing import Drawn
from .encoding import Encoded
from .examples import Examples
from .growing import Grower, Plan, Planned, shrinkage_of
from .text import SampledText
from .threads import parallel_map
from .weighing import Weighing

_MAX_NUMBERS = 12 << 20  # that scoring may keep: per cell, one for each class and about four to find it
_ROOM = 0.5  # share of max_table_size that a fit leaves for updates


def fit(schema: Schema, settings: KDBSettings) -> Learner[tuple[Counts, Ensemble, Network]]:
    encoded, census = yield from together(Encoded.learn(schema, settings), state_of(Census()))
    encoding, classes, budget = encoded.encoding, encoded.found.classes, parse_size(settings.max_table_size)
    drawing = Drawn.learn(encoding, classes, encoded.calendar, encoded.wholes, census, encoded.bags)
    drawn, encoding = yield from together(drawing, encoded.with_weighted_baselines(settings))
    check_same_rows(encoded.found, replace(encoded.found, totals=drawn.totals), same_values=drawn.fits(encoding))
    encoded.check_labels(drawn.totals.weight, settings)

    wholes = drawn.recurring_numbers(encoded.wholes, encoded.cap)
    rows, derived = drawn.rows(wholes), (*encoded.calendar, *filter(None, wholes))
    singles = Counting(encoding, classes, all_scopes(len(schema.names), 1), budget)
    observations, n_classes, alpha = Observations.of(rows, encoding.sizes), len(classes), float(settings.alpha)
    columns = Columns(encoding, encoded.is_ordered, derived, rows)
    plan, dependence = Plan([], [], np.zeros(n_classes), start_weights(len(encoding.bags))), None
    text = SampledText.of(
        replace(singles.empty(), bags=encoded.bags), observations.units, plan.text_weights, rows.texts
    )
    if n_classes > 1 and (len(columns.useful) or text):
        with parallel_map(len(rows)) as map_:
            examples = Examples.of(observations, columns.useful, text)
            dependence = Dependence.of(columns, rows, examples) if settings.k and len(columns.useful) else None
            max_cells = min(_MAX_NUMBERS / (n_classes + 4), (1 - _ROOM) * budget / ENTRY_BYTES)
            plan = Grower(columns, observations, examples, alpha, map_).plan(dependence, settings.k, max_cells)
    planned, derived, codes = _without_idle_columns(plan.major + plan.minor, derived, rows.codes)

    if drawn.is_complete:
        counts = _count_singles(singles, rows, drawn)
        with parallel_map(len(rows)) as map_:
            counted = list(map_(lambda own: _count_chain(own.links, codes, observations), planned))
    else:
        are_dense = tuple(is_quicker_dense(own.links, n_classes, own.n_cells) for own in planned)
        links = tuple(own.links for own in planned)
        counting = ChainCounting(singles, derived, tuple(observations.units.tolist()), links, are_dense)
        tallies = yield counting
        check_same_rows(encoded.found, tallies.singles, same_values=tallies.singles.encoding == encoding)
        counts, counted = tallies.singles, counting.cell_counts(tallies)

    chains, room = (
        _chains(planned, counted, len(schema.names), n_classes),
        (1 - _ROOM) * (budget - counts.tables.store.nbytes),
    )
    chains, bias, text_weights = within_budget(chains, room, n_classes), plan.bias, plan.text_weights
    if chains:
        examples = replace(examples, text_weights=text_weights)
        with parallel_map(len(rows)) as map_:
            weighing = Weighing(examples, codes.take(examples.chosen, axis=1), alpha, map_)
            chains, bias, text_weights = weighing.fit(chains, bias, n_major=max(len(chains) - len(plan.minor), 0))
    ensemble = Ensemble(chains, derived, observations.units, bias, text_weights)
    return replace(counts, bags=encoded.bags), ensemble, _network(counts, ensemble, dependence, settings.k)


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


def _count_singles(singles: Counting, rows: Rows, drawn: Drawn) -> Counts:
    """From a sample that holds every row."""
    layout = singles.layout(singles.encoding, singles.classes, drawn.totals)
    tables, codes = Tables.zeros(layout, np.float64), rows.codes[: len(singles.scopes)]
    tables.count(codes, rows.labels, rows.masses)
    if not drawn.is_weighted:
        tables = Tables(layout, KeyedCounts.of(tables.store.index.keys, tables.counts.astype(np.int64)))
    return Counts(singles.encoding, singles.classes, tables, drawn.totals)


def _count_chain(links: Links, codes: np.ndarray, observations: Observations) -> CellCounts:
    rows = observations.rows
    return CellCounts.of(keys_of(links.views, codes), rows.labels, observations.amounts, rows.n_classes)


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


def _network(counts: Counts, ensemble: Ensemble, dependence: Dependence | None, k: int) -> Network:
    """A feature's parents are the better features with which it shares a chain: the `k` that it depends on most."""
    order, features = ranking(mutual_information(counts)), column_features(counts.encoding, ensemble.derived)
    measured, information = dependence.of_features(len(order)) if dependence else (order[:0], np.empty((0, 0)))
    places, strengths = np.argsort(order), dict(zip(measured.tolist(), information.tolist(), strict=True))
    partners: list[set[int]] = [set() for _ in order]
    for chain in ensemble.chains:
        members = {int(features[view.column]) for view in chain.links.views}
        for member in members:
            partners[member] |= {other for other in members if places[other] < places[member]}
    parents = []
    for child, own in enumerate(partners):
        strength = dict(zip(measured.tolist(), strengths.get(child, ()), strict=False))
        parents.append(np.array(sorted(own, key=lambda j: (-strength.get(j, 0.0), places[j]))[:k], np.int64))
    return Network(order, parents, measured, information)
