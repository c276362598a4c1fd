"""The aggregates of tokens and of counts obey the laws of all the others."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from distbayes.core.data.values import canonical
from distbayes.core.learning.survey import Survey
from distbayes.core.learning.text_survey import TextSurvey
from distbayes.core.models.multinomial.sums import ColumnSumming
from distbayes.core.settings.classifiers import Settings
from distbayes.core.text import detection
from distbayes.core.text.counting import TokenCounting

from ..core import test_merge_laws as suite
from ..core.test_merge_laws import (  # noqa: F401
    test_batches_and_order_do_not_matter,
    test_empty_is_the_identity,
    test_merging_associates,
    test_merging_commutes_and_changes_neither_side,
    test_states_travel,
)
from .corpus import view_bags


@dataclass
class OnOtherFeatures:
    """An aggregate that is given features made from the suite's own."""

    aggregate: object
    made: object

    def __post_init__(self):
        self.empty, self.merge = self.aggregate.empty, self.aggregate.merge

    def fold(self, state, batch):
        return self.aggregate.fold(state, replace(batch, features=self.made(batch.features)))


def texts_and_lists(features):
    text, whole = (own.cast(pa.string()) for own in features[:2])
    joined = pc.binary_join_element_wise(text, whole, " ")
    return [canonical(joined), canonical(pc.split_pattern(joined, " ")), features[2]]


def counts(features):
    whole = np.array([abs(value or 0) for value in features[1].to_pylist()], np.int64)
    return np.column_stack((whole, whole % 2, whole // 5))


def tokens(budget):
    counting = TokenCounting(suite.SCHEMA, (0, 1), with_pairs=True, budget=budget)
    return OnOtherFeatures(counting, texts_and_lists), lambda bags: view_bags(counting.settled(bags))


def evidence():
    def view(found):
        return [(own.n_rows, own.hashes.tolist(), own.n_words.tolist()) for own in found.evidence.values()], found.lists

    survey = TextSurvey.of(Survey(suite.policy(), 1), Settings(), with_pairs=False)
    return OnOtherFeatures(replace(survey, maybe_lists=(1,)), texts_and_lists), view


def sums():
    summing = ColumnSumming(suite.SCHEMA, budget=10**6)
    return OnOtherFeatures(summing, counts), lambda state: (state.classes.categories, state.sums.tolist())


AGGREGATES = {
    "tokens": lambda: tokens(10**9),
    "hashed tokens": lambda: tokens(2000),
    "evidence": evidence,
    "sums": sums,
}


@pytest.fixture(params=AGGREGATES)
def laws(request, monkeypatch):
    monkeypatch.setattr(detection, "MANY_VALUES", 4)
    return suite.Laws(*AGGREGATES[request.param]())
