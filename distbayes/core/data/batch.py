"""The unit of work: enough rows to hide Python's overhead, few enough to stay in cache."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self, TypeAlias

import numpy as np
import pyarrow as pa

from .frames import Table
from .records import Records
from .values import canonical, floats, is_missing, naming, value_type

ArrowColumn: TypeAlias = pa.Array | pa.ChunkedArray
Features = list[pa.Array] | np.ndarray | Records  # canonical columns, a numeric matrix left as it came, or records

_CACHED_CELLS = 1 << 15
_LONG_BYTES, _FEWEST_LONG_ROWS = 32 << 20, 1 << 16  # in a batch of text or lists


@dataclass(frozen=True)
class Totals:
    rows: int = 0
    weight: float = 0.0
    unlabelled: int = 0  # rows left out for want of a label
    absolute: bool = False  # whether small weights too are frequencies, as they are in files of format 1

    def __add__(self, other: Self) -> Self:
        return type(self)(
            rows=self.rows + other.rows,
            weight=self.weight + other.weight,
            unlabelled=self.unlabelled + other.unlabelled,
            absolute=self.absolute or other.absolute,
        )

    @property
    def unit(self) -> float:
        """The weight that counts as one observation. Weights whose mean is below 1 are relative to that mean."""
        return 1.0 if self.absolute or self.weight >= self.rows else self.weight / self.rows


@dataclass(frozen=True)
class Batch:
    """Rows that each have a label and a positive weight."""

    features: Features
    labels: pa.Array
    label_type: pa.DataType
    weights: np.ndarray | None
    totals: Totals

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def of(cls, features: Features, labels: pa.Array, label_type: pa.DataType, weights: np.ndarray | None) -> Self:
        totals = Totals(len(labels), len(labels) if weights is None else float(weights.sum()))
        return cls(features, labels, label_type, weights, totals)

    def where(self, chosen: np.ndarray) -> Self:
        """The rows that a mask chooses."""
        return self.take(np.flatnonzero(chosen))

    def take(self, rows: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return self.of(rows_at(self.features, rows), self.labels.take(rows), self.label_type, weights)

    def without_weights(self) -> Self:
        return replace(self, weights=None, totals=replace(self.totals, weight=float(self.totals.rows)))


def column_of(features: Features, j: int, rows: np.ndarray | None = None) -> pa.Array:
    if isinstance(features, np.ndarray):
        return canonical(pa.array(features[:, j] if rows is None else features[rows, j]))
    return features[j] if rows is None else features[j].take(rows)


def length_of(features: Features) -> int:
    if isinstance(features, Records):
        return len(features.rows)
    return len(features if isinstance(features, np.ndarray) else features[0])


def width_of(features: Features) -> int:
    return features.shape[1] if isinstance(features, np.ndarray) else len(features)


def rows_of(features: Features, rows: slice) -> Features:
    if isinstance(features, Records):
        return features.take(rows)
    return features[rows] if isinstance(features, np.ndarray) else [column[rows] for column in features]


def rows_at(features: Features, rows: np.ndarray) -> Features:
    """Arrow takes scattered rows by position several times as fast as by a mask."""
    positions = pa.array(rows)
    return features[rows] if isinstance(features, np.ndarray) else [column.take(positions) for column in features]


def by_columns(features: Features) -> Features:
    """The same features, laid out for reading one column after another."""
    if not isinstance(features, np.ndarray) or features.flags.f_contiguous:
        return features
    columns, step = np.empty(features.shape, features.dtype, order="F"), max(64, _CACHED_CELLS // features.shape[1])
    for start in range(0, len(features), step):  # NumPy alone would sweep all the rows once for each column
        columns[start : start + step] = features[start : start + step]
    return columns


def batch_rows(n_columns: int) -> int:
    return min(1 << 19, max(1 << 8, (1 << 23) // max(n_columns, 1)))


def coalesced(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small tables of one schema, gathered into about a batch each, or less where the rows are long."""
    waiting, n_rows, n_bytes = [], 0, 0
    for table in tables:
        waiting.append(table)
        n_rows, n_bytes = n_rows + len(table), n_bytes + table.get_total_buffer_size()
        if n_rows > batch_rows(table.num_columns) // 2 or n_bytes > 16 << 20:
            yield pa.concat_tables(waiting)
            waiting, n_rows, n_bytes = [], 0, 0
    if n_rows:
        yield pa.concat_tables(waiting)


def split(rows: range, n_parts: int) -> list[range]:
    """Consecutive ranges of nearly equal length."""
    bounds = [rows.start + len(rows) * part // n_parts for part in range(n_parts + 1)] if rows else []
    return [range(start, stop) for start, stop in pairwise(bounds)]


def feature_batches(table: Table, rows: range | None = None) -> Iterator[tuple[slice, Features]]:
    """The features of a table, or of some of its rows, batch by batch."""
    rows = range(table.shape[0]) if rows is None else rows
    for part in split(rows, _n_batches(table, rows)):
        span = slice(part.start, part.stop)
        if isinstance(table, pa.Table):
            piece = table if len(part) == len(table) else table[span]
            yield span, [_named(name, column) for name, column in zip(piece.column_names, piece.columns, strict=True)]
        else:
            matrix = np.asarray(table[span]) if isinstance(table, np.ndarray) else table[span].toarray()
            compiled = matrix.dtype in (np.int64, np.float64, np.float32, np.uint64)
            yield span, matrix if compiled else matrix.astype(np.float64 if matrix.dtype.kind == "f" else np.int64)


def _n_batches(table: Table, rows: range) -> int:
    """Enough to bound a batch's cells and, down to `_FEWEST_LONG_ROWS`, its bytes of text and lists."""
    n_batches = -(-len(rows) // batch_rows(table.shape[1]))
    if isinstance(table, pa.Table) and (most := len(rows) // _FEWEST_LONG_ROWS) > n_batches:
        n_bytes = sum(map(_n_bytes, table[rows.start : rows.stop].columns))
        long_bytes = n_bytes - 8 * len(rows) * table.num_columns  # eight a cell are already allowed for
        return max(n_batches, min(most, long_bytes // _LONG_BYTES))
    return n_batches


def _n_bytes(column: pa.ChunkedArray) -> int:
    try:
        return column.nbytes
    except pa.ArrowTypeError:  # of string views, before PyArrow 24
        return sum(chunk.get_total_buffer_size() for chunk in column.chunks)


def _named(name: str, column: ArrowColumn) -> pa.Array:
    with naming(name):
        return canonical(column)


def batches(
    table: Table, labels: ArrowColumn, weights: ArrowColumn | None, rows: range | None = None
) -> Iterator[Batch]:
    """Labelled batches, without the rows that have no label or no weight."""
    for span, features in feature_batches(table, rows):
        classes = _named("label", labels[span])
        amounts = None if weights is None else _weights(weights[span])
        missing = is_missing(classes)
        kept = np.ones(len(classes), bool) if missing is None else ~missing
        if amounts is not None:
            kept &= amounts > 0
        batch = Batch.of(features, classes, value_type(labels.type), amounts)
        if not kept.all():
            batch, unlabelled = batch.where(kept), 0 if missing is None else int(np.count_nonzero(missing))
            batch = replace(batch, totals=replace(batch.totals, unlabelled=unlabelled))
        yield batch


def _weights(column: ArrowColumn) -> np.ndarray:
    weights = _named("sample_weight", column)
    if isinstance(weights, pa.DictionaryArray) or pa.types.is_temporal(column.type):
        raise ValueError(f"sample_weight must hold numbers, not {value_type(column.type)}.")
    return check_weights(np.array(floats(weights)))


def check_weights(weights: np.ndarray) -> np.ndarray:
    if not (valid := (weights >= 0) & (weights < np.inf)).all():
        raise ValueError(f"A sample_weight must be finite and not negative, but one is {weights[~valid][0]}.")
    return weights
