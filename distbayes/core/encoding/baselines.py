"""What a model remembers of a column that it cut or pooled, so that drift shows where its own codes would hide it."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from ..data.fingerprints import fingerprints
from ..data.key_index import KeyIndex
from ..data.values import all_whole, canonical, floats, is_missing
from .cuts import quantile_cuts
from .encoders import Intervals, encode

MAX_KNOWN = 16_384
_PERCENTILES = 100
_MARGIN = 0.01  # of the range, beyond which a number counts as unseen


@dataclass(frozen=True, eq=False)
class Baseline:
    """A column's values in training, whatever their class."""

    cuts: np.ndarray  # of a column of numbers: just below its range, at its percentiles, and just above its range
    weights: np.ndarray  # of the bins that the cuts make
    known: np.ndarray  # sorted hashes of all the values, if they are text or whole numbers that recur; else empty

    @classmethod
    def of_categories(cls, values: pa.Array | None, n_rows: int) -> Self:
        """`values` are the distinct values, if all are known."""
        recur = values is not None and len(values) <= min(MAX_KNOWN, n_rows / 2)
        column = canonical(values) if recur else pa.nulls(0)
        is_exact = column.type != pa.float64() or all_whole(floats(column))  # a fraction may arrive in either width
        return cls(np.empty(0), np.zeros(1), np.unique(_hashes(column if is_exact else pa.nulls(0))))

    @classmethod
    def of_numbers(cls, values: np.ndarray, weights: np.ndarray, n_rows: int, is_exact: bool) -> Self:
        """`values` are distinct and sorted."""
        known = cls.of_categories(pa.array(values) if is_exact else None, n_rows).known
        values = values.astype(np.float64)
        if not (is_finite := np.isfinite(values)).any():
            return cls(np.empty(0), np.zeros(1), known)
        low, high = values[is_finite][[0, -1]].tolist()
        margin = max(_MARGIN * high - _MARGIN * low, 1e-6 * abs(low), 1e-6 * abs(high), sys.float_info.min)
        ends = max(low - margin, -sys.float_info.max), min(high + margin, sys.float_info.max)
        cuts = np.union1d(ends, quantile_cuts(values[is_finite], weights[is_finite], _PERCENTILES))
        return cls(cuts, np.bincount(cuts.searchsorted(values, side="right"), weights, len(cuts) + 1), known)

    @property
    def span(self) -> tuple[float, float] | None:
        """About the least and the greatest number, unless there are none or an update has gone beyond them."""
        if not len(self.cuts) or self.weights[0] or self.weights[-1]:
            return None
        margin = (self.cuts[-1] / 2 - self.cuts[0] / 2) * _MARGIN / (0.5 + _MARGIN)
        return self.cuts[0] + margin, self.cuts[-1] - margin

    def is_new(self, column: pa.Array) -> np.ndarray:
        """Which rows of a canonical column hold a value that is not among the `known` ones."""
        is_new = KeyIndex(self._known_keys).add(_hashes(column).astype(np.int64)) >= len(self.known)
        return is_new if (missing := is_missing(column)) is None else is_new & ~missing

    @cached_property
    def _known_keys(self) -> np.ndarray:
        return self.known.astype(np.int64)

    def without_weight(self) -> Self:
        return replace(self, weights=np.zeros_like(self.weights))

    def with_rows(self, column: pa.Array, weights: np.ndarray | None) -> Self:
        known, bins = self.known, self.weights
        if len(known) and (is_new := self.is_new(column)).any():
            known = _capped(np.union1d(known, _hashes(column.filter(is_new))))
        if len(self.cuts):
            encode(Intervals(self.cuts, missing=True), column, codes := np.empty(len(column), np.uint16))
            bins = bins + np.bincount(codes, weights, len(bins) + 1)[:-1]
        return type(self)(self.cuts, bins, known)

    def plus(self, other: Self) -> Self:
        """Of the rows of both. What the two do not both remember is lost."""
        known = self.known if len(other.known) else other.known
        if len(known) and known is not other.known:
            known = _capped(np.union1d(known, other.known))
        if not np.array_equal(self.cuts, other.cuts):
            return type(self)(np.empty(0), np.zeros(1), known)
        return type(self)(self.cuts, self.weights + other.weights, known)

    def minus(self, other: Self) -> Self:
        """Without the rows of `other`. Their values stay known, since other rows may hold them too."""
        return replace(self, weights=np.maximum(self.weights - other.weights, 0))


def _hashes(column: pa.Array) -> np.ndarray:
    return fingerprints([column]).astype(np.uint32)


def _capped(known: np.ndarray) -> np.ndarray:
    return known if len(known) <= MAX_KNOWN else known[:0]
