"""Ways to put each row in a numbered block by its values alone, and to make folds of the blocks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.batch import Batch, Totals, by_columns, column_of
from ...data.fingerprints import fingerprints
from ...data.values import ColumnError, floats, holds_text, is_missing, naming
from ...profiling.histogram import EXACT_CELLS, Histogram

Blocks = frozenset[int]


class Fold(NamedTuple):
    training: Blocks
    test: Blocks


@dataclass(frozen=True, eq=False)
class Splitter(ABC):
    n_blocks: int

    @abstractmethod
    def blocks_of(self, batch: Batch) -> np.ndarray:
        """The block of each row."""

    @property
    def all_blocks(self) -> Blocks:
        return frozenset(range(self.n_blocks))

    @property
    def folds(self) -> list[Fold]:
        return [Fold(self.all_blocks - {block}, frozenset({block})) for block in range(self.n_blocks)]


@dataclass(frozen=True, eq=False)
class Whole(Splitter):
    n_blocks: int = 1

    def blocks_of(self, batch: Batch) -> np.ndarray:
        return np.zeros(len(batch), np.int64)


def row_fingerprints(batch: Batch, columns: tuple[int, ...]) -> np.ndarray:
    """A hash of each row's values in some columns."""
    features = by_columns(batch.features)
    return fingerprints([column_of(features, j) for j in columns])


@dataclass(frozen=True, eq=False)
class ByHash(Splitter):
    """Rows that agree in some columns share a block. With many distinct keys, the blocks come out even."""

    columns: tuple[int, ...]

    def blocks_of(self, batch: Batch) -> np.ndarray:
        return (row_fingerprints(batch, self.columns) % np.uint64(self.n_blocks)).astype(np.int64)


@dataclass(frozen=True, eq=False)
class ByTable(Splitter):
    """As `ByHash`, for keys that are few enough to be given their blocks one by one."""

    columns: tuple[int, ...]
    keys: np.ndarray  # sorted
    blocks: np.ndarray

    def blocks_of(self, batch: Batch) -> np.ndarray:
        return self.blocks.take(self.keys.searchsorted(row_fingerprints(batch, self.columns)), mode="clip")


@dataclass(frozen=True, eq=False)
class ByColumn(Splitter):
    """The rows hold their own blocks."""

    column: int

    def blocks_of(self, batch: Batch) -> np.ndarray:
        return column_of(batch.features, self.column).to_numpy()


@dataclass(frozen=True, eq=False)
class ByTime(Splitter):
    """The blocks are periods. Each but the first is tested on a fit of all those before it."""

    column: int
    starts: np.ndarray  # of each period but the first

    def blocks_of(self, batch: Batch) -> np.ndarray:
        return self.starts.searchsorted(_as_numbers(column_of(batch.features, self.column)), side="right")

    @property
    def folds(self) -> list[Fold]:
        return [Fold(frozenset(range(block)), frozenset({block})) for block in range(1, self.n_blocks)]


@dataclass
class Times:
    totals: Totals = field(default_factory=Totals)
    histogram: Histogram = field(default_factory=lambda: Histogram(1, EXACT_CELLS, np.dtype(np.float64)))

    def period_starts(self, n_periods: int) -> np.ndarray:
        """Periods of about equal numbers of rows, or one for each time if there are no more times than that."""
        order = np.argsort(self.histogram.values)
        times, rows_up_to = self.histogram.values[order], np.cumsum(self.histogram.counts[order, 0])
        n_periods, firsts = min(n_periods, len(times)), [0]
        for period in range(1, n_periods):
            nearest = 1 + int(np.argmin(abs(rows_up_to - rows_up_to[-1] * period / n_periods)))
            firsts.append(min(max(nearest, firsts[-1] + 1), len(times) - (n_periods - period)))
        return times[firsts[1:]]


@dataclass(frozen=True)
class TimeCounting:
    """Counts the rows at each time, which is their only feature."""

    name: str

    def empty(self) -> Times:
        return Times()

    def fold(self, state: Times, batch: Batch) -> Times:
        state.totals += batch.totals
        if len(batch):
            with naming(self.name):
                times = _as_numbers(column_of(batch.features, 0))
            state.histogram.add(pa.array(times), np.zeros(len(batch), np.uint16), None)
        return state

    def merge(self, left: Times, right: Times) -> Times:
        merged = Times(left.totals + right.totals)
        for part in (left, right):
            merged.histogram.add_histogram(part.histogram, np.arange(1))
        return merged


def _as_numbers(times: pa.Array) -> np.ndarray:
    if is_missing(times) is not None:
        raise ColumnError("the time is missing in some rows, so they are neither past nor future. Leave them out.")
    if not holds_text(times):
        return floats(times)
    try:  # other text, such as the names of months, would sort in an order that is not time's
        days = pc.replace_substring_regex(times.dictionary_decode(), r"^(\d{4}-\d\d)$", r"\1-01")
        return floats(days.cast(pa.timestamp("us")))
    except pa.ArrowInvalid:
        raise ColumnError(
            f"a time must be a number, a date or text such as '2024-01' or '2024-01-31 09:30', but it holds text "
            f"such as {times[0].as_py()!r}. Cast it first."
        ) from None
