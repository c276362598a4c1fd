"""Chains under updates: with other codes and classes, with counts added or taken away, and cut to fit a budget."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ....counting.counts import Counts
from ....encoding.encoders import Encoder, takes_numbers
from ....encoding.views import View, n_keys
from ....text.counting import NEVER_COUNTED
from .chain import CellCounts, Chain, Links

MAX_KEYS = 2**62  # of all the chains together, for all the classes
_ROUNDING = 1e-4  # of an observation, or of the amount forgotten, as when a row is forgotten in parts


def realigned(chains: tuple[Chain, ...], old: Counts, new: Counts) -> tuple[Chain, ...]:
    """The chains for the encoding and classes of `new`, which has gained some, or has lost some that held no rows."""
    if old.encoding == new.encoding and old.classes.categories == new.classes.categories:
        return chains
    encoders = enumerate(zip(old.encoding.encoders, new.encoding.encoders, strict=True))
    changed = {j: (before, after) for j, (before, after) in encoders if before != after}
    labels = places_in(old.classes.categories, new.classes.categories).astype(np.uint16)
    most_keys, n_classes = MAX_KEYS // (max(len(chains), 1) * len(new.classes)), len(old.classes)
    return tuple(_realigned(chain, changed, labels, most_keys, n_classes) for chain in chains)


def places_in(old: Any, new: Any) -> np.ndarray:
    """What each code of the encoder `old` is in `new`, which is wider or narrower, or -1 if it is gone."""
    if new.size >= old.size:
        return old.codes_in(new)
    places = np.full(old.size, -1)
    places[new.codes_in(old)] = np.arange(new.size)
    return places


def _realigned(
    chain: Chain, changed: dict[int, tuple[Encoder, Encoder]], labels: np.ndarray, most_keys: int, n_classes: int
) -> Chain:
    views = [_view_for(view, *changed[view.column]) if view.column in changed else view for view in chain.links.views]
    n_links = max(1, sum(n_keys(views[:end]) <= most_keys for end in chain.links.ends))
    chain = chain.first(n_links, n_classes) if n_links < len(chain.links) else chain
    links, cells = Links(tuple(views[: len(chain.links.views)]), chain.links.ends), chain.counts.cells
    if links.n_keys != chain.links.n_keys:  # the digits stay as they are, and so does the order of the cells
        digits = np.unravel_index(cells, [view.radix for view in chain.links.views])
        cells = np.ravel_multi_index(digits, [view.radix for view in links.views])
    return replace(chain, links=links, counts=CellCounts(cells, labels[chain.counts.labels], chain.counts.amounts))


def _view_for(view: View, old: Encoder, new: Encoder) -> View:
    """The view for a changed encoder.

    A new code gets a digit of its own if every old code has one. Otherwise a new number takes the digit of the next
    lower one, and a new category takes the digit 0.
    """
    places, digits = places_in(old, new), np.full(new.size, -1)
    digits[places[places >= 0]] = view.digits[places >= 0]
    fresh = np.flatnonzero(digits < 0)
    if len(np.unique(view.digits)) == len(view.digits):
        digits[fresh] = np.setdiff1d(np.arange(max(view.radix, new.size)), digits)[: len(fresh)]
    elif takes_numbers(new):
        known = np.flatnonzero(digits >= 0)
        digits[fresh] = digits[known[np.maximum(np.searchsorted(known, fresh) - 1, 0)]]
    else:
        digits[fresh] = 0
    return View(view.column, digits.astype(np.uint32), max(view.radix, int(digits.max()) + 1))


def plus(chain: Chain, more: CellCounts, n_classes: int) -> Chain:
    summed = CellCounts.of(
        cells=np.concatenate((chain.counts.cells, more.cells)),
        labels=np.concatenate((chain.counts.labels, more.labels)),
        amounts=np.concatenate((chain.counts.amounts, more.amounts)),
        n_classes=n_classes,
    )
    return replace(chain, counts=summed)


def minus(chain: Chain, removed: CellCounts, n_classes: int) -> Chain:
    counts = chain.counts
    keys, wanted = (side.cells * n_classes + side.labels for side in (counts, removed))
    places, amounts = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1), counts.amounts.copy()
    is_found = keys[places] == wanted
    left = amounts[places] * is_found - removed.amounts
    if (left < -_ROUNDING * (1 + removed.amounts)).any():
        raise ValueError(NEVER_COUNTED)
    amounts[places[is_found]] = np.where(left < _ROUNDING * np.minimum(removed.amounts, 1), 0, left)[is_found]
    return replace(chain, counts=replace(counts, amounts=amounts).where(amounts > 0))


def within_budget(
    chains: tuple[Chain, ...],
    budget: float,
    n_classes: int,
    size_of: Callable[[Chain], float] = lambda chain: chain.counts.nbytes,
) -> tuple[Chain, ...]:
    """Drop last links until the chains fit, from the largest chain first, and from the features' own chains last."""
    kept, sizes = list(chains), [*map(size_of, chains)]
    while kept and sum(sizes) > budget:
        largest = max(range(len(kept)), key=lambda c: (not kept[c].bias_share, sizes[c]))
        if (n_links := len(kept[largest].links)) == 1:
            del kept[largest], sizes[largest]
        else:
            kept[largest] = kept[largest].first(n_links - 1, n_classes)
            sizes[largest] = size_of(kept[largest])
    if len(kept) < len(chains) and (total := sum(chain.bias_share for chain in kept)):
        return tuple(replace(chain, bias_share=chain.bias_share / total) for chain in kept)
    return tuple(kept)
