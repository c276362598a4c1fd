"""A set of count tables: adding rows to them, and moving their counts to other tables."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np

from ..data.key_index import KeyedCounts
from ..kernels.counting import add_rows, tally
from ..kernels.keys import keys_of_codes, project_keys
from .dense import DenseCounter
from .layout import Layout, Shape

_CHUNK = 1 << 20  # keys handled at a time


class Tables:
    def __init__(self, layout: Layout, store: KeyedCounts) -> None:
        self.layout, self.store = layout, store

    @classmethod
    def zeros(cls, layout: Layout, dtype: Any) -> Self:
        n_spare = 0 if layout.dense.all() else layout.dense_rows
        return cls(layout, KeyedCounts(layout.shape.n_classes, dtype, layout.dense_rows, n_spare))

    @property
    def scopes(self) -> np.ndarray:
        return self.layout.shape.scopes

    @property
    def counts(self) -> np.ndarray:
        """The rows of all the tables: float64 under weights, and otherwise int64 or, where that is enough, int32."""
        return self.store.counts

    @property
    def wide_type(self) -> np.dtype:
        """The counts' type in 64 bits, which their margins and the model file have."""
        return np.result_type(self.counts, np.int64)

    @property
    def budgeted_bytes(self) -> int:
        """With counts of 64 bits, as `max_table_size` reckons them."""
        return 8 * self.counts.size + self.store.index.keys.nbytes

    def copy(self, dtype: Any) -> Self:
        copied = self.zeros(self.layout, dtype)
        copied.store.rows_of(self.store.index.keys)
        copied.counts[:] = self.counts
        return copied

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.layout, self.store)

    def count(self, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray | None) -> None:
        """Add encoded rows, none of which may hold an unseen code."""
        layout, shape = self.layout, self.layout.shape
        self._dense_counter.count(codes, labels, weights, self.counts)
        sparse = np.flatnonzero(~layout.dense)
        for part in _chunks(np.full(len(sparse), len(labels))):
            chosen = sparse[part]
            keys = np.empty((len(chosen), len(labels)), np.int64)
            keys_of_codes(codes, shape.scopes[chosen], layout.strides[chosen], layout.starts[chosen], keys)
            for rows in self.store.rows_of(keys.ravel()).reshape(keys.shape):
                tally(rows, labels, weights, self.counts[layout.dense_rows :])

    @cached_property
    def _dense_counter(self) -> DenseCounter:
        return DenseCounter(self.layout)

    def add(self, other: Self, new_codes: list[np.ndarray] | None = None, classes: np.ndarray | None = None) -> None:
        """Add the counts of tables with the same scopes, whose codes and classes may need mapping."""
        if new_codes is not None or not np.array_equal(self.layout.dense, other.layout.dense):
            self._gather(other, np.arange(len(self.scopes)), new_codes, classes)
            return
        n_dense = self.layout.dense_rows
        rows = self.store.rows_of(other.store.index.keys)
        self.counts[:n_dense] += other.counts[:n_dense]
        self.counts[n_dense:][rows] += other.counts[n_dense:]

    def margins(self, scopes: np.ndarray, sources: np.ndarray | None = None) -> Self:
        """Tables over parts of these tables' scopes, with the other features summed out.

        `scopes` has a row of features for each new table, as from `pad_scopes`. `sources` names the table that each
        comes from, and may be left out for scopes of one or two features.
        """
        sources = self._holding(scopes) if sources is None else sources
        shape = Shape(scopes, self.layout.shape.sizes, self.layout.shape.n_classes)
        spans = self.spans()
        n_rows = int((spans[:, 1] - spans[:, 0])[sources].max(initial=0))
        margins = self.zeros(Layout.of(shape, shape.dense_tables(n_rows, np.inf)), self.wide_type)
        margins._gather(self, sources, None, None)
        margins.store.sort()
        return margins

    def _holding(self, scopes: np.ndarray) -> np.ndarray:
        """For each scope of one or two features, the smallest table that holds it."""
        sources, widths = np.empty(len(scopes), np.int64), (scopes >= 0).sum(axis=1)
        order = np.argsort(self.layout.lengths, kind="stable")
        for width in set(widths.tolist()):
            place = (len(self.layout.shape.sizes) + 1) ** np.arange(width)
            subsets = list(combinations(range(self.scopes.shape[1]), width))
            held, first = np.unique((self.scopes[order][:, subsets] + 1) @ place, return_index=True)
            wanted = (scopes[widths == width, :width] + 1) @ place
            sources[widths == width] = order[first[np.searchsorted(held, wanted)] // len(subsets)]
        return sources

    def spans(self) -> np.ndarray:
        """The first and end row of each table, after putting the sparse rows in order."""
        self.store.sort()
        layout, keys = self.layout, self.store.index.keys
        bounds = np.stack((layout.starts, layout.starts + layout.lengths), axis=1)
        return np.where(layout.dense[:, None], bounds, layout.dense_rows + np.searchsorted(keys, bounds))

    def rows_of(self, codes: np.ndarray) -> np.ndarray:
        """Each table's row for encoded rows that were counted."""
        layout, rows = self.layout, np.empty((len(self.scopes), codes.shape[1]), np.int64)
        keys_of_codes(codes, self.scopes, layout.strides, layout.starts, rows)
        if len(keys := rows[~layout.dense]):
            rows[~layout.dense] = self.store.rows_of(keys.ravel()).reshape(keys.shape) + np.int64(layout.dense_rows)
        return rows

    def unpacked(self) -> Iterator[np.ndarray]:
        """Each table as a plain array, with one axis per feature and a last one for the class."""
        layout = self.layout
        for t, (first, end) in enumerate(self.spans().tolist()):
            rows = self.counts[first:end]
            if not layout.dense[t]:
                keys = self.store.index.keys[first - layout.dense_rows : end - layout.dense_rows]
                rows = np.zeros((layout.lengths[t], rows.shape[1]), rows.dtype)
                rows[keys - layout.starts[t]] = self.counts[first:end]
            yield rows.reshape(*layout.shape.axes[t][self.scopes[t] >= 0], -1)

    def per_row(self, values: np.ndarray) -> np.ndarray:
        """Repeat one value per table for each of its rows."""
        spans, order = self.spans(), np.argsort(self.layout.starts, kind="stable")
        return np.repeat(values[order], (spans[:, 1] - spans[:, 0])[order])

    def _gather(
        self, other: Self, sources: np.ndarray, new_codes: list[np.ndarray] | None, classes: np.ndarray | None
    ) -> None:
        """Add table `sources[t]` of `other` to table `t`, summing over the features that `t` lacks."""
        classes = np.arange(other.layout.shape.n_classes) if classes is None else classes
        for rows, targets in self.matching_rows(other, sources, new_codes):
            add_rows(other.counts, rows, classes, targets, self.counts)

    def matching_rows(
        self, other: Self, sources: np.ndarray, new_codes: list[np.ndarray] | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The occupied rows of each table `sources[t]` of `other`, and the rows of table `t` that they fall in."""
        old, new = other.layout, self.layout
        new_codes = new_codes or [np.arange(size) for size in old.shape.sizes]
        flat_codes, code_starts = np.concatenate(new_codes), np.cumsum(old.shape.sizes) - old.shape.sizes
        spans = np.column_stack((old.starts, other.spans()))
        for is_dense in (True, False):
            targets = np.flatnonzero(new.dense == is_dense)
            lengths = (spans[:, 2] - spans[:, 1])[sources[targets]]
            for part in _chunks(lengths):
                into, source = targets[part], sources[targets[part]]
                scopes = other.scopes[source]
                strides = ((scopes[:, :, None] == self.scopes[into, None]) * new.strides[into, None]).sum(axis=2)
                rows, keys = np.empty((2, lengths[part].sum()), np.int64)
                n = project_keys(
                    other.counts,
                    other.store.index.keys,
                    spans[source],
                    scopes,
                    old.strides[source],
                    new.starts[into],
                    strides,
                    flat_codes,
                    code_starts,
                    rows,
                    keys,
                )
                found = keys[:n] if is_dense else self.store.rows_of(keys[:n]).astype(np.int64) + new.dense_rows
                yield rows[:n], found


def _chunks(lengths: np.ndarray) -> Iterator[slice]:
    """Runs of items whose lengths add up to about `_CHUNK`."""
    ends, start = np.cumsum(lengths), 0
    while start < len(ends):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] - lengths[start] + _CHUNK)))
        yield slice(start, stop)
        start = stop
