"""How one class's probabilities rank the rows: a bounded summary, and the curve that follows from it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy.special import expit

from ..profiling.histogram import Histogram

_BOTH = np.arange(2)


class _Tally(NamedTuple):
    log_odds: np.ndarray
    weights: np.ndarray  # of the negative and of the positive rows


class Ranking:
    """The weight of the negative and positive rows at each log-odds.

    Past `cells` distinct values the histogram rounds them. The highest are then also kept exactly, since the order
    of the first few rows decides the average precision of a rare class.
    """

    def __init__(self, cells: int) -> None:
        self.histogram = Histogram(2, cells, np.dtype(np.float64))
        self._highest: _Tally | None = None  # in ascending order, once the histogram has rounded

    def add(self, probabilities: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> None:
        with np.errstate(divide="ignore"):  # log-odds spread out the rows near 0 and near 1 alike
            log_odds = np.log(probabilities) - np.log1p(-probabilities)
        before = self._exact_part()
        self.histogram.add(pa.array(log_odds), is_positive.astype(np.uint16), weights)
        if self.histogram.shift:
            floor = self._highest.log_odds[0] if self._highest else self._floor(log_odds)
            rows = np.flatnonzero(log_odds >= floor)
            self._keep_highest(before, _Tally(log_odds[rows], weights[rows, None] * (is_positive[rows, None] == _BOTH)))

    def add_ranking(self, other: Self) -> None:
        before = self._exact_part()
        self.histogram.add_histogram(other.histogram, _BOTH)
        if self.histogram.shift:
            self._keep_highest(before, other._exact_part())

    def _exact_part(self) -> _Tally:
        return self._highest or _Tally(self.histogram.values.copy(), self.histogram.counts.copy())

    def _floor(self, log_odds: np.ndarray) -> float:
        """The lowest of these that could be kept exactly."""
        return np.unique(log_odds)[-(self.histogram.cells // 4) :][0]

    def _keep_highest(self, *parts: _Tally) -> None:
        log_odds, places = np.unique(np.concatenate([part.log_odds for part in parts]), return_inverse=True)
        weights = np.column_stack([np.bincount(places, own) for own in np.concatenate([p.weights for p in parts]).T])
        kept = slice(-(self.histogram.cells // 4), None)
        self._highest = _Tally(log_odds[kept], weights[kept])

    def curve(self) -> "Curve":
        points = _points(_Tally(self.histogram.values, self.histogram.counts))
        if self._highest:  # both lie on the true curve, so the exact points give way to the others where they end
            exact = _points(self._highest)[:-1]
            points = np.concatenate((exact, points[points[:, 1:].sum(axis=1) > exact[-1, 1:].sum() * (1 + 1e-9)]))
        return Curve(thresholds=points[:, 0], false_positives=points[:, 1], true_positives=points[:, 2])


def _points(tally: _Tally) -> np.ndarray:
    """Thresholds from 1 to 0, halfway between probabilities, each with the negatives and positives that it flags."""
    order = np.argsort(-tally.log_odds)
    probabilities = expit(tally.log_odds[order])
    above, below = np.concatenate(([1.0], probabilities[:-1])), probabilities
    thresholds = np.append(np.maximum((above + below) / 2, np.nextafter(below, 2)), 0)
    return np.column_stack((thresholds, np.vstack(([0, 0], np.cumsum(tally.weights[order], axis=0)))))


@dataclass(frozen=True, eq=False)
class Curve:
    """The weight that is flagged as the threshold falls, from no row to every row."""

    thresholds: np.ndarray  # the first is above 1 if some row is certain
    false_positives: np.ndarray
    true_positives: np.ndarray

    @property
    def negatives(self) -> float:
        return float(self.false_positives[-1])

    @property
    def positives(self) -> float:
        return float(self.true_positives[-1])

    @property
    def flagged(self) -> np.ndarray:
        return self.false_positives + self.true_positives

    @property
    def precision(self) -> np.ndarray:
        return _ratio(self.true_positives, self.flagged)

    @property
    def recall(self) -> np.ndarray:
        return _ratio(self.true_positives, self.positives)

    @property
    def roc_auc(self) -> float:
        heights = (self.true_positives[1:] + self.true_positives[:-1]) / 2
        return float(_ratio(_dot(np.diff(self.false_positives), heights), self.negatives * self.positives))

    @property
    def average_precision(self) -> float:
        return float(_dot(np.diff(self.recall), self.precision[1:]))

    def columns(self) -> dict[str, np.ndarray]:
        total = self.negatives + self.positives
        return {
            "threshold": self.thresholds,
            "flagged": self.flagged / total,
            "precision": self.precision,
            "recall": self.recall,
            "false_positive_rate": _ratio(self.false_positives, self.negatives),
            "lift": _ratio(self.precision, self.positives / total),
        }


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` would wake the linear algebra library's threads, which takes milliseconds on busy cores."""
    return (left * right).sum()


def _ratio(numerator: np.ndarray, denominator: np.ndarray | float) -> np.ndarray:
    """NaN where the denominator is 0."""
    return numerator / np.where(denominator, denominator, np.nan)
