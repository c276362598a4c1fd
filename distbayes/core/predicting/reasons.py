"""Each row's prediction with its strongest reasons, in words."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.batch import Features, column_of, feature_batches, rows_of
from ..data.frames import Table
from ..kernels.posterior import normalise
from ..settings.values import is_count, require
from .explanations import Contrast, Explaining
from .predictions import LabelsAndProbabilities
from .wording import as_words

_NEGLIGIBLE = 1e-9  # a term this small is rounding, not evidence
_TOKENS = 5  # that a reason names


@dataclass(frozen=True)
class Reasons(Explaining):
    """The prediction, the probability of the class that is explained, and the `top` features that speak for it.

    A row with fewer such features has nulls for the rest.
    """

    top: int = 3
    against_too: bool = False  # whether features that speak against the class are ranked with the others

    def __post_init__(self) -> None:
        super().__post_init__()
        require(is_count(self.top, 1), "The number of reasons", "a whole number, 1 or more", self.top)

    @property
    def _n_reasons(self) -> int:
        return min(self.top, len(self.schema.names))

    @property
    def fields(self) -> pa.Schema:
        probability = "probability" if self.toward is None else f"probability_{self.classes.labels[self.toward]}"
        parts = ("reason", pa.string()), ("value", pa.string()), ("strength", pa.float64())
        reasons = [(f"{part}_{rank + 1}", type_) for rank in range(self._n_reasons) for part, type_ in parts]
        return pa.schema([("prediction", self.labels.type), (probability, pa.float64()), *reasons])

    def to_arrow(self, table: Table) -> list[pa.Array]:
        blocks = [
            self._columns(rows_of(features, contrast.rows), contrast)
            for features in (self.schema.localised(own) for _, own in feature_batches(table))
            for contrast in self.contrasts(features)
        ]
        return [
            pa.chunked_array([block[i] for block in blocks], field.type).combine_chunks()
            for i, field in enumerate(self.fields)
        ]

    def _columns(self, features: Features, contrast: Contrast) -> list[pa.Array]:
        each, probabilities = np.arange(len(contrast.scores)), contrast.scores
        normalise(probabilities, probabilities.ravel(), False)
        columns = [self.labels.take(contrast.predicted), pa.array(probabilities[each, contrast.explained])]
        names, terms = pa.array(self.schema.names, pa.string()), contrast.terms.T
        sizes = np.array(abs(terms) if self.against_too else terms, order="C")
        for _ in range(self._n_reasons):
            strongest = sizes.argmax(axis=1)
            strengths, is_none = terms[each, strongest], sizes[each, strongest] <= _NEGLIGIBLE
            sizes[each, strongest] = -np.inf
            columns += [
                names.take(pa.array(strongest, mask=is_none)),
                self._values(features, contrast, strongest, is_none),
                pa.array(strengths, mask=is_none),
            ]
        return columns

    def _values(self, features: Features, contrast: Contrast, chosen: np.ndarray, is_none: np.ndarray) -> pa.Array:
        """Each row's value of its chosen feature. Only those cells are turned into words."""
        order, sizes = np.argsort(chosen, kind="stable"), np.bincount(chosen)
        words = [
            self._as_words(features, contrast, j, rows)
            for j, rows in enumerate(np.split(order, np.cumsum(sizes)[:-1]))
            if len(rows)
        ]
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return pa.concat_arrays(words).take(pa.array(places, mask=is_none))

    def _as_words(self, features: Features, contrast: Contrast, feature: int, rows: np.ndarray) -> pa.Array:
        """Of text, a list or a vector, the tokens that speak most for the class that it favours."""
        column, term = column_of(features, feature, rows), self.model.bag_term
        if term is None or feature not in term.token_features:
            return as_words(column, self.schema.features.field(feature).type)
        classes = np.array([contrast.explained[rows], contrast.rival[rows]])
        favoured, other = np.where(contrast.terms[feature, rows] < 0, classes[::-1], classes)
        return pc.binary_join(term.telling_tokens(column, feature, favoured, other, _TOKENS), ", ")


@dataclass(frozen=True)
class ProbabilitiesAndReasons(Reasons):
    """What the command writes when it is asked for reasons."""

    @property
    def fields(self) -> pa.Schema:
        return pa.schema([*LabelsAndProbabilities(self.model).fields, *list(self._reasons.fields)[2:]])

    @property
    def _reasons(self) -> Reasons:
        return Reasons(self.model, self.toward, self.top)

    def to_arrow(self, table: Table) -> list[pa.Array]:
        return [*LabelsAndProbabilities(self.model).to_arrow(table), *self._reasons.to_arrow(table)[2:]]
