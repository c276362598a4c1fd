"""Estimates of what each token says about the class, for a model that fits their weights to rows left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..encoding.classes import Classes
from ..encoding.encoding import Encoding
from .counting import Bags
from .table_kernels import sum_left_out
from .term import TextTerm, TokenScores, damping
from .tokens import PAIRS, WORDS, tokens_of

_GRAMS = (WORDS, PAIRS)


def start_weights(n_features: int) -> np.ndarray:
    """The weights of text from which a fit starts. The axes are the feature, words or pairs, and plain or damped."""
    return np.tile([[0.0, 1.0], [0.0, 0.6]], (n_features, 1, 1))


class _Estimates(NamedTuple):
    counts: np.ndarray  # in observations, by row of the table and class
    pseudocounts: np.ndarray  # by class
    values: np.ndarray  # as `TokenScores` has them, up to a constant for each token


@dataclass(frozen=True, eq=False)
class ShrunkenTokens:
    """log P(class | token) / P(class), with each token's estimate shrunk toward that of all tokens.

    Unlike additive smoothing, this favours no class for a rare token, however unequal the classes are.
    """

    bags: Bags
    encoding: Encoding
    classes: Classes
    units: np.ndarray | float  # the weight of one observation, perhaps by class

    def _estimate(self, feature: int, gram: int) -> _Estimates:
        counts = self.bags.counts_by(self.classes, feature, gram) / self.units
        per_class = counts.sum(axis=0) + 1
        pseudocounts = self.bags.smoothing.pseudocount * per_class / per_class.sum()
        values = np.zeros((len(counts) + 1, len(self.classes)))
        np.log1p(counts / pseudocounts, out=values[:-1])
        return _Estimates(counts, pseudocounts, values)

    @cached_property
    def _estimates(self) -> dict[tuple[int, int], _Estimates]:
        return {name: self._estimate(*name) for name in self.bags.tables}

    def left_out(self, columns: Sequence[pa.Array], classes: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """The terms of some counted rows for `classes[k, row]`, with `amounts[k, row]` left out of that class.

        `columns` holds the rows' values of each text feature. The axes are those of the weights, then of `classes`.
        """
        terms = np.zeros((*start_weights(len(columns)).shape, *classes.shape))
        for j, column, of_feature in zip(self.encoding.bags, columns, terms, strict=True):
            for tokens in tokens_of(column):
                for gram in (gram for gram in tokens.grams if (j, gram) in self.bags.tables):
                    (plain, damped), estimates = of_feature[_GRAMS.index(gram)], self._estimates[j, gram]
                    sum_left_out(
                        bounds=tokens.bounds,
                        rows=self.bags.tables[j, gram].rows_of(tokens.keys_of(gram)),
                        counts=estimates.counts,
                        pseudocounts=estimates.pseudocounts,
                        values=estimates.values,
                        classes=np.ascontiguousarray(classes[:, tokens.rows].T),
                        amounts=np.ascontiguousarray(amounts[:, tokens.rows].T),
                        repeats=np.zeros(len(estimates.values), np.int32),
                        out=(sums := np.zeros((len(tokens.bounds) - 1, len(classes)))),
                    )
                    plain[:, tokens.rows], damped[:, tokens.rows] = sums.T, sums.T * damping(tokens)
        return terms

    def term(self, weights: np.ndarray) -> TextTerm:
        parts = {
            j: [
                TokenScores(self.bags.tables[j, gram], gram, self._estimates[j, gram].values, plain, damped)
                for gram, (plain, damped) in zip(_GRAMS, of_feature, strict=True)
                if (j, gram) in self.bags.tables
            ]
            for j, of_feature in zip(self.encoding.bags, weights.tolist(), strict=True)
        }
        return TextTerm(self.encoding.schema.features, parts)

    def information(self, class_counts: np.ndarray) -> Iterator[tuple[int, float]]:
        """Each text feature, and roughly its mutual information with the class.

        That is what its tokens tell one by one, each left out in turn, levelled off at the entropy of the class.
        """
        shares, n_rows = class_counts[class_counts > 0] / class_counts.sum(), (class_counts / self.units).sum()
        entropy = max(float(-shares @ np.log(shares)), 1e-300)
        for j in (j for j, gram in self.bags.tables if gram == WORDS):
            counts, pseudocounts, _ = self._estimate(j, WORDS)
            rows, classes = np.nonzero(counts)
            cells, totals = counts[rows, classes], counts.sum(axis=1)[rows]
            left_out = np.minimum(cells, 1)
            gains = np.log1p((cells - left_out) / pseudocounts[classes])
            gains -= np.log1p((totals - left_out) / self.bags.smoothing.pseudocount)
            yield j, -entropy * np.expm1(-max(float(cells @ gains), 0) / n_rows / entropy)
