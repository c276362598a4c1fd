"""The scorer of `Chains`."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..data.key_index import KeyIndex
from ..data.runs import run_bounds
from ..encoding.views import n_keys, pack_views
from ..kernels.chains import CHAIN_TILE, NO_TARGET, STEP, PackedChains, add_chains
from ..kernels.jit import aligned
from ..kernels.lookup import WIDEST, lanes_for
from ..kernels.posterior import fill_rows
from .description import Chains, ChainSteps

_SUMS_BYTES = 1 << 22  # for a block of rows, which is long so that a chain's values are used again while in cache


class ChainScorer:
    def __init__(self, form: Chains, sizes: np.ndarray) -> None:
        """`sizes` holds each feature's number of codes, which is also its unseen code."""
        self._form, self._sizes = form, sizes
        targets = [0 if step is chain.steps[-1] else NO_TARGET for chain in form.chains for step in chain.steps]
        self._totals = _packed([*map(_cumulative, form.chains)], targets, len(form.intercept))

    @cached_property
    def _credits(self) -> PackedChains:
        chains = self._form.credits()
        return _packed(chains, [step.owner for chain in chains for step in chain.steps], len(self._form.intercept))

    def write_scores(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        fill_rows(out, self._form.intercept)
        self._add(self._totals, codes, unseen, out[None])

    def write_feature_terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        self._add(self._credits, codes, unseen, out)
        for feature in np.flatnonzero(unseen):  # an unseen value is no evidence
            out[feature, codes[feature] == self._sizes[feature]] = 0

    def _add(self, chains: PackedChains, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        """Add the chains' values to `out[target, row, class]`."""
        lanes = lanes_for(chains.row_length)
        block_rows = min(max(out.shape[1], 1), max(_SUMS_BYTES // (8 * lanes), CHAIN_TILE))
        add_chains(
            chains=chains,
            codes=codes,
            unseen=unseen,
            sizes=self._sizes,
            lanes=lanes,
            key_buffer=np.empty(CHAIN_TILE, np.int64),
            buffers=np.empty((3, CHAIN_TILE), np.uint32),
            sums=aligned((len(out), block_rows * lanes), np.float64),
            out=out,
        )


def _cumulative(chain: ChainSteps) -> ChainSteps:
    """With each step's values added to those that lead to it, so that a row needs only the last that it reaches."""
    steps = chain.steps[:1]
    for step in chain.steps[1:]:
        before = steps[-1]
        keys = np.arange(len(step.values)) if step.keys is None else step.keys
        parents = keys // n_keys(chain.views[before.n_views : step.n_views])
        totals = before.values.take(parents if before.keys is None else before.keys.searchsorted(parents), axis=0)
        steps.append(replace(step, values=np.add(totals, step.values, out=totals)))
    return replace(chain, steps=steps)


def _packed(chains: list[ChainSteps], targets: list[Any], n_classes: int) -> PackedChains:
    """`targets` has one entry for each step."""
    steps = [step for chain in chains for step in chain.steps]
    views = [chain.views[: chain.steps[-1].n_views] for chain in chains]
    first_views = run_bounds(map(len, views))
    view_ends = [
        first + step.n_views for first, chain in zip(first_views, chains, strict=False) for step in chain.steps
    ]
    indexes = [None if step.keys is None else KeyIndex(step.keys) for step in steps]
    slots = [np.empty(0, np.int32) if index is None else index.slots for index in indexes]
    keys = [np.empty(0, np.int64) if index is None else index.keys for index in indexes]

    table = np.empty(len(steps), STEP)
    table["first_view"], table["end_view"] = [0, *view_ends][:-1], view_ends
    table["first_row"] = 1 + run_bounds(len(step.values) for step in steps)[:-1]
    table["first_key"], table["first_slot"] = run_bounds(map(len, keys))[:-1], run_bounds(map(len, slots))[:-1]
    table["n_slots"], table["target"] = [*map(len, slots)], targets
    return PackedChains(
        views=pack_views([view for own in views for view in own]),
        steps=table,
        bounds=run_bounds(len(chain.steps) for chain in chains),
        slots=np.concatenate([*slots, np.empty(0, np.int32)]),
        keys=np.concatenate([*keys, [-1]]),  # a step with no keys still reads a first one
        values=np.concatenate([np.zeros(n_classes - 1), *(step.values.ravel() for step in steps), np.zeros(WIDEST)]),
        row_length=n_classes - 1,
    )
