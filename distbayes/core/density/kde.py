"""Gaussian kernel densities."""

import math
from typing import Any, Literal

import numpy as np

from ..kernels.density import STEPS, fit_spline, log_densities, log_sums
from ..settings import is_number, require
from .moments import Moments

Bandwidth = Literal["john-langley", "silverman"] | float

MIN_BANDWIDTH = 1e-3
_MAX_PIECES, _PIECES_PER_NODE = 1 << 15, 32


def check_bandwidth(bandwidth: Any) -> None:
    is_rule = isinstance(bandwidth, str) and bandwidth in ("john-langley", "silverman")
    require(
        is_rule or (is_number(bandwidth) and bandwidth > 0),
        "bandwidth",
        "'john-langley', 'silverman' or above 0",
        bandwidth,
    )


def kernel_width(bandwidth: Bandwidth, own: Moments, unit: float, least: float) -> float:
    """The width for values with moments `own`, measured in `unit`."""
    if bandwidth == "john-langley":
        return max(own.weight**-0.5, least)
    return max(1.06 * own.std / unit * own.weight**-0.2 if bandwidth == "silverman" else float(bandwidth), least)


class Density:
    """The weighted mean of Gaussian kernels on sorted points."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, centre: float, width: float) -> None:
        self._centre, self._scale = centre, 1 / width
        self._nodes, self._log_weights = (points - centre) * self._scale, np.log(weights / weights.sum())
        self._first_piece, self._spline = 0.0, np.empty((0, 6))
        self.log_scale = -math.log(width * math.sqrt(2 * math.pi))

    def tabulate(self) -> None:
        """Fit a spline around the centre, which makes the cost of a value independent of the points."""
        first = max(np.floor(self._nodes[0] - 4) * STEPS, -_MAX_PIECES // 2)
        end = min(np.ceil(self._nodes[-1] + 4) * STEPS, _MAX_PIECES // 2)
        if not 0 < end - first <= _PIECES_PER_NODE * len(self._nodes):  # so few points are quick as they are
            return
        positions = np.arange(2 * first, 2 * end + 1) / (2 * STEPS)
        knots, spline = np.empty((3, len(positions))), np.empty((int(end - first), 6))
        log_sums(self._nodes, self._log_weights, positions, knots)
        fit_spline(knots, spline)
        self._first_piece, self._spline = float(first), spline

    def log_sums(self, values: np.ndarray, out: np.ndarray) -> None:
        """Write the log density of finite values, less `log_scale`."""
        log_densities(
            values, self._centre, self._scale, self._nodes, self._log_weights, self._first_piece, self._spline, out
        )
