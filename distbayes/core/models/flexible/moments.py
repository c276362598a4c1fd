"""A weighted mean and spread that merge without losing precision."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Moments:
    weight: float = 0.0
    mean: float = 0.0
    std: float = 0.0  # of the population; a variance would overflow sooner

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray) -> Self:
        """The weights are positive."""
        if not len(values):
            return cls()
        weight = float(weights.sum())
        shares = weights / weight
        mean = float(np.clip((shares * values).sum(), values.min(), values.max()))  # exact for a constant
        deviations = values / 2 - mean / 2
        largest = float(abs(deviations).max()) or 1.0
        return cls(weight, mean, largest * math.sqrt((shares * (deviations / largest) ** 2).sum()) * 2)

    def merge(self, other: Self) -> Self:
        if not self.weight or not other.weight:
            return self if self.weight else other
        weight = self.weight + other.weight
        ours, theirs, half_step = self.weight / weight, other.weight / weight, other.mean / 2 - self.mean / 2
        std = math.hypot(self.std * ours**0.5, other.std * theirs**0.5, half_step * (ours * theirs) ** 0.5 * 2)
        return type(self)(weight, self.mean + theirs * half_step + theirs * half_step, std)
