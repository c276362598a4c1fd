"""Each row's prediction with its strongest reasons, in words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..data.batch import Features, column_of, feature_batches
from ..data.frames import Table
from ..kernels.posterior import normalise
from ..settings.values import is_count, require
from .explanations import Contrast, Explaining
from .predictions import LabelsAndProbabilities
from .wording import as_words

_NEGLIGIBLE = 1e-9  # a term this small is rounding, not evidence
_TOKENS = 5  # that a reason names
_NONE = -1  # in place of a feature, in a row that has no more reasons


class _Ranked(NamedTuple):
    """The strongest terms of some rows, which lie along the last axis of each array."""

    predicted: np.ndarray
    probability: np.ndarray  # of the class that is explained
    explained: np.ndarray
    rival: np.ndarray
    chosen: np.ndarray  # the feature at each rank
    strengths: np.ndarray  # its term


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
        batches = [self._columns(self.schema.localised(features)) for _, features in feature_batches(table)]
        return [
            pa.chunked_array([batch[i] for batch in batches], field.type).combine_chunks()
            for i, field in enumerate(self.fields)
        ]

    def _columns(self, features: Features) -> list[pa.Array]:
        blocks = map(self._ranked, self.contrasts(features))
        ranked = _Ranked(*(np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True)))
        names, values = pa.array(self.schema.names, pa.string()), self._values(features, ranked)
        columns = [self.labels.take(ranked.predicted), pa.array(ranked.probability)]
        for chosen, own_values, strengths in zip(ranked.chosen, values, ranked.strengths, strict=True):
            is_none = chosen == _NONE
            columns += [names.take(pa.array(chosen, mask=is_none)), own_values, pa.array(strengths, mask=is_none)]
        return columns

    def _ranked(self, contrast: Contrast) -> _Ranked:
        each, probabilities = np.arange(len(contrast.scores)), contrast.scores
        normalise(probabilities, probabilities.ravel(), False)
        sizes = np.array((abs(contrast.terms) if self.against_too else contrast.terms).T, order="C")
        chosen, strengths = [], []
        for _ in range(self._n_reasons):
            strongest = sizes.argmax(axis=1)
            chosen.append(np.where(sizes[each, strongest] <= _NEGLIGIBLE, _NONE, strongest))
            strengths.append(contrast.terms[strongest, each])
            sizes[each, strongest] = -np.inf
        return _Ranked(
            predicted=contrast.predicted,
            probability=probabilities[each, contrast.explained],
            explained=contrast.explained,
            rival=contrast.rival,
            chosen=np.array(chosen, np.min_scalar_type(-len(self.schema.names))),  # narrow integers sort quickly
            strengths=np.array(strengths),
        )

    def _values(self, features: Features, ranked: _Ranked) -> list[pa.Array]:
        """For each rank, the rows' values of their chosen features. Only those cells are turned into words."""
        chosen, n_rows = ranked.chosen.ravel(), len(ranked.predicted)
        order = np.argsort(chosen, kind="stable")
        by_feature = np.split(order, np.searchsorted(chosen[order], np.arange(len(self.schema.names))))
        words = [pa.nulls(len(by_feature.pop(0)), pa.string())]  # `_NONE` sorts first
        words += [self._as_words(features, ranked, j, cells) for j, cells in enumerate(by_feature) if len(cells)]
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return [*map(pa.concat_arrays(words).take, places.reshape(-1, n_rows))]

    def _as_words(self, features: Features, ranked: _Ranked, feature: int, cells: np.ndarray) -> pa.Array:
        """Of text, a list or a vector, the tokens that speak most for the class that it favours."""
        rows = cells % len(ranked.predicted)
        column, term = column_of(features, feature, rows), self.model.bag_term
        if term is None or feature not in term.token_features:
            return as_words(column, self.schema.features.field(feature).type)
        classes = np.array([ranked.explained[rows], ranked.rival[rows]])
        favoured, other = np.where(ranked.strengths.take(cells) < 0, classes[::-1], classes)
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
