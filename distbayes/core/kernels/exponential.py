"""An exponential and a logarithm that let a loop vectorise, as the C library's do not."""

import math

import numpy as np

from .intrinsics import bits_of_float, float_from_bits
from .jit import inlined

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first multiplies exactly
_TAYLOR = tuple(1 / math.factorial(n) for n in range(12, -1, -1))
_ARTANH = tuple(1 / n for n in range(21, 0, -2))
_ROOT_OF_HALF = int(np.float64(0.5**0.5).view(np.int64))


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


@inlined
def log(x: float) -> float:
    """The logarithm of 0 or of a positive, finite and normal `x`, to a few ulps."""
    power = (bits_of_float(x) - _ROOT_OF_HALF) >> 52
    mantissa = float_from_bits(bits_of_float(x) - (power << 52))  # within a factor of the root of 2 from 1
    z, series = (mantissa - 1) / (mantissa + 1), 0.0
    for coefficient in _ARTANH:
        series = series * (z * z) + coefficient
    return np.int32(power) * _LN2_HIGH + (2 * z * series + np.int32(power) * _LN2_LOW) if x > 0 else -np.inf
