"""Gaussian kernel densities."""

import math
import sys

import numpy as np

from ...settings.classifiers import Bandwidth
from .density_kernels import fit_spline, log_sums
from .moments import Moments

_MARGIN = 8  # kernel widths that a spline reaches beyond the points
_FEW, _MAX_PIECES = 1024, 1 << 15


def kernel_width(bandwidth: Bandwidth, moments: Moments, unit: float, least: float) -> float:
    """The width for values with these moments, as a multiple of `unit`. "auto" is Silverman's rule."""
    least = max(least, sys.float_info.min / unit)  # or its inverse would overflow
    if bandwidth == "john-langley":
        return max(moments.weight**-0.5, least)
    if isinstance(bandwidth, str):
        return max(1.06 * moments.std / unit * moments.weight**-0.2, least)
    return max(float(bandwidth), least)


class Density:
    """The weighted mean of Gaussian kernels on sorted points."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, centre: float, width: float) -> None:
        self.centre, self.width = centre, width
        self.nodes, self.log_weights = self._positions(points), np.log(weights / weights.sum())

    def _positions(self, values: np.ndarray) -> np.ndarray:
        return (values / 2 - self.centre / 2) * (2 / self.width)  # whole values may be too far apart to subtract

    def _log_sums(self, positions: np.ndarray) -> np.ndarray:
        out = np.empty((3, len(positions)))
        log_sums(self.nodes, self.log_weights, positions, out)
        return out

    def at(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            positions = np.clip(self._positions(values), -1e100, 1e100)
        return np.exp(self._log_sums(positions)[0]) / (self.width * math.sqrt(2 * math.pi))

    def widened(self, width: float) -> "Density":
        points = self.centre + self.nodes * self.width
        return Density(points, np.exp(self.log_weights), self.centre, max(width, self.width))

    def bulk(self) -> np.ndarray:
        """The range that holds all but the tails."""
        ends = self.nodes[np.searchsorted(np.cumsum(np.exp(self.log_weights)), [0.005, 0.995])]
        return self.centre + self.width * (ends + np.array([-3, 3]))

    def spline(self) -> tuple[int, float, np.ndarray]:
        """A spline of the logarithm, whose cost does not depend on the points.

        Returns the number of its first piece, counted from the centre; its pieces per kernel width; and the pieces.
        """
        low, high, per_width = self.nodes[0] - _MARGIN, self.nodes[-1] + _MARGIN, 2.0
        if len(self.nodes) <= _FEW:  # between few points the logarithm is a parabola, which any piece fits
            per_width = min(2.0 ** math.floor(math.log2(2 * _FEW / (high - low))), 8.0)
        first = max(math.floor(low * per_width), -_MAX_PIECES // 2)
        end = min(math.ceil(high * per_width), _MAX_PIECES // 2)
        knots = self._log_sums(np.arange(2 * first, 2 * end + 1) / (2 * per_width)) / per_width ** np.arange(3)[:, None]
        pieces = np.empty((end - first, 6))
        fit_spline(knots, pieces)
        return first, per_width, pieces
