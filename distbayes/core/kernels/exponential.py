"""An exponential that lets a loop vectorise, as the C library's does not."""

import math

import numpy as np

from .intrinsics import float_from_bits
from .jit import inlined

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first multiplies exactly
_TAYLOR = tuple(1 / math.factorial(n) for n in range(12, -1, -1))


@inlined
def exp(x: float) -> float:
    """e**x for x below 709, to a few ulps."""
    clipped = x if x > -708.0 else -708.0
    power = np.floor(clipped * _LOG2_E + 0.5)
    rest = clipped - power * _LN2_HIGH - power * _LN2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return series * float_from_bits((np.int32(power) + 1023) << 52) if x > -708.0 else 0.0
