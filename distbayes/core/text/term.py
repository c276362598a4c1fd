"""What the text features add to a score: a value per token and class, summed over each row's tokens."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..data.batch import Features, column_of
from ..data.values import naming
from ..encoding.classes import Classes
from ..encoding.encoding import Encoding
from ..kernels.sparse import add_sparse_product
from .counting import Bags
from .table import TokenTable
from .tokens import PAIRS, Tokens, tokens_of


class BagTerm(Protocol):
    """A raw term that can also tell which tokens made it."""

    @property
    def token_features(self) -> Collection[int]:
        """The features that hold many tokens in one value."""

    def add_scores(self, features: Features, out: np.ndarray) -> None: ...

    def add_feature_terms(self, features: Features, out: np.ndarray) -> None: ...

    def telling_tokens(
        self, column: pa.Array, feature: int, favoured: np.ndarray, against: np.ndarray, n: int
    ) -> pa.Array:
        """For each value of a feature, a list of the `n` tokens that add most to the score of one class over another.

        Each is spelt with what it adds, as in "soft +1.3".
        """


@dataclass(frozen=True, eq=False)
class TokenScores:
    """The values of one table's tokens. A row of n tokens adds their sum times `weight + damped_weight / sqrt(n)`."""

    table: TokenTable
    gram: int
    values: np.ndarray  # per row of the table and class, and then zeros for tokens that were never counted
    weight: float = 1.0
    damped_weight: float = 0.0

    def factors(self, tokens: Tokens) -> np.ndarray:
        return self.weight + self.damped_weight * damping(tokens)

    def rows_of(self, tokens: Tokens) -> np.ndarray:
        return self.table.rows_of(tokens.keys_of(self.gram))

    def add_scores(self, tokens: Tokens, out: np.ndarray) -> None:
        is_plain = (self.weight, self.damped_weight) == (1, 0)
        amounts = None if is_plain else np.repeat(self.factors(tokens), np.diff(tokens.bounds))
        add_sparse_product(tokens.bounds, self.rows_of(tokens), amounts, self.values, out)


def damping(tokens: Tokens) -> np.ndarray:
    """The words of a text repeat each other's evidence, so a long one says less than its length suggests."""
    return 1 / np.sqrt(np.maximum(np.diff(tokens.bounds), 1))


@dataclass(frozen=True, eq=False)
class TextTerm:
    features: pa.Schema  # all of them
    parts: dict[int, list[TokenScores]]  # by feature

    @property
    def token_features(self) -> Collection[int]:
        return self.parts.keys()

    def add_scores(self, features: Features, out: np.ndarray) -> None:
        for j in self.parts:
            self._add(features, j, out)

    def add_feature_terms(self, features: Features, out: np.ndarray) -> None:
        for j in self.parts:
            self._add(features, j, out[j])

    def _add(self, features: Features, feature: int, out: np.ndarray) -> None:
        for tokens, parts in self._tokens(column_of(features, feature), feature):
            for part in parts:
                part.add_scores(tokens, out[tokens.rows])

    def _tokens(self, column: pa.Array, feature: int) -> Iterator[tuple[Tokens, list[TokenScores]]]:
        with naming(self.features[feature].name):
            for tokens in tokens_of(column, self.features[feature].type):
                yield tokens, [part for part in self.parts[feature] if part.gram in tokens.grams]

    def telling_tokens(
        self, column: pa.Array, feature: int, favoured: np.ndarray, against: np.ndarray, n: int
    ) -> pa.Array:
        """Repeats of a token add up, and a pair is shared between its two words."""
        chunks = []
        for tokens, parts in self._tokens(column, feature):
            owners = np.repeat(np.arange(len(tokens.bounds) - 1), np.diff(tokens.bounds))
            ours, theirs, terms = favoured[tokens.rows][owners], against[tokens.rows][owners], np.zeros(len(owners))
            for part in parts:
                rows = part.rows_of(tokens)
                own = (part.values[rows, ours] - part.values[rows, theirs]) * part.factors(tokens)[owners]
                if part.gram == PAIRS:
                    halves = own[1:] / 2 * (owners[1:] == owners[:-1])
                    own[1:] -= halves
                    own[:-1] += halves
                terms += own
            positions, sums, bounds = largest_by_row(tokens.bounds, tokens.keys, terms, n)
            spelt = [token.decode(errors="replace") for token in tokens.spelt(positions).to_pylist()]
            chunks.append(token_lists(bounds, spelt, sums))
        return pa.concat_arrays(chunks or [token_lists(np.zeros(len(favoured) + 1), [], np.empty(0))])


def largest_by_row(
    bounds: np.ndarray, keys: np.ndarray, terms: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sums each row's terms by key, and keeps the `n` largest sums above zero. Returns a position of each key that
    was kept, its sum, and the bounds of the rows among those."""
    owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    order = np.lexsort((keys, owners))
    is_first = (np.diff(keys[order], prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0)
    sums, positions, owners = np.bincount(np.cumsum(is_first) - 1, terms[order]), order[is_first], owners[is_first]
    ranked = np.lexsort((-sums, owners))
    kept = ranked[(np.arange(len(ranked)) - np.searchsorted(owners, owners) < n) & (sums[ranked] > 0)]
    return positions[kept], sums[kept], np.searchsorted(owners[kept], np.arange(len(bounds)))


def token_lists(bounds: np.ndarray, tokens: list[str], terms: np.ndarray) -> pa.Array:
    spelt = [f"{token} {term:+.2f}" for token, term in zip(tokens, terms.tolist(), strict=True)]
    return pa.ListArray.from_arrays(bounds.astype(np.int32), pa.array(spelt, pa.string()))


def multinomial_term(bags: Bags, classes: Classes, encoding: Encoding, alpha: float, unit: float) -> TextTerm:
    """log P(token | class) under additive smoothing. `alpha` is in the units of the counts, as `unit` is.

    With many classes or rare tokens, most counts are zero and `alpha` would drown the others, so it is scaled down.
    """
    parts: dict[int, list[TokenScores]] = {j: [] for j in encoding.bags}
    for (j, gram), table in bags.tables.items():
        counts = bags.counts_by(classes, j, gram)
        is_seen, totals = counts.sum(axis=1) > 0, counts.sum(axis=0)  # a bucket may be empty
        mean_count = totals.sum() / unit / is_seen.sum() / np.count_nonzero(totals)
        pseudocount = max(alpha * min(1, mean_count / bags.smoothing.ample_count), 1e-300)
        values = np.zeros((len(counts) + 1, len(classes)))
        values[:-1] = np.log(counts + pseudocount) - np.log(totals + pseudocount * is_seen.sum())
        values[:-1][~is_seen] = 0
        parts[j].append(TokenScores(table, gram, values))
    return TextTerm(encoding.schema.features, parts)
