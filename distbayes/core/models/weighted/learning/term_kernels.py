"""Products of a bfloat16 matrix, which is held as uint16. Four rows go at a time, which is twice as fast as one."""

import numpy as np
from numpy import float32, uint32

from ....kernels.jit import inlined, kernel, summing


@kernel
def narrow(bits: np.ndarray, out: np.ndarray) -> None:
    """Round the bits of finite float32 values to the nearest bfloat16."""
    for i in range(len(bits)):
        out[i] = (bits[i] + uint32(0x8000)) >> uint32(16)


@inlined
def _widened(half: np.uint16) -> np.float32:
    return uint32(uint32(half) << uint32(16)).view(float32)


@kernel
def add_combination(matrix: np.ndarray, weights: np.ndarray, start: int, out: np.ndarray) -> None:
    """Add `weights @ matrix[:, start : start + len(out)]` to `out`."""
    n_in_fours = len(matrix) // 4 * 4
    for t in range(0, n_in_fours, 4):
        a, b, c, d = matrix[t, start:], matrix[t + 1, start:], matrix[t + 2, start:], matrix[t + 3, start:]
        wa, wb, wc, wd = weights[t], weights[t + 1], weights[t + 2], weights[t + 3]
        for i in range(len(out)):
            out[i] += wa * _widened(a[i]) + wb * _widened(b[i]) + wc * _widened(c[i]) + wd * _widened(d[i])
    for t in range(n_in_fours, len(matrix)):
        row, weight = matrix[t, start:], weights[t]
        for i in range(len(out)):
            out[i] += weight * _widened(row[i])


@summing
def _four_dots(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, vector: np.ndarray) -> tuple[float, ...]:
    sum_a = sum_b = sum_c = sum_d = float32(0)
    for i in range(len(vector)):
        sum_a += vector[i] * _widened(a[i])
        sum_b += vector[i] * _widened(b[i])
        sum_c += vector[i] * _widened(c[i])
        sum_d += vector[i] * _widened(d[i])
    return sum_a, sum_b, sum_c, sum_d  # type: ignore[return-value]


@kernel
def dot_products(matrix: np.ndarray, vector: np.ndarray, start: int, out: np.ndarray) -> None:
    """Write `matrix[:, start : start + len(vector)] @ vector` to `out`. The last row repeats to make up four."""
    last = len(matrix) - 1
    for a in range(0, len(matrix), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        out[a], out[b], out[c], out[d] = _four_dots(
            matrix[a, start:], matrix[b, start:], matrix[c, start:], matrix[d, start:], vector
        )
