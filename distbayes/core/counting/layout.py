"""Where each table's rows lie, and how much memory they take.

A table has a scope (some features, in rising order) and one row of per-class counts for each
combination of their values. All the tables of a model share one space of keys, in which each
combination has its own. A dense table stores every row; a sparse one only those that occurred.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, combinations
from math import comb
from typing import Any, Self

import numpy as np

from ..settings.values import format_size

MAX_TABLES = 5_000_000
_MAX_KEYS = 2.0**62
_MAX_DENSE_CELLS = 2.0**31  # in all; the kernels address them in 32 bits
_SPARSE_OVERHEAD = 16  # bytes a row, for its key and its hash slots
_SMALL = 32e6  # bytes that are always worth spending on dense tables, which are much quicker


def check_table_count(n_features: int, arity: int) -> None:
    if (n_tables := comb(n_features, arity)) > MAX_TABLES:
        raise ValueError(
            f"{n_features:,} features make {n_tables:,} tables of {arity}, above the limit of {MAX_TABLES:,}. "
            "Use fewer features or a simpler model."
        )


@lru_cache(maxsize=4)
def all_scopes(n_features: int, arity: int) -> np.ndarray:
    """Every set of `arity` features, or the one set of all of them if there are fewer."""
    check_table_count(n_features, arity := min(arity, n_features))
    scopes = np.fromiter(chain.from_iterable(combinations(range(n_features), arity)), np.int64)
    return scopes.reshape(comb(n_features, arity), arity)


def pad_scopes(scopes: Iterable[Iterable[int]]) -> np.ndarray:
    """Scopes of any sizes as one array, padded with -1."""
    rows = [sorted(scope) for scope in scopes]
    width = max(1, *map(len, rows))
    return np.array([row + [-1] * (width - len(row)) for row in rows], np.int64)


class Outgrown(ValueError):
    """The rows no longer fit the tables that were counting them."""


@dataclass(frozen=True, eq=False)
class Shape:
    """What decides the size of a set of tables."""

    scopes: np.ndarray
    sizes: np.ndarray  # per feature
    n_classes: int

    @cached_property
    def axes(self) -> np.ndarray:
        return np.append(self.sizes, 1)[self.scopes]

    @cached_property
    def combinations(self) -> np.ndarray:
        return self.axes.prod(axis=1, dtype=np.float64)

    def table_bytes(self, n_rows: int) -> tuple[np.ndarray, float]:
        """The size of each table if dense, and the most that any can take if sparse."""
        return self.combinations * self.n_classes * 8, n_rows * (self.n_classes * 8.0 + _SPARSE_OVERHEAD)

    def fits(self, n_rows: int, budget: int) -> bool:
        return self.combinations.sum() < _MAX_KEYS and np.minimum(*self.table_bytes(n_rows)).sum() <= budget

    def refusal(self, n_rows: int, budget: int, names: list[str]) -> Outgrown:
        n_bytes = np.minimum(*self.table_bytes(n_rows))
        blame = np.bincount(self.scopes.ravel() + 1, np.repeat(n_bytes, self.scopes.shape[1]), len(names) + 1)[1:]
        worst = np.lexsort((-self.sizes, -blame))[:3]
        problem = (
            f"need at least {format_size(n_bytes.sum())}, above max_table_size of {format_size(budget)}. Raise that, or"
            if n_bytes.sum() > budget
            else "span more than 2**62 combinations of values. Please"
        )
        return Outgrown(
            f"The {len(self.scopes):,} count tables for {self.n_classes:,} classes {problem} lower n_bins or "
            "max_categories, choose a simpler model or a lower k, or leave out the largest columns: "
            + ", ".join(f"{names[j]!r} ({self.sizes[j]:,} values)" for j in worst)
            + "."
        )

    def dense_tables(self, n_rows: int, budget: float) -> np.ndarray:
        """Those that are smaller dense, and those that are not much larger while memory allows."""
        dense, sparse = self.table_bytes(n_rows)
        chosen = dense <= max(4 * sparse, _SMALL / max(len(dense), 1))
        if np.where(chosen, dense, sparse).sum() > budget:
            chosen = dense <= sparse
        return chosen & (np.cumsum(dense * chosen) < 8 * _MAX_DENSE_CELLS)


@dataclass(frozen=True, eq=False)
class Layout:
    shape: Shape
    dense: np.ndarray  # per table
    strides: np.ndarray  # per table and axis; 0 for padding
    starts: np.ndarray  # per table, its first key. Dense tables come first, so their keys are rows.
    lengths: np.ndarray  # per table, its number of keys
    dense_rows: int

    @classmethod
    def of(cls, shape: Shape, dense: np.ndarray) -> Self:
        strides = np.ones_like(shape.axes)
        strides[:, :-1] = np.cumprod(shape.axes[:, :0:-1], axis=1)[:, ::-1]
        lengths = shape.axes.prod(axis=1)
        dense_ends, sparse_ends = np.cumsum(lengths * dense), np.cumsum(lengths * ~dense)
        dense_rows = int(lengths[dense].sum())
        starts = np.where(dense, dense_ends, dense_rows + sparse_ends) - lengths
        return cls(shape, dense, strides * (shape.scopes >= 0), starts, lengths, dense_rows)

    def __reduce__(self) -> tuple[Any, ...]:
        """With many small tables, what can be worked out again would outweigh the counts."""
        return self.of, (replace(self.shape), self.dense)
