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
NEVER_COUNTED = "Cannot forget more than was counted: some of these rows were never added, or are already forgotten."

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
        of_words = [table for (_, gram), table in self.tables.items() if gram == WORDS and table.present]
        return sum(table.counts.sum() / table.present for table in of_words)

    def treatment(self, feature: int) -> str:
        """How the feature is taken, in a few words."""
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
        return with_classes(self.tables[feature, gram].counts, self.classes, classes)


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
            parts = [
                (bags.tables[name], bags.classes.codes_in(classes)) for bags in (left, right) if name in bags.tables
            ]
            tables[name] = summed(parts, len(classes), self._size(len(classes), len(names)))
        return Bags(classes, tables, left.smoothing)

    def settled(self, bags: Bags) -> Bags:
        """The tables sorted and cut to size, which makes them the same for every order of the rows."""
        return self.merge(bags, self.empty())

    def subtract(self, bags: Bags, removed: Bags, remaining: Classes) -> Bags:
        """`bags` less `removed`, for the classes that remain. Tokens that are left with no count disappear."""
        negated = {name: table.negated() for name, table in removed.tables.items()}
        rest = self.merge(bags, replace(removed, tables=negated))
        classes, kept = rest.classes.among(remaining)
        tables = {}
        for (j, gram), table in rest.tables.items():
            before = [side.tables[j, gram].counts for side in (bags, removed) if (j, gram) in side.tables]
            counts = checked_remainder(table.counts, before)
            if counts[:, kept].any():
                tables[j, gram] = table.with_counts(counts[:, kept])
        return Bags(classes, tables, bags.smoothing)


def with_classes(counts: np.ndarray, classes: Classes, wanted: Classes) -> np.ndarray:
    """Counts by class, with a column of zeros for each wanted class that they lack."""
    if len(wanted) == len(classes):
        return counts
    widened = np.zeros((len(counts), len(wanted)))
    widened[:, classes.codes_in(wanted)] = counts
    return widened


def checked_remainder(counts: np.ndarray, operands: Iterable[np.ndarray]) -> np.ndarray:
    """Refuse a difference of `operands` that is negative, and set to 0 what is only the rounding of weights."""
    rounding = 1e-12 * max(0 if all_whole(side) else side.max(initial=0) for side in operands)
    if counts.min(initial=0) < -rounding:
        raise ValueError(NEVER_COUNTED)
    return np.where(counts > rounding, counts, 0.0)
