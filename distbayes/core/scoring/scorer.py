"""Running a description of scores on rows."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from ..data.batch import Features, column_of, length_of, rows_of
from ..data.values import shown
from ..encoding.derived import with_derived
from ..kernels.posterior import normalise
from .blend import BlendScorer
from .chains import ChainScorer
from .description import Chains, Form, Mixture, Scores, Sum
from .mixture import MixtureScorer
from .novelty import NoveltyWatch
from .sums import SumScorer

_BLOCK_SCORES = 1 << 20


class FormScorer(Protocol):
    """Runs one form of score on encoded rows. `unseen` marks the features that hold an unseen code."""

    def write_scores(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        """Write `out[row, class]`."""

    def write_feature_terms(self, codes: np.ndarray, unseen: np.ndarray, out: np.ndarray) -> None:
        """Write each feature's part of that to `out[feature, row, class]`, which holds zeros."""


def _form_scorer(form: Form, sizes: np.ndarray) -> FormScorer:
    if isinstance(form, Chains):
        return ChainScorer(form, sizes)
    if isinstance(form, Sum):
        return SumScorer(form)
    return MixtureScorer(form) if isinstance(form, Mixture) else BlendScorer(form)


class Scorer:
    """A model's scores, packed for the kernels."""

    def __init__(self, scores: Scores, novelty: NoveltyWatch) -> None:
        self._encoding, self._n_classes = scores.encoding, scores.n_classes
        self._form = _form_scorer(scores.form, scores.encoding.sizes)
        self._derived = scores.form.derived if isinstance(scores.form, Chains) else ()
        self._raw_terms, self._prior_shift = scores.raw_terms, scores.prior_shift
        self._refuse_unseen, self._threshold, self._novelty = scores.refuse_unseen, scores.threshold, novelty

    def blocks(
        self, features: Features, out: np.ndarray | None = None, width: int = 1
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """The rows, codes and scores of one block after another. The scores go in `out`, if that is given.

        A block is short enough for the caller to hold `width` numbers for each of its rows and classes.
        """
        n_rows = length_of(features)
        for start in range(0, n_rows, step := max(1, _BLOCK_SCORES // (self._n_classes * width))):
            rows = slice(start, min(start + step, n_rows))
            scores = np.empty((rows.stop - start, self._n_classes)) if out is None else out[rows]
            yield rows, self._write_scores(features if n_rows <= step else rows_of(features, rows), scores), scores

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The position of each row's predicted class."""
        if self._threshold is None:
            return probabilities.argmax(axis=1)
        positive = self._threshold.positive
        return np.where(probabilities[:, positive] >= self._threshold.probability, positive, 1 - positive)

    def decide_from_scores(self, scores: np.ndarray) -> np.ndarray:
        """As `decide`. Only a threshold needs the scores to be turned into probabilities."""
        if self._threshold is not None:
            scores = scores.copy()
            normalise(scores, scores.ravel(), False)
        return self.decide(scores)

    def feature_terms(self, features: Features, codes: np.ndarray) -> np.ndarray:
        """Each feature's part of the scores, with the axes feature, row and class."""
        terms = np.zeros((*codes.shape, self._n_classes))
        self._form.write_feature_terms(
            with_derived(codes, features, self._derived), self._encoding.unseen(codes), terms
        )
        for term in self._raw_terms:
            term.add_feature_terms(features, terms)
        return terms

    def _write_scores(self, features: Features, out: np.ndarray) -> np.ndarray:
        """Returns the rows' codes."""
        codes = self._encoding.encode(features)
        unseen = self._encoding.unseen(codes)
        if self._refuse_unseen and unseen.any():
            raise self._refusal(features, codes, int(unseen.argmax()))
        self._novelty.check(features, codes)
        self._form.write_scores(with_derived(codes, features, self._derived), unseen, out)
        if self._prior_shift is not None:
            out += self._prior_shift
        for term in self._raw_terms:
            term.add_scores(features, out)
        return codes

    def _refusal(self, features: Features, codes: np.ndarray, feature: int) -> ValueError:
        field = self._encoding.schema.features.field(feature)
        cell = column_of(features, feature, codes[feature].argmax(keepdims=True))
        value = shown(cell, field.type)
        return ValueError(
            f"Column {field.name!r} holds {value!r}, which was not seen in training. "
            "Set handle_unknown='ignore' to score such rows."
        )
