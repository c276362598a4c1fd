"""What the text features add to a score: a value per token and class, summed over each row's tokens."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..data.batch import Features, column_of
from ..data.values import naming
from ..kernels.sparse import add_sparse_product
from .table import TokenTable
from .tokens import PAIRS, Tokens, tokens_of
from .top_tokens import largest_by_row, token_lists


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
    """1 / sqrt(n) for each row of n tokens. The words of a long text repeat each other's evidence."""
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
                added = (part.values[rows, ours] - part.values[rows, theirs]) * part.factors(tokens)[owners]
                if part.gram == PAIRS:
                    halves = added[1:] / 2 * (owners[1:] == owners[:-1])
                    added[1:] -= halves
                    added[:-1] += halves
                terms += added
            positions, sums, bounds = largest_by_row(tokens.bounds, tokens.keys, terms, n)
            chunks.append(token_lists(bounds, tokens.spelt(positions), lambda own: own.decode(errors="replace"), sums))
        return pa.concat_arrays(chunks) if chunks else pa.array([[]] * len(favoured), pa.list_(pa.string()))
