"""The aggregate behind every count-based model: count tables, keyed by value."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.batch import Batch, Totals
from ..encoding.classes import Classes
from ..encoding.encoders import Encoder
from ..encoding.encoding import Admit, Encoding
from ..text.counting import Bags, TokenCounting
from .layout import Layout, Shape
from .tables import Tables

_LOOK_AHEAD = 8  # times the rows counted so far


@dataclass(frozen=True)
class Counts:
    encoding: Encoding
    classes: Classes
    tables: Tables
    totals: Totals
    bags: Bags | None = None  # the tokens of the text features, if there are any

    def singles(self) -> Tables:
        """One table per feature."""
        return self.tables.margins(np.arange(len(self.encoding.encoders))[:, None])

    def class_counts(self) -> np.ndarray:
        first, end = self.tables.spans()[np.argmin(self.tables.layout.lengths)]
        return self.tables.counts[first:end].sum(axis=0)


def _count_type(n_rows: int) -> type[np.signedinteger]:
    return np.int32 if n_rows < 1 << 31 else np.int64


def _accept(feature: int, encoder: Encoder) -> Encoder:
    return encoder


@dataclass(frozen=True, eq=False)
class Counting:
    """Counts rows into one table per scope. The tables grow to take new values and classes.

    If `n_rows` is known and small enough, the counts have 32 bits, which halves their memory. Only merging widens them,
    since a pass that meets more rows than that is refused.
    """

    encoding: Encoding
    classes: Classes
    scopes: np.ndarray
    budget: int
    admit: Admit = _accept
    tokens: TokenCounting | None = None
    n_rows: int = 0  # in all, if an earlier pass has counted them

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Counting)
            and (self.encoding, self.classes, self.budget) == (other.encoding, other.classes, other.budget)
            and (self.admit, self.tokens, self.n_rows) == (other.admit, other.tokens, other.n_rows)
            and np.array_equal(self.scopes, other.scopes)
        )

    def empty(self) -> Counts:
        dtype = _count_type(self.n_rows) if self.n_rows else np.int64
        tables = Tables.zeros(self.layout(self.encoding, self.classes, Totals()), dtype)
        return Counts(self.encoding, self.classes, tables, Totals(), self.tokens.empty() if self.tokens else None)

    def fold(self, counts: Counts, batch: Batch) -> Counts:
        """If the tables are outgrown, `counts` is unchanged."""
        totals = counts.totals + batch.totals
        if not len(batch):
            return replace(counts, totals=totals)
        classes, labels = counts.classes.absorb(batch)
        encoding, codes = counts.encoding.absorb(batch.features, self.admit)
        layout, tables = self.layout(encoding, classes, totals), counts.tables
        dtype = tables.counts.dtype if batch.weights is None else np.float64
        grew = encoding is not counts.encoding or classes is not counts.classes
        if grew or dtype != tables.counts.dtype or not np.array_equal(layout.dense, tables.layout.dense):
            tables = _gathered([counts], encoding, classes, layout, dtype)
        tables.count(codes, labels, batch.weights)
        bags = self.tokens.fold(counts.bags, batch) if self.tokens and counts.bags else None
        return Counts(encoding, classes, tables, totals, bags)

    def merge(self, left: Counts, right: Counts) -> Counts:
        encoding, classes = left.encoding.union(right.encoding), left.classes.union(right.classes)
        for feature, encoder in enumerate(encoding.encoders):
            self.admit(feature, encoder)
        totals = left.totals + right.totals
        dtype = np.result_type(left.tables.counts, right.tables.counts, _count_type(totals.rows))
        tables = _gathered([left, right], encoding, classes, self.layout(encoding, classes, totals), dtype)
        bags = self.tokens.merge(left.bags, right.bags) if self.tokens and left.bags and right.bags else None
        return Counts(encoding, classes, tables, totals, bags)

    def layout(self, encoding: Encoding, classes: Classes, totals: Totals) -> Layout:
        shape = Shape(self.scopes, encoding.sizes, len(classes))
        if not shape.fits(totals.rows, self.budget):
            raise shape.refusal(totals.rows, self.budget, encoding.schema.names)
        # Changing the layout copies every table, so it looks some way ahead to the rows that are known to come.
        n_rows = max(totals.rows, min(_LOOK_AHEAD * totals.rows, self.n_rows))
        return Layout.of(shape, shape.dense_tables(n_rows, self.budget))


def _gathered(parts: list[Counts], encoding: Encoding, classes: Classes, layout: Layout, dtype: Any) -> Tables:
    """New tables with the counts of all the parts."""
    tables = None
    for part in (part for part in parts if part.totals.rows):
        has_same_codes = np.array_equal(part.encoding.sizes, encoding.sizes) and len(part.classes) == len(classes)
        if tables is None and has_same_codes and np.array_equal(part.tables.layout.dense, layout.dense):
            tables = part.tables.copy(dtype)  # twice as quick as adding to zeros
            continue
        tables = tables or Tables.zeros(layout, dtype)
        if has_same_codes:
            tables.add(part.tables)
        else:
            tables.add(part.tables, part.encoding.codes_in(encoding), part.classes.codes_in(classes))
    return tables or Tables.zeros(layout, dtype)
