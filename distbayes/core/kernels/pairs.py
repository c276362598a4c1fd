"""Scoring from one table of every feature's code against every bundle's: a sum of products, or a product of sums."""

import math

import numpy as np
from numpy import uint64

from .exponential import log
from .intrinsics import add_all_2, add_all_4, add_all_8, multiply_all_2, multiply_all_4, multiply_all_8
from .jit import inlined, kernel
from .scoring import add_out, fill, log_product

HEADROOM = 2.0**980  # products of probabilities start from here, which nearly doubles their range
_LOG_HEADROOM = math.log(HEADROOM)


@inlined
def _add_all(out: np.ndarray, r: int, lanes: int, values: np.ndarray, row: int, columns: np.ndarray) -> None:
    if lanes == 2:
        add_all_2(out, 2 * r, values, row, columns)
    elif lanes == 4:
        add_all_4(out, 4 * r, values, row, columns)
    else:
        for c in range(0, lanes, 8):
            add_all_8(out, lanes * r + c, values, row + c, columns)


@inlined
def _multiply_all(out: np.ndarray, r: int, lanes: int, values: np.ndarray, row: int, columns: np.ndarray) -> None:
    if lanes == 2:
        multiply_all_2(out, 2 * r, values, row, columns)
    elif lanes == 4:
        multiply_all_4(out, 4 * r, values, row, columns)
    else:
        for c in range(0, lanes, 8):
            multiply_all_8(out, lanes * r + c, values, row + c, columns)


@kernel
def score_pairs(
    values: np.ndarray,
    code_starts: np.ndarray,
    bundle_of: np.ndarray,
    strides: np.ndarray,
    bundle_starts: np.ndarray,
    is_sum_of_products: bool,
    codes: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the logarithm of each row's score to `out`. `columns` and `sums` are scratch buffers.

    `values` has a row for each code of each feature, and in it a vector of classes for each code of each bundle.
    """
    n_features, lanes = len(codes), sums.shape[1] // len(columns)
    for start in range(0, len(out), len(columns)):
        n_rows, total = min(len(columns), len(out) - start), sums[n_features + 1]
        for r in range(n_rows):
            for b in range(len(bundle_starts)):
                columns[r, b] = bundle_starts[b] * lanes
        for f in range(n_features):
            own, bundle, stride = codes[f, start:], uint64(bundle_of[f]), strides[f] * lanes
            for r in range(n_rows):
                columns[r, bundle] += own[r] * stride
        if is_sum_of_products:
            fill(total, 0.0)
            for f in range(n_features):
                own, product = codes[f, start:], sums[0]
                fill(product, HEADROOM)
                for r in range(n_rows):
                    _multiply_all(product, r, lanes, values, (code_starts[f] + own[r]) * values.shape[1], columns[r])
                for i in range(n_rows * lanes):
                    total[i] += product[i]
            for i in range(n_rows * lanes):
                total[i] = log(total[i]) - _LOG_HEADROOM
        else:
            for f in range(n_features):
                own, factor = codes[f, start:], sums[f]
                fill(factor, 0.0)
                for r in range(n_rows):
                    _add_all(factor, r, lanes, values, (code_starts[f] + own[r]) * values.shape[1], columns[r])
            log_product(sums[:n_features], n_rows * lanes, sums[n_features], total)
        add_out(total, lanes, out[start : start + n_rows])
