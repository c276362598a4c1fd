"""The aggregate of token counts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..data.batch import Batch, column_of
from ..data.schema import Schema
from ..data.values import all_whole, naming
from ..encoding.classes import Classes
from .table import TokenTable, summed
from .tokens import PAIRS, WORDS, tokens_of

MAX_TOKENS = 1 << 19  # that one table keeps by value

_BYTES_PER_TOKEN = 48  # for its key, hash slots and spelling


class TokenCounts(NamedTuple):
    """The tokens of one feature, for showing."""

    counts: np.ndarray  # by token and class
    totals: np.ndarray  # by class, with the tokens that are not listed
    spell: Callable[[np.ndarray], list[str]]  # some rows of `counts`


@dataclass(frozen=True)
class TokenSmoothing:
    """The constants that turn token counts into scores. They are saved with the counts."""

    ample_count: float = 4.0  # a mean count for each token and class, at which alpha is used in full
    pseudocount: float = 5.0  # in weighted KDB, occurrences added to each token and shared as all tokens are


@dataclass(frozen=True)
class Bags:
    """The token counts of all the text features."""

    classes: Classes
    tables: dict[tuple[int, int], TokenTable]  # by feature, and WORDS or PAIRS; only once it has shown a token
    smoothing: TokenSmoothing = field(default_factory=TokenSmoothing)

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for table in self.tables.values())

    @property
    def tokens_per_row(self) -> float:
        """Of the rows that have any, summed over the features."""
        return sum(
            own.counts.sum() / own.present for (_, gram), own in self.tables.items() if gram == WORDS and own.present
        )

    def treatment(self, feature: int) -> str:
        parts = []
        for gram, noun in ((WORDS, "tokens"), (PAIRS, "pairs")):
            if table := self.tables.get((feature, gram)):
                parts.append(f"{len(table.keys):,} {noun}" + " and the rest hashed" * (table.n_buckets > 0))
        return "text: " + (", ".join(parts) or "no tokens")

    def token_counts(self, classes: Classes, feature: int) -> TokenCounts:
        table = self.tables.get((feature, WORDS), TokenTable.empty(len(classes)))
        counts = self.counts_by(classes, feature, WORDS) if table.counts.size else table.counts
        return TokenCounts(counts[table.n_buckets :], counts.sum(axis=0), lambda rows: table.vocabulary(rows).tolist())

    def counts_by(self, classes: Classes, feature: int, gram: int) -> np.ndarray:
        """One table's counts, with a column for each of some classes that include these."""
        own = self.tables[feature, gram].counts
        if len(classes) == len(self.classes):
            return own
        counts = np.zeros((len(own), len(classes)))
        counts[:, self.classes.codes_in(classes)] = own
        return counts


@dataclass(frozen=True)
class TokenCounting:
    """Counts the tokens of some features by class. Between merges, a table may hold up to twice its size."""

    schema: Schema
    features: tuple[int, ...]
    with_pairs: bool
    budget: int  # bytes, of which the tables take at most half

    def empty(self) -> Bags:
        return Bags(Classes.none(self.schema.label), {})

    def fold(self, bags: Bags, batch: Batch) -> Bags:
        if not (self.features and len(batch)):
            return bags
        classes, labels = bags.classes.absorb(batch)
        if classes is not bags.classes:
            bags = self.merge(bags, Bags(classes, {}))
        for j in self.features:
            with naming(self.schema.names[j]):
                self._count(bags, j, batch, labels)
        return bags

    def _count(self, bags: Bags, feature: int, batch: Batch, labels: np.ndarray) -> None:
        n_classes = len(bags.classes)
        for tokens in tokens_of(column_of(batch.features, feature), self.schema.features[feature].type):
            weights = None if batch.weights is None else batch.weights[tokens.rows]
            grams = tokens.grams if self.with_pairs else (WORDS,)
            for gram in grams if len(tokens.keys) else ():
                table = bags.tables.setdefault((feature, gram), TokenTable.empty(n_classes))
                table.count(tokens, gram, labels[tokens.rows], weights)
                if len(table.keys) > 2 * (size := self._size(n_classes, len(bags.tables))):
                    bags.tables[feature, gram] = summed([(table, np.arange(n_classes))], n_classes, size)

    def _size(self, n_classes: int, n_tables: int) -> int:
        """How many tokens a table keeps by value, and how many buckets it has for the rest."""
        affordable = self.budget // 2 // (n_tables * (2 * 8 * n_classes + _BYTES_PER_TOKEN))
        return min(MAX_TOKENS, 1 << max(affordable, 1).bit_length() - 1)

    def merge(self, left: Bags, right: Bags) -> Bags:
        classes, names = left.classes.union(right.classes), sorted(left.tables | right.tables)
        tables = {}
        for name in names:
            parts = [(own.tables[name], own.classes.codes_in(classes)) for own in (left, right) if name in own.tables]
            tables[name] = summed(parts, len(classes), self._size(len(classes), len(names)))
        return Bags(classes, tables, left.smoothing)

    def settled(self, bags: Bags) -> Bags:
        """The one form that every order of the rows leads to."""
        return self.merge(bags, self.empty())

    def subtract(self, bags: Bags, removed: Bags, remaining: Classes) -> Bags:
        """`bags` less `removed`, for the classes that remain. Tokens that are left with no count disappear."""
        negated = {name: table.negated() for name, table in removed.tables.items()}
        rest = self.merge(bags, replace(removed, tables=negated))
        classes, kept = rest.classes.among(remaining)
        tables = {}
        for (j, gram), table in rest.tables.items():
            before = [own.tables[j, gram].counts for own in (bags, removed) if (j, gram) in own.tables]
            counts = checked_remainder(table.counts, before)
            if counts[:, kept].any():
                tables[j, gram] = table.with_counts(counts[:, kept])
        return Bags(classes, tables, bags.smoothing)


def checked_remainder(counts: np.ndarray, operands: Iterable[np.ndarray]) -> np.ndarray:
    """A difference of counts, without the dust that fractional weights leave behind."""
    rounding = 1e-12 * max(0 if all_whole(own) else own.max(initial=0) for own in operands)
    if counts.min(initial=0) < -rounding:
        raise ValueError(
            "Cannot forget more than was counted: some of these rows were never added, or are already forgotten."
        )
    return np.where(counts > rounding, counts, 0.0)
