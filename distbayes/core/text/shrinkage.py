"""Estimates of what each token says about the class, for a model that fits their weights to rows left out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..encoding.classes import Classes
from ..encoding.encoding import Encoding
from ..kernels.sparse import add_sparse_product
from .counting import Bags
from .table_kernels import leave_out
from .term import TextTerm, TokenScores, damping
from .tokens import WORDS, tokens_of

# Each table has two weights: that of the sum over a row's tokens, and that of the sum over the root of their number.
START_WEIGHTS = (0.0, 0.8)

_PSEUDOCOUNT = 5.0  # occurrences that are added to each token, shared among the classes as all tokens are


@dataclass(frozen=True, eq=False)
class ShrunkenTokens:
    """log P(class | token) / P(class), with each token's estimate shrunk toward that of all tokens.

    Unlike additive smoothing, this favours no class for a rare token, however unequal the classes are.
    """

    bags: Bags
    classes: Classes
    unit: float  # the weight of one observation

    @property
    def n_terms(self) -> int:
        return len(START_WEIGHTS) * len(self.bags.tables)

    @cached_property
    def _estimates(self) -> dict[tuple[int, int], tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each table its counts, its pseudocounts, and its values up to a constant for each token."""
        estimates = {}
        for name in self.bags.tables:
            counts = self.bags.counts_by(self.classes, *name)
            per_class = counts.sum(axis=0) + self.unit
            pseudocounts = _PSEUDOCOUNT * self.unit * per_class / per_class.sum()
            values = np.zeros((len(counts) + 1, len(self.classes)))
            np.log1p(counts / pseudocounts, out=values[:-1])
            estimates[name] = counts, pseudocounts, values
        return estimates

    def left_out(self, columns: Mapping[int, pa.Array], own: np.ndarray) -> np.ndarray:
        """The terms of some counted rows, had each weighed `own[row, class]` less, by term, row and class.

        `columns` holds the rows' values, by text feature.
        """
        terms = np.zeros((len(self.bags.tables), len(START_WEIGHTS), *own.shape))
        for (plain, damped), ((j, gram), table) in zip(terms, self.bags.tables.items(), strict=True):
            counts, pseudocounts, values = self._estimates[j, gram]
            repeats = np.zeros(len(values), np.int32)
            for tokens in (chunk for chunk in tokens_of(columns[j]) if gram in chunk.grams):
                rows, sums = table.rows_of(tokens.keys_of(gram)), plain[tokens.rows]
                add_sparse_product(tokens.bounds, rows, None, values, sums)
                leave_out(tokens.bounds, rows, own[tokens.rows], counts, pseudocounts, repeats, sums)
                damped[tokens.rows] = sums * damping(tokens)[:, None]
        return terms.reshape(self.n_terms, *own.shape)

    def term(self, encoding: Encoding, weights: Mapping[tuple[int, int], tuple[float, float]]) -> TextTerm:
        """`weights` is keyed like the tables. One that first appeared in an update takes the starting weights."""
        parts: dict[int, list[TokenScores]] = {j: [] for j in encoding.bags}
        for (j, gram), table in self.bags.tables.items():
            values = self._estimates[j, gram][2]
            parts[j].append(TokenScores(table, gram, values, *weights.get((j, gram), START_WEIGHTS)))
        return TextTerm(encoding.schema.names, parts)

    def information(self, class_counts: np.ndarray) -> Iterator[tuple[int, float]]:
        """Each text feature, and roughly its mutual information with the class.

        That is what its tokens tell one by one, each left out in turn, levelled off at the entropy of the class.
        """
        shares = class_counts[class_counts > 0] / class_counts.sum()
        entropy = max(float(-shares @ np.log(shares)), 1e-300)
        for (j, gram), (counts, pseudocounts, _) in self._estimates.items():
            if gram == WORDS:
                rows, classes = np.nonzero(counts)
                cells, totals = counts[rows, classes], counts.sum(axis=1)[rows]
                own = np.minimum(cells, self.unit)
                gains = np.log1p((cells - own) / pseudocounts[classes]) - np.log1p((totals - own) / pseudocounts.sum())
                yield j, -entropy * np.expm1(-max(float(cells @ gains), 0) / class_counts.sum() / entropy)
