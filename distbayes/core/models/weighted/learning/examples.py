"""The examples: those rows of the sample on which weights are fitted.

An example's rivals are the other classes or, where there are many, a sample of them. A contest is an example's true
class against one of its rivals.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ....text.shrinkage import start_weights
from ..chains.kernels import shrink_left_out
from ..chains.tree import Tree
from ..sample.observations import Observations, SampleRows
from .text import SampledText

_MAX_EXAMPLES, _MAX_CONTESTS = 1 << 16, 1 << 18
_MAX_SCORES = 1 << 24  # examples times classes
_FEWEST_RIVALS, _MOST_RIVALS = 12, 48  # a quarter of the classes, within these bounds
_BLOCK = 512  # examples that a kernel takes at a time

# Rivals are drawn by a rough naive Bayes.
_ROUGH_FEATURES = 32  # the most that it uses
_UNSOFTENED = 4  # with more features its scores are scaled down, since it counts their evidence again and again
_SMOOTHING = 5.0  # rows that it adds to each class


@dataclass(frozen=True, eq=False)
class Examples:
    chosen: np.ndarray  # their places among the sample's rows
    classes: np.ndarray  # per example: its own class first, and then its rivals, along the first axis
    log_prior: np.ndarray  # per class
    offsets: np.ndarray  # per rival and example, the log-odds against the true class before any term
    weights: np.ndarray  # in the loss, scaled so that 1 is as informative as one observation
    n_independent: np.ndarray  # the observations that each stands for
    left_out: np.ndarray  # like `classes`: what is taken from each class's count to predict the example
    left_out_totals: np.ndarray  # per example, what is taken from all the classes
    text_terms: np.ndarray  # per weight, rival and example
    text_weights: np.ndarray  # from which a fit starts

    @classmethod
    def of(cls, observations: Observations, columns: np.ndarray, text: SampledText | None) -> Self:
        """Choose the examples, favouring rare classes. `columns` lists the most informative columns first.

        Rows are weighed in observations. That leaves out any weight on a whole class, which would only add noise to
        the fit, and which the model's prior accounts for.
        """
        rows, n_independent = observations.rows, observations.n_independent
        weights = observations.amounts / rows.inclusion_probabilities
        n_rivals = min(rows.n_classes - 1, max(_FEWEST_RIVALS, min(rows.n_classes // 4, _MOST_RIVALS)))
        shares = np.bincount(rows.labels, weights, rows.n_classes) / weights.sum()
        limit = min(_MAX_EXAMPLES, _MAX_CONTESTS // n_rivals, _MAX_SCORES // rows.n_classes)
        chosen, probabilities = _thinned(weights / np.sqrt(shares[rows.labels] + 1e-300), limit)
        weights, labels = weights[chosen] / probabilities, rows.labels[chosen]
        # Scale the weights to the effective sample size, judged by the squared errors of the prior.
        errors = (1 - shares[labels]) ** 2 + 1e-100
        weights *= (weights @ errors) / (weights**2 / n_independent[chosen] @ errors)

        per_class = np.bincount(rows.labels, n_independent / rows.inclusion_probabilities, rows.n_classes)
        smoothed = shares * per_class.sum() + 1
        log_prior = np.log(smoothed / smoothed.sum())
        own_log_prior = (log_prior + np.log1p(-1 / (np.maximum(per_class, 1) + 1)))[labels]  # with one left out
        if n_rivals == rows.n_classes - 1:
            rivals, log_inclusion = (labels + np.arange(1, rows.n_classes)[:, None]) % rows.n_classes, np.zeros(1)
        else:
            rivals, log_inclusion = _likely_rivals(rows, chosen, columns[:_ROUGH_FEATURES], text, n_rivals)
        classes = np.ascontiguousarray(np.vstack((labels, rivals)), np.uint16)
        left_out, left_out_totals = observations.left_out_of(chosen, classes)
        return cls(
            chosen=chosen,
            classes=classes,
            log_prior=log_prior,
            offsets=np.ascontiguousarray(log_prior[rivals] - own_log_prior - log_inclusion, np.float32),
            weights=weights.astype(np.float32),
            n_independent=n_independent[chosen],
            left_out=left_out,
            left_out_totals=left_out_totals,
            text_terms=text.terms(chosen, classes, left_out) if text else np.empty((0, *rivals.shape), np.float32),
            text_weights=text.weights if text else start_weights(0),
        )

    def __len__(self) -> int:
        return len(self.chosen)

    def only_counted(self, is_counted: np.ndarray) -> Self:
        """The examples for counts that lack some of them. Those have nothing to leave out."""
        return replace(self, left_out=self.left_out * is_counted, left_out_totals=self.left_out_totals * is_counted)

    def terms(self, tree: Tree, leaves: np.ndarray, alpha: float, shrinkage: float) -> np.ndarray:
        """A chain's terms by link, rival and example, as if the example had not been counted.

        `leaves` holds each example's node at the last link.
        """
        ratios = np.empty((tree.n_links, *self.offsets.shape), np.float32)
        shrink_left_out(
            leaves=leaves,
            parents=tree.parents,
            counts=tree.counts,
            classes=self.classes,
            left_out=self.left_out,
            left_out_totals=self.left_out_totals,
            alpha=min(max(alpha, 1e-12), 1e12),  # within single precision
            m=np.float32(shrinkage),
            nodes=np.empty((tree.n_links, _BLOCK), np.uint32),
            scratch=np.empty((2 * tree.n_links + 3, _BLOCK), np.float32),
            ratios=ratios,
        )
        return np.log(ratios, out=ratios)


def _thinned(sizes: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `limit` rows, and the probability of drawing each, which is in proportion to its size unless it is 1."""
    if len(sizes) <= limit:
        return np.arange(len(sizes)), np.ones(len(sizes))
    ascending = np.sort(sizes)
    steps = np.cumsum(ascending)[-limit:] / np.arange(1, limit + 1)  # if the larger ones are all taken
    step = steps[np.flatnonzero(ascending[-limit:] <= steps)[-1]]
    probabilities = np.minimum(sizes / step, 1)
    chosen = np.flatnonzero(np.diff(np.floor(np.cumsum(probabilities) + 0.5), prepend=0))
    return chosen, probabilities[chosen]


def _likely_rivals(
    rows: SampleRows, chosen: np.ndarray, columns: np.ndarray, text: SampledText | None, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, `n` other classes drawn by a softened naive Bayes, and the log probability of drawing each."""
    n_classes, each = rows.n_classes, np.arange(len(chosen))
    per_class = np.bincount(rows.labels, minlength=n_classes) + 0.5
    scores = np.zeros((len(chosen), n_classes), np.float32)
    for codes in rows.codes[columns]:
        joint = np.bincount(codes * np.int64(n_classes) + rows.labels, minlength=(int(codes.max()) + 1) * n_classes)
        table = joint.reshape(-1, n_classes)
        shares = (table.sum(axis=1, keepdims=True) + 1) / len(rows)
        scores += np.log((table / shares + _SMOOTHING) / (per_class + _SMOOTHING)).astype(np.float32)[codes[chosen]]
    scores *= np.float32(np.sqrt(_UNSOFTENED / max(len(columns), _UNSOFTENED)))
    scores += text.rough_scores(chosen) if text else 0
    scores += np.log(per_class).astype(np.float32)
    scores[each, rows.labels[chosen]] = -np.inf
    scores -= scores.max(axis=1, keepdims=True)
    sizes = np.exp(np.maximum(scores, -60, out=scores), out=scores)
    sizes /= sizes.sum(axis=1, keepdims=True)
    # Half go by the prior alone. Otherwise the weights could favour the unlikely classes, with nothing to stop them.
    sizes += (per_class / per_class.sum()).astype(np.float32)
    sizes[each, rows.labels[chosen]] = 0
    priorities = sizes / (1 - np.random.default_rng(0).random(sizes.shape, np.float32))
    best = np.argpartition(priorities, -n - 1, axis=1)[:, -n - 1 :].T
    rivals = np.sort(best[1:], axis=0)
    return rivals, np.log(sizes[each, rivals] / np.maximum(priorities[each, best[0]], sizes[each, rivals]))
