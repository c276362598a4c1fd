"""Keys that are spelt by the digits of views."""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from .jit import inlined, kernel

SAME, IN_RANGE = -1, -2  # the rules by which a digit is its code, or says whether the code lies in a range
BLOCK = 2048  # rows, whose keys stay in the first-level cache


class PackedViews(NamedTuple):
    rules: np.ndarray  # per view: column, radix, rule or else place in `digits`, and the low end and width of a range
    digits: np.ndarray


@inlined
def append_digits(views: PackedViews, v: int, codes: np.ndarray, keys: np.ndarray) -> None:
    """`codes` is the view's own column. An unseen code gets some digit that is valid."""
    radix, rule, low, width = views.rules[v, 1], views.rules[v, 2], views.rules[v, 3], views.rules[v, 4]
    if rule == IN_RANGE:
        for r in range(len(keys)):
            keys[r] += keys[r] + int64(uint64(codes[r] - low) < uint64(width))
    elif rule == SAME:
        for r in range(len(keys)):
            keys[r] = keys[r] * radix + min(int64(codes[r]), radix - 1)
    else:
        for r in range(len(keys)):
            keys[r] = keys[r] * radix + views.digits[uint64(rule + min(int64(codes[r]), width - 1))]


@kernel
def write_keys(views: PackedViews, codes: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, len(out), BLOCK):
        keys = out[start : start + BLOCK]
        for r in range(len(keys)):
            keys[r] = 0
        for v in range(len(views.rules)):
            append_digits(views, v, codes[views.rules[v, 0], start:], keys)
