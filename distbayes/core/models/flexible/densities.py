"""The factors of numeric features: one kernel density per class."""

from functools import reduce

import numpy as np

from ...data.batch import Features
from ...data.values import floats
from ...encoding.encoders import Categories, Encoder, NumberRules
from ...settings.classifiers import Bandwidth
from .density_kernels import Packed, add_densities, log_densities
from .kde import Density, kernel_width
from .moments import Moments
from .sample import Sample

_FAR = 1e100  # standard deviations beyond which the ranking of the classes no longer changes
# A feature's densities are computed beforehand if it has this many rows per value, and the table has few entries.
_REPEATS, _MAX_KNOWN = 4, 1 << 18


class FeatureDensities:
    def __init__(self, samples: list[Sample | None], bandwidth: Bandwidth, least: float, unit_weight: float) -> None:
        """`samples` has one per class. A class with none takes the density of all the classes together."""
        points = {c: sample.points() for c, sample in enumerate(samples) if sample is not None}
        present = {c: (positions, weights / unit_weight) for c, (positions, weights) in points.items()}
        moments = {c: Moments.of(positions, weights) for c, (positions, weights) in present.items()}
        overall = reduce(Moments.merge, moments.values())
        unit = overall.std or 1.0
        self.bounds = overall.mean - _FAR * unit, overall.mean + _FAR * unit
        by_class = [moments.get(c, overall) for c in range(len(samples))]
        is_auto = bandwidth == "auto"
        self.widths = np.array([kernel_width(bandwidth, overall if is_auto else m, unit, least) for m in by_class])
        # A floor under each density, as a share of one kernel's peak, so that no single feature can rule a class out.
        self.log_floor = np.log(len(samples) / overall.weight) if is_auto else -np.inf

        def density(c: int, positions: np.ndarray, weights: np.ndarray) -> Density:
            return Density(positions, weights, centre=by_class[c].mean, width=self.widths[c] * unit)

        densities = {c: density(c, positions, weights) for c, (positions, weights) in present.items()}
        if absent := [c for c in range(len(samples)) if c not in densities]:
            positions, weights = map(np.concatenate, zip(*present.values(), strict=True))
            order = np.argsort(positions, kind="stable")
            densities |= dict.fromkeys(absent, density(absent[0], positions[order], weights[order]))
        self.densities = [densities[c] for c in range(len(samples))]
        self.recurring = _recurring([sample for sample in samples if sample is not None], len(samples))


def _recurring(samples: list[Sample], n_classes: int) -> np.ndarray:
    """A feature's distinct values if they are few and repeat, as counts and codes do, and otherwise none."""
    if any(sample.width for sample in samples):
        return np.empty(0)
    values = np.unique(np.concatenate([sample.starts for sample in samples]))
    limit = min(sum(sample.n_rows for sample in samples) // _REPEATS, _MAX_KNOWN // max(n_classes, 8))
    return values if len(values) <= limit else values[:0]


class DensityTerm:
    """The densities of all the numeric features, packed for one kernel call. Recurring values are looked up."""

    def __init__(self, features: dict[int, FeatureDensities]) -> None:
        self._columns, self._packed = list(features), _packed(list(features.values()))
        recurring = {f: feature.recurring for f, feature in enumerate(features.values()) if len(feature.recurring)}
        encoders: dict[int, Encoder] = {f: Categories(values) for f, values in recurring.items()}
        self._rules = NumberRules(encoders, np.dtype(np.float64)) if encoders else None
        self._starts = np.cumsum([0, *(len(recurring[f]) + 1 if f in recurring else 0 for f in range(len(features)))])
        self._known = np.zeros((self._packed.scales.shape[1], self._starts[-1]))
        for f, values in recurring.items():
            terms = np.empty((len(self._known) + 1, len(values)))
            log_densities(self._packed, f, values, terms)
            self._known[:, self._starts[f] : self._starts[f + 1] - 1] = terms[:-1]

    def add_scores(self, features: Features, out: np.ndarray) -> None:
        values = self._values(features)
        out += self._sum(0, values, self._codes(values)).T

    def add_feature_terms(self, features: Features, out: np.ndarray) -> None:
        values = self._values(features)
        codes = self._codes(values)
        for f, column in enumerate(self._columns):
            out[column] += self._sum(f, values[f : f + 1], codes[f : f + 1]).T

    def _values(self, features: Features) -> np.ndarray:
        if not isinstance(features, np.ndarray):
            return np.stack([floats(features[j]) for j in self._columns])
        chosen = features if len(self._columns) == features.shape[1] else features[:, self._columns]
        return np.array(chosen.T, np.float64, order="C")

    def _codes(self, values: np.ndarray) -> np.ndarray:
        codes = np.empty(values.shape, np.uint16)
        if self._rules:
            self._rules.apply(values.T, codes)
        return codes

    def _sum(self, first: int, values: np.ndarray, codes: np.ndarray) -> np.ndarray:
        n_classes, n_rows = len(self._known), values.shape[1]
        sums = np.zeros((n_classes, n_rows))
        add_densities(
            packed=self._packed,
            first=first,
            values=values,
            codes=codes,
            starts=self._starts,
            known=self._known,
            places=np.empty(n_rows, np.uint32),
            terms=np.empty((n_classes + 1, n_rows)),
            out=sums,
        )
        return sums


def _packed(features: list[FeatureDensities]) -> Packed:
    densities = [density for feature in features for density in feature.densities]
    firsts, per_widths, splines = zip(*(density.spline() for density in densities), strict=True)
    centres, widths = np.array([(density.centre, density.width) for density in densities]).T
    normalisers = -np.log(np.concatenate([feature.widths for feature in features]))
    lengths = np.array([(len(density.nodes), len(spline)) for density, spline in zip(densities, splines, strict=True)])
    stops = lengths.cumsum(axis=0)
    return Packed(
        bounds=np.array([feature.bounds for feature in features]),
        log_floors=np.array([feature.log_floor for feature in features]),
        scales=np.column_stack((centres, 1 / widths, firsts, per_widths, normalisers)).reshape(len(features), -1, 5),
        spans=np.stack((stops - lengths, stops), axis=2).reshape(len(features), -1, 4),
        nodes=np.concatenate([density.nodes for density in densities]),
        log_weights=np.concatenate([density.log_weights for density in densities]),
        splines=np.concatenate(splines),
    )
