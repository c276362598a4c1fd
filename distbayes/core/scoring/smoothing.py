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
    alpha: float  # in the units of the counts
    pseudocounts: np.ndarray  # per feature: alpha for each of its categories, the empty one included
    class_counts: np.ndarray
    log_prior: np.ndarray
    ignore_unseen: bool

    @classmethod
    def of(cls, counts: Counts, settings: Settings) -> Self:
        alpha, per_class = max(float(settings.alpha) * counts.totals.unit, 1e-300), counts.class_counts()
        log_prior = np.log(smoothed(per_class, per_class.sum(), alpha, len(per_class)))
        # With no empty category for unseen values, the factor of an inert feature is exactly 1.
        pseudocounts = alpha * (counts.encoding.sizes + ~counts.encoding.inert)
        return cls(alpha, pseudocounts, per_class, log_prior, ignore_unseen=settings.handle_unknown != "smooth")

    @property
    def unseen_term(self) -> float | None:
        """What an unseen value adds to a log score, or None if it is scored as a count of zero."""
        return 0.0 if self.ignore_unseen else None
