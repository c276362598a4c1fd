"""The factors of numeric features: one kernel density per class."""

from functools import reduce

import numpy as np

from ..data.batch import Features
from ..data.values import floats
from ..density.kde import Bandwidth, Density, kernel_width
from ..density.moments import Moments
from ..density.sample import Sample
from ..kernels.density import add_densities

_FAR = 1e100  # standard deviations beyond which the ranking of the classes no longer changes


class FeatureDensities:
    def __init__(self, samples: list[Sample | None], bandwidth: Bandwidth, least: float) -> None:
        """`samples` has one per class. A class with none takes the density of all the classes together."""
        present = {c: sample.points() for c, sample in enumerate(samples) if sample is not None}
        moments = {c: Moments.of(*points) for c, points in present.items()}
        overall = reduce(Moments.merge, moments.values())
        unit = overall.std or 1.0
        self.bounds = overall.mean - _FAR * unit, overall.mean + _FAR * unit
        spreads = [moments.get(c, overall) for c in range(len(samples))]
        self.widths = np.array([kernel_width(bandwidth, own, unit, least) for own in spreads])

        def density(c: int, points: tuple[np.ndarray, np.ndarray]) -> Density:
            return Density(*points, spreads[c].mean, self.widths[c] * unit)

        own = {c: density(c, points) for c, points in present.items()}
        if absent := [c for c in range(len(samples)) if c not in own]:
            positions, weights = map(np.concatenate, zip(*present.values(), strict=True))
            order = np.argsort(positions, kind="stable")
            own |= dict.fromkeys(absent, density(absent[0], (positions[order], weights[order])))
        self.densities = [own[c] for c in range(len(samples))]


class DensityScorer:
    """The densities of all the numeric features, packed for one kernel call."""

    def __init__(self, features: dict[int, FeatureDensities]) -> None:
        self._columns, self._bounds = list(features), np.array([feature.bounds for feature in features.values()])
        densities = [density for feature in features.values() for density in feature.densities]
        splines = [density.spline() for density in densities]
        widths = np.concatenate([feature.widths for feature in features.values()])
        scales = [
            (d.centre, 1 / d.width, *s[:2], -np.log(w)) for d, s, w in zip(densities, splines, widths, strict=True)
        ]
        lengths = np.array([(len(d.nodes), len(pieces)) for d, (_, _, pieces) in zip(densities, splines, strict=True)])
        stops = lengths.cumsum(axis=0)
        self._packed = (
            np.reshape(scales, (len(features), -1, 5)),
            np.stack((stops - lengths, stops), axis=2).reshape(len(features), -1, 4),
            np.concatenate([density.nodes for density in densities]),
            np.concatenate([density.log_weights for density in densities]),
            np.concatenate([pieces for _, _, pieces in splines]),
        )

    def add_to(self, out: np.ndarray, features: Features) -> None:
        out += self._log_densities(self._values(features), slice(None)).T

    def add_terms(self, out: np.ndarray, features: Features) -> None:
        values = self._values(features)
        for f, column in enumerate(self._columns):
            out[column] += self._log_densities(values, slice(f, f + 1)).T

    def _values(self, features: Features) -> np.ndarray:
        if not isinstance(features, np.ndarray):
            return np.stack([floats(features[j]) for j in self._columns])
        chosen = features if len(self._columns) == features.shape[1] else features[:, self._columns]
        return np.array(chosen.T, np.float64, order="C")

    def _log_densities(self, values: np.ndarray, chosen: slice) -> np.ndarray:
        scales, spans, *tables = self._packed
        sums, scratch = np.zeros((scales.shape[1], values.shape[1])), np.empty((scales.shape[1] + 1, values.shape[1]))
        add_densities(values[chosen], self._bounds[chosen], scales[chosen], spans[chosen], *tables, scratch, sums)
        return sums
