"""The raw rows that a model keeps while its stream is short, so that it can choose its cuts and structure again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .batch import Batch, check_weights, column_of, width_of
from .text import as_dictionary
from .values import canonical, concatenate, holds_lists, holds_text, is_missing, widened_from_float32, wider_type

MAX_ROWS, MAX_BYTES = 500_000, 256_000_000


@dataclass(frozen=True, eq=False)
class KeptRows:
    parts: tuple[Batch, ...] = ()  # each much longer than the next, so that adding a row seldom copies many
    n_bytes: int = 0  # eight for each value, and the length of each text, however the rows were batched
    n_fitted: int = 0  # how many rows there were when the model was last fitted afresh

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @property
    def n_features(self) -> int:
        return width_of(self.parts[0].features)

    def plus(self, batches: Sequence[Batch]) -> Self | None:
        """With copies of more rows, or None if that would pass the limits."""
        n_bytes = self.n_bytes + sum(map(_n_bytes, batches))
        if n_bytes > MAX_BYTES or len(self) + sum(map(len, batches)) > MAX_ROWS:
            return None
        parts, new = list(self.parts), [batch for batch in batches if len(batch)]
        while parts and len(parts[-1]) <= 2 * sum(map(len, new)):
            new.insert(0, parts.pop())
        return replace(self, parts=(*parts, _concatenated(new)), n_bytes=n_bytes) if new else self

    def minus(self, other: Self) -> Self | None:
        """Without the rows of `other`, or None if any is not among these. A weighted row may be taken in parts."""
        both = _concatenated([*self.parts, *other.parts])
        groups, weights, n_own = _row_groups(both), _weights(both), len(self)
        held, taken = (np.bincount(groups[rows], weights[rows], len(both)) for rows in np.s_[:n_own, n_own:])
        if (taken > held * (1 + 1e-9)).any():
            return None
        # Equal rows give up their weight one after another.
        order = np.argsort(groups[:n_own], kind="stable")
        so_far = np.cumsum(weights[order]) - (np.cumsum(held) - held)[groups[order]]
        left = np.zeros(len(both))
        left[order] = np.where(taken[groups[order]], so_far - taken[groups[order]], np.inf).clip(0, weights[order])
        rest = replace(both, weights=None if both.weights is None else left)
        return type(self)().plus([rest.where(left > 1e-6 * weights)])

    def to_array(self) -> np.ndarray:
        """An Arrow IPC stream of the features, the labels and any weights."""
        rows = _concatenated(self.parts)
        columns = [*rows.features, rows.labels, pa.nulls(len(rows)) if rows.weights is None else rows.weights]
        table = pa.table(columns, [str(j) for j in range(len(columns))], metadata={"fitted": str(self.n_fitted)})
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
            writer.write_table(table)
        return np.frombuffer(sink.getvalue(), np.uint8)

    @classmethod
    def from_array(cls, array: np.ndarray, label_type: pa.DataType) -> Self:
        table = pa.ipc.open_stream(pa.py_buffer(array)).read_all()
        table.validate(full=True)
        *features, labels, weights = map(canonical, table.columns)
        amounts = None if weights.type == pa.null() else check_weights(weights.to_numpy())
        rows = Batch.of(features, labels, label_type, amounts)
        return cls((rows,), _n_bytes(rows), int(table.schema.metadata[b"fitted"]))


def _n_bytes(batch: Batch) -> int:
    columns = batch.features if isinstance(batch.features, list) else []
    items = [column.flatten() for column in columns if holds_lists(column)]
    lengths = (pc.binary_length(own.dictionary).take(own.indices) for own in columns + items if holds_text(own))
    n_values = len(batch) * width_of(batch.features) + sum(map(len, items))
    return 8 * n_values + sum(pc.sum(own).as_py() or 0 for own in lengths)


def _weights(batch: Batch) -> np.ndarray:
    return np.ones(len(batch)) if batch.weights is None else batch.weights


def _concatenated(batches: Sequence[Batch]) -> Batch:
    width, is_weighted = width_of(batches[0].features), any(batch.weights is not None for batch in batches)
    return Batch.of(
        features=[_joined([column_of(batch.features, j) for batch in batches]) for j in range(width)],
        labels=_joined([batch.labels for batch in batches]),
        label_type=reduce(wider_type, (batch.label_type for batch in batches)),
        weights=np.concatenate([*map(_weights, batches)]) if is_weighted else None,
    )


def _joined(chunks: list[pa.Array]) -> pa.Array:
    """One column, with NaN as null, and no text in its dictionary that none of its rows holds."""
    masked = (chunk if (missing := is_missing(chunk)) is None else _masked(chunk, missing) for chunk in chunks)
    column = concatenate(list(masked))
    if holds_lists(column):
        return pa.LargeListArray.from_arrays(column.offsets, _joined([column.values]), mask=column.is_null())
    return as_dictionary(column.dictionary_decode()) if holds_text(column) else column


def _masked(column: pa.Array, missing: np.ndarray) -> pa.Array:
    return pa.nulls(len(column)) if missing.all() else column.take(pa.array(np.arange(len(column)), mask=missing))


def _row_groups(batch: Batch) -> np.ndarray:
    """A number for each row, below the number of rows, which equal rows share."""
    groups = np.zeros(len(batch), np.int64)
    for column in (*batch.features, batch.labels):
        column = pa.array(map(repr, column.to_pylist())) if holds_lists(column) else column  # Arrow hashes no lists
        column = column.dictionary_decode() if holds_text(column) else column  # which may list a value twice
        if column.type == pa.float64():
            column = pa.array(widened_from_float32(column.to_numpy(zero_copy_only=False)), from_pandas=True)
        codes = column.dictionary_encode().indices.cast(pa.int64()).fill_null(len(batch)).to_numpy()
        groups = np.unique(groups * (len(batch) + 1) + codes, return_inverse=True)[1]
    return groups
