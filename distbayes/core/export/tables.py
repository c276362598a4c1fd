"""Tables of values, laid out again to make a small file, and looked up all at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..settings.values import format_size
from .graph import Tensor

MAX_BYTES = 2**31 - 2**24  # an ONNX file is one Protocol Buffers message, which must be under 2 GiB
_KEY_BYTES = 24  # that a row of a hashed table is charged: half for the file, and half for being slower
_ALWAYS_DENSE = 1024  # bytes
_SCORE_TOLERANCE = 1e-5  # which moves a probability by half as much at most


@dataclass(frozen=True, eq=False)
class Table:
    """One value per class for each key below `length`."""

    length: int
    keys: np.ndarray  # those whose values are not `absent`
    values: np.ndarray  # per key and class
    absent: float
    void: float  # the value in rows to which the table does not apply


def looked_up(tables: Sequence[Table], keys: Tensor, is_void: Tensor, dtype: type[np.floating]) -> Tensor:
    """The values at `keys[table, row]`, as float64 with the axes table, row and class. The file holds `dtype`."""
    width = tables[0].values.shape[1]
    keys.graph.row_values += len(tables) * width
    packed = _Packed(tables, row_bytes=width * np.dtype(dtype).itemsize)
    rows = keys + packed.starts[:, None]
    if not packed.is_dense.all():
        # The key -1 is there because a hash table may not be empty.
        hashed_rows = packed.dense_rows + np.arange(len(packed.hashed_keys))
        found = keys.graph.translate(rows, np.append(packed.hashed_keys, -1), np.append(hashed_rows, -1), default=-1)
        rows = (rows < packed.dense_rows).choose(rows, (found < 0).choose(packed.absent_rows[:, None], found))
    return is_void.choose(packed.void_rows[:, None], rows).pick_from(packed.values(dtype)).astype(np.float64)


def rounding_errors(tables: Sequence[Table]) -> np.ndarray:
    """Per table, the most by which a value would change as a float32."""
    with np.errstate(over="ignore"):
        each = (np.append(table.values, (table.absent, table.void)) for table in tables)
        return np.array([abs(values - values.astype(np.float32)).max() for values in each])


def precision_for(tables: Sequence[Table], n_summed: int) -> type[np.floating]:
    """float32 halves the values, and is used where the rounding of `n_summed` tables cannot add up to much."""
    return np.float32 if np.sort(rounding_errors(tables))[-n_summed:].sum() <= _SCORE_TOLERANCE else np.float64


def too_large(n_bytes: float) -> ValueError:
    return ValueError(
        f"The model's tables would take at least {format_size(n_bytes)} in ONNX, whose limit on one file is 2 GiB. "
        "Fit it with a lower max_table_size or k."
    )


class _Packed:
    """Tables that share one range of keys and one array of values.

    The array holds the dense tables, whose keys are their rows, then the hashed rows, then the constant rows.
    """

    def __init__(self, tables: Sequence[Table], row_bytes: int) -> None:
        lengths = np.array([table.length for table in tables])
        dense_bytes = lengths * float(row_bytes)
        hashed_bytes = np.array([len(table.keys) for table in tables]) * (row_bytes + _KEY_BYTES)
        self._tables, self.is_dense = tables, dense_bytes <= np.maximum(hashed_bytes, _ALWAYS_DENSE)
        if lengths.sum(dtype=np.float64) >= 2.0**63:
            raise ValueError("The model's tables span too many combinations of values to export. Lower k.")
        order = np.argsort(~self.is_dense, kind="stable")
        self.starts = np.empty_like(lengths)
        self.starts[order] = np.cumsum(lengths[order]) - lengths[order]
        self.dense_rows = int(lengths[self.is_dense].sum())
        hashed = [tables[t].keys + self.starts[t] for t in np.flatnonzero(~self.is_dense).tolist()]
        self.hashed_keys = np.concatenate([np.empty(0, np.int64), *hashed])
        n_rows = self.dense_rows + len(self.hashed_keys)
        if n_rows * row_bytes > MAX_BYTES:
            raise too_large(n_rows * row_bytes)
        constants = [table.absent for table in tables] + [table.void for table in tables]
        self._constants, positions = np.unique(constants, return_inverse=True)
        self.absent_rows, self.void_rows = n_rows + positions.reshape(2, -1)

    def values(self, dtype: type[np.floating]) -> np.ndarray:
        n_rows, width = self.dense_rows + len(self.hashed_keys), self._tables[0].values.shape[1]
        values, next_hashed = np.empty((n_rows + len(self._constants), width), dtype), self.dense_rows
        for table, start, is_dense in zip(self._tables, self.starts, self.is_dense, strict=True):
            if is_dense:
                values[start : start + table.length] = table.absent
                values[start + table.keys] = table.values
            else:
                values[next_hashed : next_hashed + len(table.keys)] = table.values
                next_hashed += len(table.keys)
        values[n_rows:] = self._constants[:, None]
        return values
