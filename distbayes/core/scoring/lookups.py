"""Packing score tables, and making scratch buffers, for the scoring kernels."""

import numpy as np

from ..kernels.jit import aligned
from ..kernels.lookup import WIDEST, Lookup, lanes_for
from .description import ScoreTables

_SUM_BYTES, _ALL_SUMS_BYTES = 1 << 14, 1 << 24


def packed(scores: ScoreTables) -> Lookup:
    """One flat array holds the tables' rows, then each table's absent value, then the unseen value."""
    tables, layout = scores.tables, scores.tables.layout
    (n_rows, n_classes), n_tables = tables.counts.shape, len(tables.scopes)
    flat = np.zeros((n_rows + n_tables + 1) * n_classes + WIDEST)
    rows = flat[:-WIDEST].reshape(-1, n_classes)
    rows[:n_rows], rows[n_rows:-1], rows[-1] = scores.values, np.reshape(scores.absent, (-1, 1)), scores.unseen or 0.0
    absent_rows = np.arange(n_rows, n_rows + n_tables)
    scopes, strides = tables.scopes, layout.strides
    if scores.guards is not None:  # as one more axis, with a stride of zero
        scopes, strides = np.column_stack((scopes, scores.guards)), np.pad(strides, ((0, 0), (0, 1)))
    return Lookup(
        scopes=np.array(scopes),
        strides=np.array(strides),
        starts=np.array(layout.starts),
        sizes=np.array(layout.shape.sizes),
        dense_rows=layout.dense_rows,
        slots=tables.store.index.slots,
        keys=tables.store.index.keys,
        absent_rows=absent_rows,
        unseen_rows=absent_rows if scores.unseen is None else np.full(n_tables, len(rows) - 1),
        values=flat,
        n_classes=n_classes,
    )


def block_rows(n_sums: int, out: np.ndarray) -> int:
    """How many rows a kernel takes at a time: as many as keep one running sum in the first-level cache."""
    return min(len(out), max(8, min(_SUM_BYTES, _ALL_SUMS_BYTES // n_sums) // (8 * lanes_for(out.shape[1]))))


def scratch(n_sums: int, out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Buffers for the table rows and for the running sums of a block of rows."""
    block = block_rows(n_sums, out)
    return np.empty(block, np.uint32), aligned((n_sums, block * lanes_for(out.shape[1])), np.float64)
