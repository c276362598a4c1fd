"""The factors of numeric features: one kernel density per class."""

from functools import reduce

import numpy as np

from ..density.kde import Bandwidth, Density, kernel_width
from ..density.moments import Moments
from ..density.sample import Sample
from ..kernels.density import add_relative

_FAR = 1e100  # standard deviations beyond which the ranking of the classes no longer changes


class FeatureDensities:
    def __init__(self, samples: list[Sample | None], bandwidth: Bandwidth, least: float) -> None:
        """`samples` has one per class. A class with none takes the density of all the classes together."""
        present = {c: sample.points() for c, sample in enumerate(samples) if sample is not None}
        moments = {c: Moments.of(*points) for c, points in present.items()}
        overall = reduce(Moments.merge, moments.values())
        self._unit = overall.std or 1.0
        self._range = overall.mean - _FAR * self._unit, overall.mean + _FAR * self._unit
        self.widths = np.array(
            [kernel_width(bandwidth, moments.get(c, overall), self._unit, least) for c in range(len(samples))]
        )

        def density(c: int, points: tuple[np.ndarray, np.ndarray]) -> Density:
            return Density(*points, moments.get(c, overall).mean, self.widths[c] * self._unit)

        own = {c: density(c, points) for c, points in present.items()}
        if absent := [c for c in range(len(samples)) if c not in own]:
            positions, weights = map(np.concatenate, zip(*present.values(), strict=True))
            order = np.argsort(positions, kind="stable")
            own |= dict.fromkeys(absent, density(absent[0], (positions[order], weights[order])))
        self.densities = [own[c] for c in range(len(samples))]

    def tabulate(self) -> None:
        for density in set(self.densities):
            density.tabulate()

    def add_to(self, out: np.ndarray, values: np.ndarray, scratch: np.ndarray) -> None:
        """Add the log density of each finite value to `out`, which like `scratch` is classes by rows."""
        present = np.isfinite(values)
        values = np.clip(values if present.all() else np.where(present, values, 0.0), *self._range)
        for density, terms in zip(self.densities, scratch, strict=True):
            density.log_sums(values, terms)
        add_relative(scratch, -np.log(self.widths), present, np.empty(len(values)), out)
