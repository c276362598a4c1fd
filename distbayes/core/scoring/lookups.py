"""Preparing the arguments of the scoring kernels."""

from collections.abc import Sequence

import numpy as np

from ..counting.tables import Tables
from ..kernels.jit import aligned
from ..kernels.lookup import WIDEST, Lookup, lanes_for
from ..kernels.scoring import score_product

_SUM_BYTES, _ALL_SUMS_BYTES = 1 << 14, 1 << 24


def lookup(
    tables: Tables,
    values: np.ndarray,
    absent: np.ndarray | float,
    unseen: float | None,
    guards: list[int] | None = None,
    rows: np.ndarray | slice = slice(None),
) -> Lookup:
    """`values` for `rows` of `tables` (0 for the others), and `absent` (per table) for combinations with no row.

    A combination with an unseen value gives `unseen`, or counts as absent if that is None.
    `guards` names one more feature per table, whose being unseen has the same effect.
    """
    layout, (n_rows, n_classes), n_tables = tables.layout, tables.counts.shape, len(tables.scopes)
    flat = np.zeros((n_rows + n_tables + 1) * n_classes + WIDEST)
    table = flat[:-WIDEST].reshape(-1, n_classes)
    table[:n_rows][rows], table[n_rows:-1], table[-1] = values, np.reshape(absent, (-1, 1)), unseen or 0.0
    absent_rows = np.arange(n_rows, n_rows + n_tables)
    scopes, strides = tables.scopes, layout.strides
    if guards is not None:
        scopes, strides = np.column_stack((scopes, guards)), np.column_stack((strides, np.zeros(n_tables, np.int64)))
    return Lookup(
        np.array(scopes),
        np.array(strides),
        np.array(layout.starts),
        np.array(layout.shape.sizes),
        layout.dense_rows,
        tables.store.index.slots,
        tables.store.index.keys,
        absent_rows,
        absent_rows if unseen is None else np.full(n_tables, len(table) - 1),
        flat,
        n_classes,
    )


def block_rows(n_sums: int, out: np.ndarray) -> int:
    """One sum stays in the first-level cache. Blocks are long, to repay the fetching of each table."""
    return min(len(out), max(8, min(_SUM_BYTES, _ALL_SUMS_BYTES // n_sums) // (8 * lanes_for(out.shape[1]))))


def workspace(n_sums: int, out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Room for the table rows and the running sums of a block of rows."""
    block = block_rows(n_sums, out)
    return np.empty(block, np.uint32), aligned((n_sums, block * lanes_for(out.shape[1])), np.float64)


def add_tables(
    lookup: Lookup, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray, owners: Sequence[int] | None = None
) -> None:
    """Add every table's value for each row to `out` or, given their `owners`, to `out[owner]`."""
    space = workspace(1, out if owners is None else out[0])
    if owners is None:
        score_product(lookup, codes, unseen, *space, out)
    for t, owner in enumerate(owners or ()):
        score_product(_one_table(lookup, t), codes, unseen, *space, out[owner])


def _one_table(lookup: Lookup, t: int) -> Lookup:
    per_table = ("scopes", "strides", "starts", "absent_rows", "unseen_rows")
    return lookup._replace(**{name: getattr(lookup, name)[t : t + 1] for name in per_table})
