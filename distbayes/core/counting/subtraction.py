"""Taking counts away, and dropping the categories and classes that are left with none."""

from dataclasses import replace

import numpy as np

from ..data.key_index import KeyedCounts
from ..data.values import all_whole, simplest
from ..encoding.encoders import Categories, Encoder
from ..text.counting import NEVER_COUNTED
from .counts import Counting, Counts
from .layout import Layout
from .tables import Tables


def subtract(counts: Counts, removed: Counts, budget: int, keep_classes: bool) -> Counts:
    """`removed` was counted from the same encoding, classes and scopes."""
    _require_known(counts, removed)
    layout, dtype = counts.tables.layout, np.result_type(counts.tables.counts, removed.tables.counts)
    tables = Tables.zeros(layout, dtype)
    tables.add(removed.tables)
    taken = tables.counts.copy()
    tables.counts[:] *= -1
    tables.add(counts.tables)
    touched = tables.counts[: len(taken)]
    if dtype.kind == "f" and (counts.totals.weight > 2**53 or not all_whole(taken) or not all_whole(touched)):
        rounding = np.clip(1e-15 * counts.totals.rows, 1e-12, 1e-9)  # which grows with the number of terms
        touched[(abs(touched) <= rounding * (taken + 1e-2 * counts.totals.weight)) & (taken > 0)] = 0
    if touched.min() < 0:
        raise ValueError(NEVER_COUNTED)
    left = replace(counts, tables=tables)
    if not (weight := float(left.class_counts().sum())):
        raise ValueError("Cannot forget every row: no model would be left.")
    # A weighted row may be forgotten in parts, but each occupied combination still stands for one.
    occupied = np.concatenate(([0], np.cumsum(tables.counts.any(axis=1))))[tables.spans()]
    n_rows = max(counts.totals.rows - removed.totals.rows, int(np.diff(occupied).max()))
    return _without_empty(
        replace(left, totals=replace(counts.totals, rows=n_rows, weight=weight)), budget, keep_classes
    )


def _require_known(counts: Counts, removed: Counts) -> None:
    names = [*counts.encoding.schema.names, counts.classes.name]
    before, after = ([*part.encoding.encoders, part.classes.categories] for part in (counts, removed))
    for name, known, grown in zip(names, before, after, strict=True):
        if known != grown:
            new = np.setdiff1d(grown.edges, known.edges)[:1].tolist() or [None]
            raise ValueError(
                f"Cannot forget more than was counted: column {name!r} holds {new[0]!r}, which the model never saw."
            )


def _without_empty(counts: Counts, budget: int, keep_classes: bool) -> Counts:
    kept = [*map(_kept_codes, counts.encoding.encoders, counts.singles().unpacked())]
    encoding = replace(counts.encoding, encoders=tuple(map(_narrowed, counts.encoding.encoders, kept)))
    present = (counts.class_counts() > 0) | keep_classes
    classes = replace(counts.classes, categories=Categories(counts.classes.categories.values[present]))
    old = counts.tables
    narrow = Tables(
        Layout.of(replace(old.layout.shape, n_classes=len(classes)), old.layout.dense),
        KeyedCounts.of(old.store.index.keys, np.ascontiguousarray(old.counts[:, present])),
    )
    layout = Counting(encoding, classes, old.scopes, budget).layout(encoding, classes, counts.totals)
    tables = Tables.zeros(layout, old.counts.dtype)
    tables.add(narrow, [np.where(own, np.cumsum(own) - 1, -1) for own in kept])
    return Counts(encoding, classes, tables, counts.totals)


def _kept_codes(encoder: Encoder, table: np.ndarray) -> np.ndarray:
    """Bins and pooled columns keep their treatment. Only the missing category can go from those."""
    kept = table.sum(axis=1) > 0
    if not isinstance(encoder, Categories) or encoder.pooled:
        kept[: encoder.size - encoder.missing] = True
    return kept


def _narrowed(encoder: Encoder, kept: np.ndarray) -> Encoder:
    encoder = replace(encoder, missing=bool(encoder.missing and kept[-1]))
    if isinstance(encoder, Categories):
        return replace(encoder, values=simplest(encoder.values[kept[: len(encoder.values)]]))
    return encoder
