"""The text features of a sample's rows, as terms whose weights are fitted beside those of the chains."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from ....data.values import canonical
from ....encoding.classes import Classes
from ....encoding.encoding import Encoding
from ....text.counting import Bags
from ....text.shrinkage import ShrunkenTokens
from ..sample.observations import Observations

_SOFTENING = 0.7  # multiplies the scores by which rivals are drawn, so that less likely ones are drawn too


@dataclass(frozen=True, eq=False)
class SampledText:
    estimates: ShrunkenTokens  # from the tokens of all the rows
    weights: np.ndarray  # from which the fit starts
    values: np.ndarray  # by text feature and row of the sample

    @classmethod
    def of(
        cls, bags: Bags | None, encoding: Encoding, classes: Classes, observations: Observations, weights: np.ndarray
    ) -> Self | None:
        if not bags:
            return None
        return cls(ShrunkenTokens(bags, encoding, classes, observations.units), weights, observations.rows.texts)

    def _columns(self, rows: np.ndarray) -> list[pa.Array]:
        return [canonical(pa.array(values[rows], from_pandas=True)) for values in self.values]

    def rough_scores(self, rows: np.ndarray) -> np.ndarray:
        """By row and class. Nothing is left out, so they flatter each row's own class."""
        encoding, scores = self.estimates.encoding, np.zeros((len(rows), len(self.estimates.classes)))
        columns = dict(zip(encoding.bags, self._columns(rows), strict=True))
        self.estimates.term(self.weights).add_scores([*map(columns.get, range(len(encoding.encoders)))], scores)
        return _SOFTENING * scores

    def terms(self, rows: np.ndarray, classes: np.ndarray, left_out: np.ndarray) -> np.ndarray:
        """By weight, rival and row, the log-odds against the first of `classes`, with the row left out."""
        terms = self.estimates.left_out(self._columns(rows), classes, left_out).reshape(-1, *classes.shape)
        return (terms[:, 1:] - terms[:, :1]).astype(np.float32)
