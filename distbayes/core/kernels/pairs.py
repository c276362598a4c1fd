"""Scoring from one table of every feature's code against every bundle's: a sum of products, or a product of sums."""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32

from .exponential import log
from .intrinsics import add_looked_up, multiply_looked_up
from .jit import inlined, kernel
from .scoring import add_out, fill, multiply_in

HEADROOM = 2.0**980  # products of probabilities start from here, which nearly doubles their range
_LOG_HEADROOM = math.log(HEADROOM)


class PairTable(NamedTuple):
    """A row for each code of each feature, and in it one vector of classes for each code of each bundle."""

    values: np.ndarray
    code_starts: np.ndarray  # per feature, its first row
    bundle_of: np.ndarray  # per feature
    strides: np.ndarray  # per feature, how far apart its codes lie within a row
    bundle_starts: np.ndarray  # per bundle, where it starts within a row


@inlined
def _place_in_rows(table: PairTable, codes: np.ndarray, start: int, n_rows: int, columns: np.ndarray) -> None:
    """Write where each bundle's code lies within any row of the table."""
    for b in range(len(columns)):
        fill(columns[b], uint32(table.bundle_starts[b]))
    for f in range(len(codes)):
        own, column, stride = codes[f, start:], columns[table.bundle_of[f]], uint32(table.strides[f])
        for r in range(n_rows):
            column[r] += own[r] * stride


@inlined
def _find_rows(table: PairTable, f: int, codes: np.ndarray, rows: np.ndarray) -> None:
    first, width = uint32(table.code_starts[f]), uint32(table.values.shape[1])
    for r in range(len(rows)):
        rows[r] = (first + codes[r]) * width


@inlined
def _four(columns: np.ndarray, first: int) -> tuple[np.ndarray, ...]:
    return columns[first], columns[first + 1], columns[first + 2], columns[first + 3]


@kernel
def score_sum_of_products(
    table: PairTable, codes: np.ndarray, columns: np.ndarray, rows: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    """Add the logarithm of each row's score to `out`. The three arrays before that are scratch buffers."""
    lanes, product, total = sums.shape[1] // len(rows), sums[0], sums[1]
    fill(product, HEADROOM)
    for start in range(0, len(out), len(rows)):
        block = rows[: len(out) - start]
        _place_in_rows(table, codes, start, len(block), columns)
        fill(total, 0.0)
        for f in range(len(codes)):
            _find_rows(table, f, codes[f, start:], block)
            for b in range(0, len(columns) - 3, 4):  # four at a time spare most of the stores
                multiply_looked_up(product, lanes, table.values, block, _four(columns, b))
            for b in range(len(columns) // 4 * 4, len(columns)):
                multiply_looked_up(product, lanes, table.values, block, (columns[b],))
            for i in range(len(block) * lanes):
                total[i], product[i] = total[i] + product[i], HEADROOM
        for i in range(len(block) * lanes):
            total[i] = log(total[i]) - _LOG_HEADROOM
        add_out(total, lanes, out[start : start + len(block)])


@kernel
def score_product_of_sums(
    table: PairTable, codes: np.ndarray, columns: np.ndarray, rows: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    """As `score_sum_of_products`."""
    lanes, factor, product, logarithm = sums.shape[1] // len(rows), sums[0], sums[1], sums[2]
    for start in range(0, len(out), len(rows)):
        block = rows[: len(out) - start]
        _place_in_rows(table, codes, start, len(block), columns)
        fill(product, 1.0)
        fill(logarithm, 0.0)
        for f in range(len(codes)):
            _find_rows(table, f, codes[f, start:], block)
            fill(factor, 0.0)
            for b in range(0, len(columns) - 3, 4):
                add_looked_up(factor, lanes, table.values, block, _four(columns, b))
            for b in range(len(columns) // 4 * 4, len(columns)):
                add_looked_up(factor, lanes, table.values, block, (columns[b],))
            multiply_in(factor[: len(block) * lanes], f == len(codes) - 1, product, logarithm)
        add_out(logarithm, lanes, out[start : start + len(block)])
