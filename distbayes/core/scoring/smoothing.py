"""Additive smoothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..counting.counts import Counts
from ..settings.classifiers import Settings


def smoothed(counts: np.ndarray, totals: np.ndarray | float, alpha: float, n_values: np.ndarray | int) -> np.ndarray:
    return (counts + alpha) / (totals + alpha * n_values)


@dataclass(frozen=True)
class Smoothing:
    alpha: float
    pseudocounts: np.ndarray  # per feature: alpha for each of its categories, the empty one included
    class_counts: np.ndarray
    log_prior: np.ndarray
    ignore_unseen: bool

    @classmethod
    def of(cls, counts: Counts, settings: Settings) -> Self:
        alpha, per_class = float(settings.alpha), counts.class_counts()
        log_prior = np.log(smoothed(per_class, per_class.sum(), alpha, len(per_class)))
        pseudocounts = alpha * (counts.encoding.sizes + 1)
        return cls(alpha, pseudocounts, per_class, log_prior, ignore_unseen=settings.handle_unknown != "smooth")

    @property
    def unseen_term(self) -> float | None:
        """What an unseen value adds to a log score, or None if it is scored as a count of zero."""
        return 0.0 if self.ignore_unseen else None
