"""Preparing the arguments of the scoring kernels."""

from collections.abc import Sequence

import numpy as np

from ..kernels.jit import aligned
from ..kernels.lookup import WIDEST, Lookup, lanes_for
from ..kernels.scoring import score_product
from ..tables.tables import Tables

_SUM_BYTES, _ALL_SUMS_BYTES = 1 << 14, 1 << 24


def lookup(
    tables: Tables,
    values: np.ndarray,
    absent: np.ndarray | float,
    unseen: float | None,
    guards: list[int] | None = None,
) -> Lookup:
    """`values` for the rows of `tables`, and `absent` (per table) for combinations that never occurred.

    A combination with an unseen value gives `unseen`, or counts as absent if that is None.
    `guards` names one more feature per table, whose being unseen has the same effect.
    """
    layout, (n_rows, n_classes), n_tables = tables.layout, values.shape, len(tables.scopes)
    flat = np.zeros((n_rows + n_tables + 1) * n_classes + WIDEST)
    rows = flat[:-WIDEST].reshape(-1, n_classes)
    rows[:n_rows], rows[n_rows:-1], rows[-1] = values, np.reshape(absent, (-1, 1)), unseen or 0.0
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
        absent_rows if unseen is None else np.full(n_tables, len(rows) - 1),
        flat,
        n_classes,
    )


def workspace(n_sums: int, out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Room for the table rows and the running sums of a block of rows."""
    lanes = lanes_for(out.shape[1])
    # One sum stays in the first-level cache. Blocks are long, to repay the fetching of each table.
    block = min(len(out), max(8, min(_SUM_BYTES, _ALL_SUMS_BYTES // n_sums) // (8 * lanes)))
    return np.empty(block, np.uint32), aligned((n_sums, block * lanes), np.float64)


def add_tables(
    lookup: Lookup, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray, owners: Sequence[int] | None = None
) -> None:
    """Add every table's value for each row to `out` or, given their `owners`, to `out[owner]`."""
    space = workspace(1, out if owners is None else out[0])
    if owners is None:
        score_product(lookup, codes, unseen, *space, out)
    for t, owner in enumerate(owners or ()):
        score_product(_one_table(lookup, t), codes, unseen, *space, out[owner])


def table_values(lookup: Lookup, t: int, codes: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    values = np.zeros((codes.shape[1], lookup.n_classes))
    add_tables(_one_table(lookup, t), codes, unseen, values)
    return values


def _one_table(lookup: Lookup, t: int) -> Lookup:
    per_table = ("scopes", "strides", "starts", "absent_rows", "unseen_rows")
    return lookup._replace(**{name: getattr(lookup, name)[t : t + 1] for name in per_table})
