"""The first pass, with the text features taken out of it and counted as bags of tokens."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import pyarrow as pa

from ..contracts.aggregate import Learner
from ..counting.counts import Counts
from ..data.batch import Batch, column_of
from ..data.schema import Schema, listed_features
from ..data.text import is_text
from ..data.values import holds_lists, holds_text, value_type
from ..data.vectors import is_list, is_vectors
from ..settings.classifiers import Settings
from ..settings.values import is_one_of
from ..text.counting import Bags, TokenCounting
from ..text.detection import TextEvidence
from .profile import Profile
from .survey import Survey


@dataclass
class Findings:
    others: Counts | Profile  # in which the text features are all missing
    bags: Bags
    evidence: dict[int, TextEvidence] = field(default_factory=dict)
    lists: set[int] = field(default_factory=set)
    guesses: set[tuple[int, bool]] = field(default_factory=set)  # each feature, and whether a task took it for text


@dataclass(frozen=True)
class TextSurvey:
    """Whether a column is free text depends on all its rows, so each task guesses from the first that it sees.

    The guesses are nearly always right. If one is not, `survey_with_text` makes the pass again.
    """

    survey: Survey
    tokens: TokenCounting  # of the features that are known to be text
    undecided: tuple[int, ...]  # the features that may turn out to be
    maybe_lists: tuple[int, ...]

    @classmethod
    def of(cls, survey: Survey, settings: Settings, with_pairs: bool) -> Self:
        schema, types = survey.policy.schema, [*map(value_type, survey.policy.schema.features.types)]
        _refuse_vectors(schema, types)
        categorical = listed_features(schema, settings.categorical_features, "categorical_features")
        is_auto = is_one_of(settings.text_features, "auto")
        named = listed_features(schema, None if is_auto else settings.text_features, "text_features")
        if both := named & categorical:
            raise ValueError(f"Column {schema.names[min(both)]!r} is in both text_features and categorical_features.")
        untyped = {j for j, type_ in enumerate(types) if type_ == pa.null()}
        strings = {j for j, type_ in enumerate(types) if is_text(type_)} | untyped
        lists = {j for j, type_ in enumerate(types) if is_list(type_)}
        tokens = TokenCounting(schema, tuple(sorted(named | lists)), with_pairs, survey.policy.budget)
        return cls(survey, tokens, tuple(sorted(strings - categorical)) if is_auto else (), tuple(sorted(untyped)))

    def empty(self) -> Findings:
        return Findings(self.survey.empty(), self.tokens.empty())

    def fold(self, found: Findings, batch: Batch) -> Findings:
        for j in self.maybe_lists:
            if holds_lists(column_of(batch.features, j)):
                found.lists.add(j)
        for j in self.undecided:
            column = column_of(batch.features, j)
            if holds_text(column) and column.dictionary.type == pa.large_string():
                evidence = found.evidence[j] = found.evidence.get(j, TextEvidence()).including(column)
                if not {(j, True), (j, False)} & found.guesses and column.null_count < len(column):
                    found.guesses.add((j, evidence.is_text))
        text = self._with(found.lists, (j for j, is_text in found.guesses if is_text))
        found.bags = replace(self.tokens, features=text).fold(found.bags, batch)
        found.others = self.survey.fold(found.others, _without(batch, text))
        return found

    def merge(self, left: Findings, right: Findings) -> Findings:
        nothing = TextEvidence()
        return Findings(
            others=self.survey.merge(left.others, right.others),
            bags=self.tokens.merge(left.bags, right.bags),
            evidence={
                j: left.evidence.get(j, nothing).union(right.evidence.get(j, nothing))
                for j in left.evidence | right.evidence
            },
            lists=left.lists | right.lists,
            guesses=left.guesses | right.guesses,
        )

    def text_features(self, found: Findings) -> tuple[int, ...]:
        return self._with(found.lists, (j for j, evidence in found.evidence.items() if evidence.is_text))

    def _with(self, lists: Iterable[int], prose: Iterable[int]) -> tuple[int, ...]:
        return tuple(sorted({*self.tokens.features, *lists, *prose}))


def survey_with_text(
    survey: Survey, settings: Settings, with_pairs: bool
) -> Learner[tuple[Counts | Profile, tuple[int, ...], Bags]]:
    """What the survey found in the other features, which features are text, and their tokens."""
    guessing = TextSurvey.of(survey, settings, with_pairs)
    found = yield guessing
    text = guessing.text_features(found)
    if any(is_text != (j in text) for j, is_text in found.guesses):
        found = yield TextSurvey(survey, replace(guessing.tokens, features=text), undecided=(), maybe_lists=())
    return found.others, text, guessing.tokens.settled(found.bags)


def _without(batch: Batch, features: tuple[int, ...]) -> Batch:
    """The batch with these features all missing."""
    if not features or not isinstance(batch.features, list):  # a matrix has already been refused, unless it is all NaN
        return batch
    nulls = pa.nulls(len(batch))
    return replace(batch, features=[nulls if j in features else own for j, own in enumerate(batch.features)])


def _refuse_vectors(schema: Schema, types: list[pa.DataType]) -> None:
    for name, type_ in zip(schema.names, types, strict=True):
        if is_vectors(type_) and not is_list(type_):
            raise ValueError(
                f"Column {name!r} holds vectors. If they are counts, use MultinomialNB. "
                "Otherwise give each entry a column of its own, or on Spark pass the column as featuresCol."
            )
