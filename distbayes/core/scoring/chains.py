"""The scorer of `Chains`."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..data.key_index import KeyIndex
from ..encoding.views import View, n_keys, pack_views
from ..kernels.views import BLOCK, PackedSteps, add_steps
from .description import Chains, ChainSteps


class ChainScorer:
    def __init__(self, form: Chains, sizes: np.ndarray) -> None:
        """`sizes` holds each feature's number of codes, which is also its unseen code."""
        self._form, self._sizes = form, sizes
        self._none_unseen = np.full(len(sizes) + len(form.derived), -1)
        self._folded = _Lookups([*map(_folded, form.chains)], len(form.intercept))

    @cached_property
    def _stepwise(self) -> "_Lookups":
        return _Lookups(self._form.chains, len(self._form.intercept))

    @cached_property
    def _credits(self) -> "_Lookups":
        return _Lookups(self._form.credits(), len(self._form.intercept))

    def write_scores(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        out[:] = self._form.intercept
        self._folded.add(codes, self._none_unseen, out[None])
        if unseen.any():  # such rows leave some chains part of the way, so they need every step apart
            features = np.flatnonzero(unseen)
            rows = np.flatnonzero((codes[features] == self._sizes[features, None]).any(axis=0))
            scores = np.tile(self._form.intercept, (1, len(rows), 1))
            self._stepwise.add(codes.take(rows, axis=1), self._unseen_codes(unseen), scores)
            out[rows] = scores[0]

    def write_feature_terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        self._credits.add(codes, self._unseen_codes(unseen), out)
        for feature in np.flatnonzero(unseen):  # an unseen value is no evidence
            out[feature, codes[feature] == self._sizes[feature]] = 0

    def _unseen_codes(self, unseen: np.ndarray) -> np.ndarray:
        return np.concatenate((np.where(unseen, self._sizes, -1), self._none_unseen[len(unseen) :]))


def _folded(chain: ChainSteps) -> ChainSteps:
    """With all its dense steps summed into one, which serves the rows that have no unseen code."""
    dense = [step for step in chain.steps if step.keys is None]
    if len(dense) < 2:
        return chain
    total = dense[0].values
    for step in dense[1:]:
        total = np.repeat(total, len(step.values) // len(total), axis=0)
        total += step.values
    return replace(chain, steps=[replace(dense[-1], values=total), *chain.steps[len(dense) :]])


class _Lookups:
    """The steps of some chains, packed for one call of the kernel."""

    def __init__(self, chains: list[ChainSteps], n_classes: int) -> None:
        views: list[View] = []
        steps, dense, sparse, keys = [], [np.zeros((1, n_classes - 1))], [], [np.empty(0, np.int64)]
        next_row, next_key = 1, 0
        for chain in chains:
            for step in chain.steps:
                first = next_row if step.keys is None else next_key
                steps.append(
                    (len(views) + step.n_views, step is chain.steps[0], step.keys is None, first, step.owner or 0)
                )
                if step.keys is None:
                    dense.append(step.values)
                    next_row += len(step.values)
                else:
                    sparse.append(step.values)
                    keys.append(step.keys + next_key)
                    next_key += n_keys(chain.views[: step.n_views])
            views += chain.views[: chain.steps[-1].n_views]
        index = KeyIndex(np.concatenate(keys))
        self._views = pack_views(views)
        self._steps = PackedSteps(
            steps=np.array(steps, np.int64).reshape(-1, 5),
            slots=index.slots,
            keys=index.keys,
            first_sparse_row=next_row,
            values=np.concatenate(dense + sparse),
        )

    def add(self, codes: np.ndarray, unseen_codes: np.ndarray, out: np.ndarray) -> None:
        """Add each step's values to `out[owner, row, class]`, or to `out[0]` if it has no owner."""
        key_buffer, rows = np.empty(BLOCK, np.int64), np.empty(BLOCK, np.int32)
        add_steps(self._views, self._steps, codes, unseen_codes, key_buffer, rows, out)
