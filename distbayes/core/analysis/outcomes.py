"""The aggregates behind `score` and `evaluate`."""

from dataclasses import dataclass

import numpy as np

from ..data.batch import Batch, Totals
from ..encoding.classes import Classes
from ..kernels.counting import tally
from ..kernels.posterior import normalise
from ..learning.priors import positive_class
from ..models.base import Model
from ..profiling.histogram import EXACT_CELLS
from .ranking import Ranking

CALIBRATION_EDGES = np.linspace(0, 1, 11)

_EPSILON = np.finfo(np.float64).eps  # where scikit-learn clips probabilities for the log-loss


@dataclass(frozen=True)
class Accuracy:
    """The state is the weight of the rows predicted correctly, and of all rows."""

    model: Model

    def empty(self) -> np.ndarray:
        return np.zeros(2)

    def fold(self, state: np.ndarray, batch: Batch) -> np.ndarray:
        labels = self.model.counts.classes.encode(batch.labels)
        for rows, _, scores in self.model.scorer.blocks(batch.features):
            correct = self.model.scorer.decide_from_scores(scores) == labels[rows]
            state[0] += correct.sum() if batch.weights is None else batch.weights[rows][correct].sum()
        state[1] += batch.totals.weight
        return state

    def merge(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return left + right


@dataclass
class Outcomes:
    classes: Classes  # the model's, and any others among the labels
    totals: Totals
    confusion: np.ndarray  # true by predicted class
    loss: float
    squared_error: float  # over all the classes
    rankings: list[Ranking]  # per class of the model
    calibration: np.ndarray  # per bin: its weight, and the sums of the probabilities given and of the events
    unseen: np.ndarray  # per feature


@dataclass(frozen=True)
class Evaluating:
    model: Model

    def empty(self, classes: Classes | None = None) -> Outcomes:
        own = self.model.counts.classes
        classes = own if classes is None else classes
        cells = EXACT_CELLS if len(own) <= 100 else EXACT_CELLS // 4
        rankings = [Ranking(cells) for _ in range(len(own))]
        confusion, unseen = np.zeros((len(classes), len(classes))), np.zeros(len(self.model.schema.names))
        calibration = np.zeros((len(CALIBRATION_EDGES) - 1, 3))
        return Outcomes(classes, Totals(), confusion, 0.0, 0.0, rankings, calibration, unseen)

    def fold(self, state: Outcomes, batch: Batch) -> Outcomes:
        state.totals += batch.totals
        classes, labels = state.classes.absorb(batch)
        if classes is not state.classes:
            state = self.merge(state, self.empty(classes))
        weights = np.ones(len(batch)) if batch.weights is None else batch.weights
        encoding, own = self.model.counts.encoding, self.model.counts.classes.codes_in(classes)
        for rows, codes, probabilities in self.model.scorer.blocks(batch.features):
            predicted = own[self.model.scorer.decide_from_scores(probabilities)].astype(np.uint16)
            tally(labels[rows].astype(np.int32), predicted, weights[rows], state.confusion)
            normalise(probabilities, probabilities.ravel(), False)
            self._add_probabilities(
                state, np.ascontiguousarray(probabilities.T), labels[rows] == own[:, None], weights[rows]
            )
            for j in np.flatnonzero(encoding.unseen(codes)):
                state.unseen[j] += weights[rows][codes[j] == encoding.sizes[j]].sum()
        return state

    def _add_probabilities(
        self, state: Outcomes, probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray
    ) -> None:
        """`probabilities` and `truth` are classes by rows."""
        given, best = (probabilities * truth).sum(axis=0), probabilities.max(axis=0)
        state.loss -= float((weights * np.log(np.clip(given, _EPSILON, 1 - _EPSILON))).sum())
        state.squared_error += float((weights * (np.square(probabilities).sum(axis=0) - 2 * given + 1)).sum())
        for ranking, own, is_positive in zip(state.rankings, probabilities, truth, strict=True):
            ranking.add(own, is_positive, weights)
        positive = positive_class(self.model.settings, self.model.counts.classes)
        probability, event = (best, given == best) if positive is None else (probabilities[positive], truth[positive])
        bins = sum((probability > edge).view(np.uint8) for edge in CALIBRATION_EDGES[1:-1])
        for column, amounts in enumerate((weights, weights * probability, weights * event)):
            state.calibration[:, column] += np.bincount(bins, amounts, len(state.calibration))

    def merge(self, left: Outcomes, right: Outcomes) -> Outcomes:
        merged = self.empty(left.classes.union(right.classes))
        for part in (left, right):
            places = part.classes.codes_in(merged.classes)
            merged.confusion[np.ix_(places, places)] += part.confusion
            merged.totals += part.totals
            merged.loss += part.loss
            merged.calibration += part.calibration
            merged.unseen += part.unseen
            merged.squared_error += part.squared_error
            for ranking, other in zip(merged.rankings, part.rankings, strict=True):
                ranking.add_ranking(other)
        return merged
