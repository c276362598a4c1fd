"""What counts add to a score: their product with a matrix of weights."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from ...data.batch import Features
from ...kernels.sparse import add_sparse_product
from ...text.top_tokens import largest_by_row, token_lists
from .nonzeros import Nonzeros, column_name, nonzeros_of


@dataclass(frozen=True, eq=False)
class LinearTerm:
    names: list[str]  # of the features: one for each column, or one for all of them
    weights: np.ndarray  # by column and class
    threshold: float | None  # if given, a count above it is taken as 1, and any other as 0

    @property
    def token_features(self) -> Collection[int]:
        return () if len(self.names) == len(self.weights) else (0,)

    def _chunks(self, features: Features) -> Iterator[Nonzeros]:
        return (chunk.binarised(self.threshold) for chunk in nonzeros_of(features, self.names, len(self.weights)))

    def add_scores(self, features: Features, out: np.ndarray) -> None:
        for chunk in self._chunks(features):
            add_sparse_product(chunk.bounds, chunk.indices, chunk.amounts, self.weights, out[chunk.rows])

    def add_feature_terms(self, features: Features, out: np.ndarray) -> None:
        if len(self.names) == 1:
            self.add_scores(features, out[0])
            return
        for chunk in self._chunks(features):
            out[chunk.indices, chunk.rows.start + chunk.owners] += chunk.amounts[:, None] * self.weights[chunk.indices]

    def telling_tokens(
        self, column: pa.Array, feature: int, favoured: np.ndarray, against: np.ndarray, n: int
    ) -> pa.Array:
        chunks = []
        for chunk in self._chunks([column]):
            ours, theirs = (classes[chunk.rows][chunk.owners] for classes in (favoured, against))
            terms = chunk.amounts * (self.weights[chunk.indices, ours] - self.weights[chunk.indices, theirs])
            positions, sums, bounds = largest_by_row(chunk.bounds, chunk.indices, terms, n)
            name_of = partial(column_name, self.names, chunk.width)
            chunks.append(token_lists(bounds, pa.array(chunk.indices[positions]), name_of, sums))
        return pa.concat_arrays(chunks)
