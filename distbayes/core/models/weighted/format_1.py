"""Weighted KDB of format 1, in which each feature had one chain: its own codes, and then each of its parents'."""

from dataclasses import replace

import numpy as np

from ...counting.counts import Counts
from ...counting.documents import Document, check_array, ensure
from ...counting.layout import pad_scopes
from ...encoding.views import View
from ...text.shrinkage import start_weights
from ..network import families_of
from .chains.chain import CellCounts, Chain, Links
from .documents import dump_parts
from .parts import Ensemble, Network

_SHRINKAGE = 10.0


def migrate(counts: Counts, learned: Document) -> tuple[Counts, Document]:
    """The counts of single features, and today's document of chains that score just as the old ones did."""
    n_features, parents, weights = len(counts.encoding.sizes), learned["parents"], learned["weights"]
    for of_child in parents:
        check_array(of_child, "parents", np.int64, (None,), least=0, most=n_features - 1)
    families = families_of(parents)
    ensure(len(families) == n_features and np.array_equal(counts.tables.scopes, pad_scopes(families)), "parents")
    check_array(weights, "weights", np.float64, (n_features, max(map(len, families))))
    chains = tuple(
        Chain(*_chain_of(counts, table, family), weights[table, : len(family)], _SHRINKAGE, bias_share=1 / n_features)
        for table, family in enumerate(families)
    )
    ensemble = Ensemble(
        chains, derived=(), units=np.ones(len(counts.classes)), bias=learned["bias"], text_weights=start_weights(0)
    )
    network = Network(learned["order"], parents, np.arange(n_features), learned["dependence"])
    return replace(counts, tables=counts.singles()), dump_parts(ensemble, network)


def _chain_of(counts: Counts, table: int, family: tuple[int, ...]) -> tuple[Links, CellCounts]:
    """A table's axes are its features in rising order, and a chain's are in the order of the family."""
    tables, sizes, layout = counts.tables, counts.encoding.sizes, counts.tables.layout
    first, end = tables.spans()[table]
    rows, labels = np.nonzero(tables.counts[first:end])
    amounts = tables.counts[first:end][rows, labels].astype(np.float64)
    if not layout.dense[table]:
        rows = tables.store.index.keys[first - layout.dense_rows + rows] - layout.starts[table]
    codes = dict(zip(sorted(family), np.unravel_index(rows, sizes[sorted(family)]), strict=True))
    cells = np.ravel_multi_index([codes[j] for j in family], sizes[[*family]])
    order = np.argsort(cells, kind="stable")
    links = Links.of([View.whole(j, int(sizes[j])) for j in family])
    return links, CellCounts(cells[order], labels[order].astype(np.uint16), amounts[order])
