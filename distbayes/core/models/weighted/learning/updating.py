"""The passes of an update. The chains stay; their counts change, and added rows also move their weights."""

from dataclasses import replace

import numpy as np

from ....contracts.aggregate import Learner
from ....counting.counts import Counting, Counts
from ....encoding.derived import CalendarPart, WholeNumbers
from ....learning.checks import check_same_rows
from ....learning.driver import state_of, together
from ....text.counting import Bags
from ..chains.chain import ENTRY_BYTES, Chain, expected_cells
from ..chains.changes import minus, places_in, plus, realigned, within_budget
from ..chains.counting import ChainCounting, ChainCounts, is_quicker_dense
from ..parts import Ensemble
from ..sample.observations import Observations
from ..sample.sketches import Sketches
from .drawing import DrawnSample
from .examples import Examples
from .text import SampledText
from .threads import parallel_map
from .weighing import Weighing

_MAX_EVIDENCE = 1 << 16  # the old rows, and the new ones, each count as at most this many examples
_EVIDENCE_IF_PRUNED = 1 << 10  # for the old rows once links are dropped, so that the other weights can make up for them
_FEWEST_ROWS = 64  # fewer new rows leave the weights as they are
_MAX_WEIGHTS = 1024  # the links past this number share one factor


def aligned(ensemble: Ensemble, old: Counts, new: Counts) -> Ensemble:
    """The ensemble for the encoding and classes of `new`. A new class has no bias, and the median unit."""
    places = places_in(old.classes.categories, new.classes.categories)
    units, bias = np.full(len(new.classes), np.median(ensemble.units)), np.zeros(len(new.classes))
    units[places[places >= 0]], bias[places[places >= 0]] = ensemble.units[places >= 0], ensemble.bias[places >= 0]
    return replace(ensemble, chains=realigned(ensemble.chains, old, new), units=units, bias=bias)


def chain_counting(ensemble: Ensemble, singles: Counting, n_rows: int | None) -> ChainCounting:
    """The aggregate that counts more rows into the chains. `n_rows` is their number, if that is known."""
    links, n_classes = tuple(chain.links for chain in ensemble.chains), len(ensemble.units)
    n_entries = [min(len(chain.counts.cells), n_rows or np.inf) for chain in ensemble.chains]
    are_dense = tuple(is_quicker_dense(chain, n_classes, n) for chain, n in zip(links, n_entries, strict=True))
    return ChainCounting(singles, ensemble.derived, tuple(ensemble.units.tolist()), links, are_dense)


def without_counted(ensemble: Ensemble, counting: ChainCounting, counted: ChainCounts) -> Ensemble:
    pairs = zip(ensemble.chains, counting.cell_counts(counted), strict=True)
    chains = (minus(chain, removed, len(ensemble.units)) for chain, removed in pairs)
    return replace(ensemble, chains=tuple(chain for chain in chains if len(chain.counts.cells)))


def with_rows(
    ensemble: Ensemble,
    singles: Counting,
    added: Counts,
    bags: Bags | None,
    sketches: Sketches,
    n_before: int,
    budget: int,
    alpha: float,
) -> Learner[Ensemble]:
    """Count the rows that a first pass has `added`, in chains that are aligned with them and may take `budget` bytes.

    `bags` holds the tokens of the old rows and the new.
    """
    n_classes, n_added, n_links = len(ensemble.units), added.totals.rows, _n_links(ensemble)

    def expected_bytes(chain: Chain) -> float:
        most = min(chain.links.n_keys * n_classes, len(chain.counts.cells) + n_added)
        return ENTRY_BYTES * expected_cells(chain.counts.amounts, 1 + n_added / n_before, most)

    # Chains that are sure to be cut are cut now, so that the pass does not count what would be thrown away.
    ensemble = replace(ensemble, chains=within_budget(ensemble.chains, 2 * budget, n_classes, expected_bytes))
    calendar = tuple(column for column in ensemble.derived if isinstance(column, CalendarPart))
    whole_columns = [column for column in ensemble.derived if isinstance(column, WholeNumbers)]
    whole_features = tuple(column.feature for column in whole_columns)
    drawing = DrawnSample.learn(singles.encoding, singles.classes, calendar, whole_features, sketches, added.bags)
    counting = chain_counting(ensemble, singles, n_added)
    counted, drawn = yield from together(state_of(counting), drawing)
    check_same_rows(added, counted.singles, same_values=counted.singles.encoding == singles.encoding)

    pairs = zip(ensemble.chains, counting.cell_counts(counted), strict=True)
    chains = tuple(plus(chain, more, n_classes) for chain, more in pairs)
    ensemble = replace(ensemble, chains=within_budget(chains, budget, n_classes))
    if n_added < _FEWEST_ROWS or n_classes == 1 or not (ensemble.chains or bags):
        return ensemble
    observations = Observations.of(drawn.rows([*whole_columns]), singles.encoding.sizes, ensemble.units)
    n_old = min(n_before, _MAX_EVIDENCE if _n_links(ensemble) == n_links else _EVIDENCE_IF_PRUNED)
    text = SampledText.of(bags, singles.encoding, singles.classes, observations, ensemble.text_weights)
    return _reweighed(ensemble, observations, text, n_old, n_added / (n_added + n_before), alpha)


def _reweighed(
    ensemble: Ensemble,
    observations: Observations,
    text: SampledText | None,
    n_old: int,
    least_share: float,
    alpha: float,
) -> Ensemble:
    """Move the weights toward those that suit the new rows, by those rows' share of the evidence or `least_share`.

    The examples take their prior from the new rows, so a mere change in the classes' shares moves nothing.
    """
    rows, chains = observations.rows, ensemble.chains
    columns = np.array([*dict.fromkeys(chain.links.views[0].column for chain in chains)], np.int64)
    n_major = int(np.searchsorted(np.cumsum([len(chain.links) for chain in chains]), _MAX_WEIGHTS, side="right"))
    with parallel_map(len(rows)) as map_:
        examples = Examples.of(observations, columns, text)
        weighing = Weighing(examples, rows.codes.take(examples.chosen, axis=1), alpha, map_)
        fitted, bias, text_weights = weighing.fit(chains, ensemble.bias, n_major, is_update=True)
    n_new = min(examples.n_independent.sum(), _MAX_EVIDENCE)
    share = max(least_share, n_new / (n_new + n_old))
    chains = tuple(
        replace(old, weights=old.weights + share * (new.weights - old.weights))
        for old, new in zip(chains, fitted, strict=True)
    )
    text_weights = ensemble.text_weights + share * (text_weights - ensemble.text_weights)
    return replace(
        ensemble, chains=chains, bias=ensemble.bias + share * (bias - ensemble.bias), text_weights=text_weights
    )


def _n_links(ensemble: Ensemble) -> int:
    return sum(len(chain.links) for chain in ensemble.chains)
