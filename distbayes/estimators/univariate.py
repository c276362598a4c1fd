"""Estimators of one variable, on the smoothing, moments and sample that the classifiers use."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.data.batch import check_weights
from ..core.models.flexible.kde import Density, kernel_width
from ..core.models.flexible.moments import Moments
from ..core.models.flexible.sample import Sample
from ..core.scoring.smoothing import smoothed
from ..core.settings.classifiers import MIN_BANDWIDTH, Bandwidth, FlexibleSettings
from ..core.settings.declaration import validated
from ..core.settings.values import is_count, require


class _Estimator:
    def add_value(self, value: float, weight: float = 1.0) -> None:
        self.add_values([value], [weight])

    def add_values(self, values: ArrayLike, weights: ArrayLike | None = None) -> None:
        """Add finite values, with weights that are frequencies. If any is refused, none is added."""
        values = np.ravel(np.asarray(values, np.float64))
        weights = np.ones(len(values)) if weights is None else check_weights(np.ravel(np.asarray(weights, np.float64)))
        if len(weights) != len(values):
            raise ValueError(f"There are {len(values):,} values but {len(weights):,} weights.")
        if not (finite := np.isfinite(values)).all():
            raise ValueError(f"Values must be finite, but one is {values[~finite][0]}.")
        self._add(values, weights)

    def _add(self, values: np.ndarray, weights: np.ndarray) -> None:
        raise NotImplementedError

    def _blank_for(self, other: Any, *parameters: str) -> Self:
        """An empty estimator with the parameters that both share."""
        if type(other) is not type(self):
            raise TypeError(f"Cannot merge a {type(self).__name__} with a {type(other).__name__}.")
        for name in parameters:
            if (ours := getattr(self, name)) != (theirs := getattr(other, name)):
                raise ValueError(f"Cannot merge estimators with different {name}: {ours!r} and {theirs!r}.")
        return type(self)(*(getattr(self, name) for name in parameters))


class DiscreteEstimator(_Estimator):
    """The probabilities of the symbols 0 to ``num_symbols - 1``. Values are truncated to integers.

    Parameters
    ----------
    num_symbols : int
    laplace : bool, default=True
        Whether to add one to every count. `counts` and `total_count` never include it.

    Examples
    --------
    >>> estimator = DiscreteEstimator(3)
    >>> estimator.add_values([0, 0, 1])
    >>> estimator.get_probability(0)
    0.5
    """

    def __init__(self, num_symbols: int, laplace: bool = True) -> None:
        require(is_count(num_symbols, 1), "num_symbols", "a whole number, 1 or more", num_symbols)
        self.num_symbols, self.laplace = num_symbols, bool(laplace)
        self.counts, self.total_count = np.zeros(num_symbols), 0.0

    def _is_symbol(self, value: Any) -> Any:
        return (value > -1) & (value < self.num_symbols)

    def _add(self, values: np.ndarray, weights: np.ndarray) -> None:
        if not (valid := self._is_symbol(values)).all():
            raise ValueError(f"The symbol {values[~valid][0]:g} is outside the range 0 to {self.num_symbols - 1}.")
        np.add.at(self.counts, values.astype(np.int64), weights)
        self.total_count += float(weights.sum())

    def get_count(self, value: float) -> float:
        return float(self.counts[int(value)]) if self._is_symbol(value) else 0.0

    def get_probability(self, value: float) -> float:
        if not self._is_symbol(value) or not (self.total_count or self.laplace):
            return 0.0
        return float(smoothed(self.counts[int(value)], self.total_count, float(self.laplace), self.num_symbols))

    def merge(self, other: Self) -> Self:
        """A new estimator of the values of both."""
        merged = self._blank_for(other, "num_symbols", "laplace")
        merged.counts, merged.total_count = self.counts + other.counts, self.total_count + other.total_count
        return merged


class NormalEstimator(_Estimator):
    """The Gaussian density with the weighted mean and population standard deviation of the values.

    While the values are all equal, the density takes a standard deviation of 0.001. With none, it is 0.

    Examples
    --------
    >>> estimator = NormalEstimator()
    >>> estimator.add_values([1, 3])
    >>> estimator.get_mean(), estimator.get_std_dev(), round(estimator.get_probability(2), 3)
    (2.0, 1.0, 0.399)
    """

    def __init__(self) -> None:
        self._moments = Moments()

    def _add(self, values: np.ndarray, weights: np.ndarray) -> None:
        self._moments = self._moments.merge(Moments.of(values[weights > 0], weights[weights > 0]))

    def get_mean(self) -> float:
        return self._moments.mean

    def get_std_dev(self) -> float:
        return self._moments.std

    def get_probability(self, value: float) -> float:
        std = self._moments.std or MIN_BANDWIDTH
        z = (float(value) - self._moments.mean) / std
        return math.exp(-z * z / 2) / (std * math.sqrt(2 * math.pi)) if self._moments.weight else 0.0

    def merge(self, other: Self) -> Self:
        """A new estimator of the values of both."""
        merged = self._blank_for(other)
        merged._moments = self._moments.merge(other._moments)
        return merged


class KernelEstimator(_Estimator):
    """A Gaussian kernel density, in bounded memory. It is exact up to 65,536 distinct values, and 0 with none.

    Parameters
    ----------
    bandwidth : "silverman", "john-langley" or float, default="silverman"
        A rule, as in `FlexibleNaiveBayes`, or the kernel's standard deviation in the data's units.

    Examples
    --------
    >>> estimator = KernelEstimator(bandwidth=1.0)
    >>> estimator.add_values([0, 10])
    >>> round(estimator.get_probability(0), 3)
    0.199
    """

    def __init__(self, bandwidth: Bandwidth = "silverman") -> None:
        validated(FlexibleSettings, {"bandwidth": bandwidth})
        self.bandwidth, self._sample = bandwidth, Sample()
        self._density: Density | None = None

    def _add(self, values: np.ndarray, weights: np.ndarray) -> None:
        self._sample.add(values[weights > 0], weights[weights > 0])
        self._density = None

    def get_probability(self, value: float) -> float:
        if math.isnan(value):
            return math.nan
        if not len(self._sample):
            return 0.0
        if self._density is None:
            points = self._sample.points()
            moments, width = Moments.of(*points), self.bandwidth
            if isinstance(width, str):
                unit = moments.std or 1.0
                width = unit * kernel_width(width, moments, unit, MIN_BANDWIDTH)
            median = points[0][np.searchsorted(np.cumsum(points[1]), moments.weight / 2)]  # which no outlier drags away
            self._density = Density(*points, median, width)
        return float(self._density.at(np.array([value], np.float64))[0])

    def merge(self, other: Self) -> Self:
        """A new estimator of the values of both."""
        merged = self._blank_for(other, "bandwidth")
        merged._sample = self._sample.merge(other._sample)
        return merged
