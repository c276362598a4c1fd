"""Views, which map a column's codes to fewer digits, and the keys that the digits of several views spell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..kernels.views import IN_RANGE, SAME, PackedViews, write_keys


@dataclass(frozen=True, eq=False)
class View:
    """One way to look at a column: its codes as they are, in coarser groups, or on either side of a threshold."""

    column: int  # a feature or, counting on from the last of those, a derived column
    digits: np.ndarray  # the digit of each code, as uint32. A feature's unseen code has none.
    radix: int  # every digit is below this

    @classmethod
    def whole(cls, column: int, size: int) -> Self:
        return cls(column, np.arange(size, dtype=np.uint32), size)

    @classmethod
    def of_range(cls, column: int, size: int, low: int, width: int) -> Self:
        """1 for the `width` codes from `low` on, and 0 for the others."""
        digits = np.zeros(size, np.uint32)
        digits[low : low + width] = 1
        return cls(column, digits, radix=2)

    @cached_property
    def shortcut(self) -> tuple[int, int, int] | None:
        """How a kernel gets the digits without looking them up, if it can: a rule, and any range of codes."""
        if self.radix == 2 and len(ones := np.flatnonzero(self.digits)) and ones[-1] - ones[0] < len(ones):
            return IN_RANGE, int(ones[0]), len(ones)
        return (SAME, 0, 0) if (self.digits == np.arange(len(self.digits))).all() else None

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, View)
            and (self.column, self.radix) == (other.column, other.radix)
            and np.array_equal(self.digits, other.digits)
        )


def n_keys(views: Sequence[View]) -> int:
    """The number of cells into which the views together divide the rows."""
    return math.prod(view.radix for view in views)


def pack_views(views: Sequence[View]) -> PackedViews:
    rules, digits, n_digits = [], [np.empty(0, np.uint32)], 0
    for view in views:
        rules.append((view.column, view.radix, *(view.shortcut or (n_digits, 0, len(view.digits)))))
        if not view.shortcut:
            digits.append(view.digits)
            n_digits += len(view.digits)
    return PackedViews(rules=np.array(rules, np.int64).reshape(-1, 5), digits=np.concatenate(digits))


def keys_of(views: Sequence[View], codes: np.ndarray) -> np.ndarray:
    """Each row's digits as one number, with the first view's as the most significant."""
    keys = np.empty(codes.shape[1], np.int64)
    write_keys(pack_views(views), codes, keys)
    return keys
