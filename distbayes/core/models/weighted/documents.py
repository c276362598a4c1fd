"""The learned parts of weighted KDB, to and from a document. All the chains share a few long arrays."""

from itertools import pairwise

import numpy as np

from ...counting.counts import Counts
from ...counting.documents import Document, check_array, ensure
from ...encoding.derived import PART_SIZES, CalendarPart, Derived, WholeNumbers, column_sizes
from ...encoding.encoders import Categories
from ...encoding.views import View
from ...settings.values import is_count
from ...text.shrinkage import start_weights
from .chains.chain import CellCounts, Chain, Links
from .chains.changes import MAX_KEYS
from .parts import Ensemble, Network

_MAX_RADIX = 1 << 24  # a radix exceeds the size of its column only once categories have been forgotten


def dump_parts(ensemble: Ensemble, network: Network) -> Document:
    chains = ensemble.chains
    views = [view for chain in chains for view in chain.links.views]
    lengths = [(len(chain.links.views), len(chain.links), len(chain.counts.cells)) for chain in chains]
    return {
        "derived": [*map(_dump_derived, ensemble.derived)],
        "units": ensemble.units,
        "bias": ensemble.bias,
        "text_weights": ensemble.text_weights,
        "lengths": np.array(lengths, np.int64).reshape(-1, 3),
        "shrinkages": np.array([chain.shrinkage for chain in chains], np.float64),
        "bias_shares": np.array([chain.bias_share for chain in chains], np.float64),
        "columns": np.array([view.column for view in views], np.int64),
        "radices": np.array([view.radix for view in views], np.int64),
        "digits": _joined([view.digits for view in views], np.uint32),
        "ends": _joined([chain.links.ends for chain in chains], np.int64),
        "weights": _joined([chain.weights for chain in chains], np.float64),
        "cell_gaps": _joined([np.diff(chain.counts.cells, prepend=0) for chain in chains], np.int64),  # compress well
        "labels": _joined([chain.counts.labels for chain in chains], np.uint16),
        "amounts": _joined([chain.counts.amounts for chain in chains], np.float64),
        "order": network.order,
        "n_parents": np.array([*map(len, network.parents)], np.int64),
        "parents": _joined(network.parents, np.int64),
        "measured": network.measured,
        "dependence": network.dependence,
    }


def load_parts(document: Document, counts: Counts) -> tuple[Ensemble, Network]:
    n_classes = len(counts.classes)
    check_array(document["units"], "units", np.float64, (n_classes,), least=5e-324)
    check_array(document["bias"], "weights", np.float64, (n_classes,))
    derived = tuple(_load_derived(column, counts) for column in document["derived"])
    ensure(derived == tuple(sorted(derived, key=lambda column: isinstance(column, WholeNumbers))), "derived columns")
    chains = _load_chains(document, column_sizes(counts.encoding, derived), n_classes)
    check_array(document["text_weights"], "weights", np.float64, start_weights(len(counts.encoding.bags)).shape)
    ensemble = Ensemble(chains, derived, document["units"], document["bias"], document["text_weights"])
    return ensemble, _load_network(document, len(counts.encoding.encoders))


def _joined(parts: list, dtype: type) -> np.ndarray:
    return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype)


def _split(array: np.ndarray, lengths: np.ndarray) -> list[np.ndarray]:
    return [array[start:end] for start, end in pairwise([0, *np.cumsum(lengths).tolist()])]


def _dump_derived(column: Derived) -> Document:
    if isinstance(column, CalendarPart):
        return {"feature": column.feature, "part": column.part}
    return {"feature": column.feature, "values": column.values.values}


def _load_derived(document: Document, counts: Counts) -> Derived:
    schema, feature = counts.encoding.schema, document["feature"]
    ensure(is_count(feature, 0, len(schema.names) - 1), "derived columns")
    ensure(counts.encoding.encoders[feature].edges.dtype != object, "derived columns")
    if "part" in document:
        ensure(document["part"] in PART_SIZES, "derived columns")
        return CalendarPart(feature, document["part"])
    check_array(values := document["values"], "derived columns", np.int64, (None,))
    ensure(0 < len(values) < 2**16 - 2 and (values[:-1] < values[1:]).all(), "derived columns")
    return WholeNumbers(feature, Categories(values, pooled=True, missing=True))


def _load_chains(document: Document, sizes: np.ndarray, n_classes: int) -> tuple[Chain, ...]:
    check_array(document["lengths"], "chains", np.int64, (None, 3), least=1, most=2**40)
    n_views, n_links, n_entries = document["lengths"].T
    check_array(document["shrinkages"], "weights", np.float64, (len(n_views),), least=1e-6, most=1e6)
    check_array(document["bias_shares"], "weights", np.float64, (len(n_views),), least=0, most=1)
    check_array(document["columns"], "views", np.int64, (n_views.sum(),), least=0, most=len(sizes) - 1)
    check_array(document["radices"], "views", np.int64, (n_views.sum(),), least=1, most=max(_MAX_RADIX, sizes.max()))
    check_array(document["digits"], "views", np.uint32, (sizes[document["columns"]].sum(),))
    check_array(document["ends"], "links", np.int64, (n_links.sum(),))
    check_array(document["weights"], "weights", np.float64, (n_links.sum(),))
    check_array(document["cell_gaps"], "cells", np.int64, (n_entries.sum(),), least=0, most=MAX_KEYS)
    check_array(document["labels"], "cells", np.uint16, (n_entries.sum(),), most=n_classes - 1)
    check_array(document["amounts"], "counts", np.float64, (n_entries.sum(),), least=5e-324, most=1e100)
    ensure(document["bias_shares"].sum() < 1 + 1e-9, "weights")

    digits = _split(document["digits"], sizes[document["columns"]])
    views = [*map(View, document["columns"].tolist(), digits, document["radices"].tolist())]
    ensure(all(view.digits.max() < view.radix for view in views), "views")
    view_spans = pairwise([0, *np.cumsum(n_views).tolist()])
    links = [
        Links(tuple(views[start:end]), tuple(ends.tolist()))
        for (start, end), ends in zip(view_spans, _split(document["ends"], n_links), strict=True)
    ]
    ensure(sum(chain.n_keys for chain in links) <= MAX_KEYS, "views")
    gaps, labels, amounts = (_split(document[name], n_entries) for name in ("cell_gaps", "labels", "amounts"))
    weights = _split(document["weights"], n_links)
    chains = tuple(
        Chain(
            links=links[c],
            counts=CellCounts(np.cumsum(gaps[c]), labels[c], amounts[c]),
            weights=weights[c],
            shrinkage=float(document["shrinkages"][c]),
            bias_share=float(document["bias_shares"][c]),
        )
        for c in range(len(links))
    )
    for chain in chains:
        _check_chain(chain)
    return chains


def _check_chain(chain: Chain) -> None:
    links, cells, labels = chain.links, chain.counts.cells, chain.counts.labels
    ensure(
        all(start < end for start, end in pairwise((0, *links.ends))) and links.ends[-1] == len(links.views), "links"
    )
    ensure(links.ends[0] == 1 or not chain.bias_share, "links")
    is_sorted = (cells[:-1] < cells[1:]) | ((cells[:-1] == cells[1:]) & (labels[:-1] < labels[1:]))
    ensure(is_sorted.all() and cells[-1] < links.n_keys, "cells")


def _load_network(document: Document, n_features: int) -> Network:
    order, n_parents, measured = document["order"], document["n_parents"], document["measured"]
    check_array(order, "parents", np.int64, (n_features,), least=0, most=n_features - 1)
    check_array(n_parents, "parents", np.int64, (n_features,), least=0, most=n_features)
    check_array(document["parents"], "parents", np.int64, (n_parents.sum(),), least=0, most=n_features - 1)
    check_array(measured, "dependencies", np.int64, (None,), least=0, most=n_features - 1)
    check_array(document["dependence"], "dependencies", np.float64, (len(measured), len(measured)), least=0)
    ensure(len(np.unique(order)) == n_features, "parents")
    return Network(order, _split(document["parents"], n_parents), measured, document["dependence"])
