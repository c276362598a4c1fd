"""One suite of laws for every aggregate. Each comes with a view of its state as plain values."""

import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distbayes import NaiveBayesClassifier
from distbayes.core.analysis.outcomes import Accuracy, Evaluating
from distbayes.core.contracts.aggregate import Joined, fold_all
from distbayes.core.counting.counts import Counting, Counts
from distbayes.core.counting.layout import all_scopes
from distbayes.core.data.batch import batches
from distbayes.core.data.schema import Schema
from distbayes.core.encoding.classes import Classes
from distbayes.core.encoding.encoding import Encoding
from distbayes.core.encoding.policy import Policy
from distbayes.core.learning import profile
from distbayes.core.learning.columns import describe_columns
from distbayes.core.learning.driver import run
from distbayes.core.learning.profile import Profiling
from distbayes.core.learning.survey import Survey
from distbayes.core.models.flexible import sampling
from distbayes.core.models.flexible.sampling import GridSampling
from distbayes.core.profiling.histogram import Histogram
from distbayes.core.settings.classifiers import DiscreteSettings, Settings
from distbayes.core.updating.streams import Gathering

from ..helpers import contents

COLUMNS = pa.schema(
    {"text": pa.string(), "whole": pa.int64(), "real": pa.float64(), "label": pa.string(), "weight": pa.float64()}
)
FEATURES = COLUMNS.names[:3]
SCHEMA = Schema(pa.schema(list(COLUMNS)[:3]), COLUMNS.field("label"))

ROW = st.tuples(
    st.none() | st.sampled_from(["", "a", "b", "a long value", "a rather longer value"]),
    st.none() | st.integers(-3, 20),
    st.none() | st.floats() | st.integers(0, 3).map(float) | st.floats(1, 1.001),
    st.sampled_from(["x", "y", "z", None]),
    st.sampled_from([0, 0.5, 1, 3]),  # exact in binary, so that sums can be compared exactly
)
ROWS = st.lists(ROW, max_size=30) | st.lists(ROW.map(lambda row: (*row[:2], 1.0, *row[3:])), max_size=30)


def view_counts(counts):
    tables = [table.tolist() for table in counts.tables.unpacked()] if counts.totals.rows else None
    return contents(counts)[:2], tables, counts.totals


def view_summary(summary):
    if isinstance(summary, Histogram):
        return summary.shift, sorted(zip(summary.values.tolist(), summary.counts.tolist(), strict=True))
    values, counts = summary.consolidate()
    return dict(zip(values.to_pylist(), counts.tolist(), strict=True))


def view_profile(state):
    return (
        state.classes,
        {j: view_summary(summary) for j, summary in state.summaries.items()},
        {j: counts.tolist() for j, counts in state.missing.items() if counts.any()},
        state.uncut,
        state.totals,
    )


def view_samples(samples):
    def view(sample):
        sample.store.sort()
        return sample.width, sample.n_rows, sample.starts.tolist(), Rounded(sample.store.counts)

    return {key: view(sample) for key, sample in samples.items()}


class Rounded:
    def __init__(self, values):
        self.values = values

    def __eq__(self, other):
        return np.allclose(self.values, other.values, rtol=1e-12, atol=1e-12)


def view_outcomes(state):
    sums = np.concatenate((state.confusion, state.loss, state.calibration, state.unseen), axis=None)
    return state.classes, state.totals, Rounded(sums), [view_summary(own.histogram) for own in state.rankings]


def view_survey(state):
    return view_counts(state) if isinstance(state, Counts) else view_profile(state)


def view_heavy_hitters(state):
    """A Misra-Gries summary depends on the order of the rows. Its bounds, and what a recount makes of it, do not."""
    summarised, (rows, unlabelled) = state
    recounting = SimpleNamespace(aggregate=lambda aggregate: fold_all(aggregate, rows.parts))
    for j, summary in summarised.summaries.items():
        values, counts = summary.consolidate()
        column = np.array([value for part in rows.parts for value in part.features[j].to_pylist()], object)
        weights = np.concatenate([part.weights for part in rows.parts])
        for value, count in zip(values.to_pylist() if j < 2 else (), counts.sum(axis=1), strict=False):
            assert count <= weights[column == value].sum() <= count + summary.error
        assert summary.error <= summarised.totals.weight / (summary.limit + 1)
    columns = run(recounting, describe_columns(summarised, HEAVY, refine_cuts=False)) if rows else []
    return [(own.ranked.tolist(), own.counts.tolist(), own.complete) for own in columns], len(rows), unlabelled


def counting(arity, budget):
    return Counting(Encoding.blank(SCHEMA), Classes.none(SCHEMA.label), all_scopes(3, arity), budget)


def policy(**settings):
    return Policy.of(SCHEMA, DiscreteSettings(**settings))


HEAVY = policy(n_bins=None, max_categories=3)


def fitted():
    return (
        NaiveBayesClassifier()
        .fit(as_table([("a", 1, 0.5, "x", 1), ("b", 2, 1.5, "y", 1)]).drop("weight"), "label")
        .model_
    )


AGGREGATES = {
    "dense counts": (lambda: counting(2, 10**9), view_counts),
    "sparse counts": (lambda: counting(3, 5000), view_counts),
    "profile": (lambda: Profiling(policy()), view_profile),
    "profile of categories": (lambda: Profiling(policy(n_bins=None)), view_profile),
    "profile by class": (lambda: Profiling(policy(), by_class=True), view_profile),
    "heavy hitters": (lambda: Joined((Profiling(HEAVY), Gathering())), view_heavy_hitters),
    "survey": (lambda: Survey(policy(), 2), view_survey),
    "survey that pools": (lambda: Survey(policy(n_bins=None, max_categories=4), 2), view_survey),
    "survey over budget": (lambda: Survey(policy(max_table_size=900), 2), view_survey),
    "samples": (lambda: GridSampling(Policy.of(SCHEMA, Settings())), view_samples),
    "survey beside samples": (
        lambda: Survey(Policy.of(SCHEMA, Settings(max_categories=3)), 1),
        view_survey,
    ),
    "evaluation": (lambda: Evaluating(fitted()), view_outcomes),
    "joined": (
        lambda: Joined((counting(1, 10**9), Profiling(policy()))),
        lambda state: (view_counts(state[0]), view_profile(state[1])),
    ),
    "accuracy": (lambda: Accuracy(fitted()), np.ndarray.tolist),
}


def as_table(rows):
    return pa.Table.from_pylist([dict(zip(COLUMNS.names, row, strict=True)) for row in rows], COLUMNS)


class Laws:
    def __init__(self, aggregate, view):
        self.aggregate, self.merge, self.view = aggregate, aggregate.merge, view

    def of(self, *parts):
        tables = map(as_table, parts)
        return fold_all(
            self.aggregate, (b for t in tables for b in batches(t.select(FEATURES), t["label"], t["weight"]))
        )

    def same(self, left, right):
        return self.view(left) == self.view(right)


@pytest.fixture(params=AGGREGATES)
def laws(request, monkeypatch):
    monkeypatch.setattr(profile, "EXACT_CELLS", 12)  # so that a few rows make a histogram round
    monkeypatch.setattr(sampling, "MAX_CELLS", 4)
    if request.param == "heavy hitters":
        monkeypatch.setattr(profile, "EXACT_VALUES", 3)
    make, view = AGGREGATES[request.param]
    return Laws(make(), view)


@given(ROWS)
def test_empty_is_the_identity(laws, rows):
    assert laws.same(laws.merge(laws.aggregate.empty(), laws.of(rows)), laws.of(rows))
    assert laws.same(laws.merge(laws.of(rows), laws.aggregate.empty()), laws.of(rows))


@given(ROWS, ROWS)
def test_merging_commutes_and_changes_neither_side(laws, a, b):
    left, right = laws.of(a), laws.of(b)
    assert laws.same(laws.merge(left, right), laws.merge(right, left))
    assert laws.same(left, laws.of(a))
    assert laws.same(right, laws.of(b))


@given(ROWS, ROWS, ROWS)
def test_merging_associates(laws, a, b, c):
    a, b, c = laws.of(a), laws.of(b), laws.of(c)
    assert laws.same(laws.merge(laws.merge(a, b), c), laws.merge(a, laws.merge(b, c)))


@given(ROWS, ROWS, st.randoms())
def test_batches_and_order_do_not_matter(laws, a, b, random):
    whole = laws.of(random.sample(a + b, len(a + b)))
    assert laws.same(laws.of(a, b), whole)
    assert laws.same(laws.merge(laws.of(a), laws.of(b)), whole)


@given(ROWS, ROWS)
def test_states_travel(laws, a, b):
    shipped = pickle.loads(pickle.dumps(laws.of(a)))
    assert laws.same(laws.merge(shipped, laws.of(b)), laws.of(a, b))


@pytest.mark.parametrize("n_rows", [0, 2**31 - 1, 2**31])
def test_counts_never_overflow_32_bits(n_rows):
    aggregate, table = replace(counting(2, 10**9), n_rows=n_rows), as_table([("a", 1, 0.5, "x", 1)])
    (batch,) = batches(table.select(FEATURES), table["label"], None)
    state = aggregate.fold(aggregate.empty(), batch)
    state.tables.counts[:] = max(n_rows, 1) - 1  # as if all the rows but one had been folded
    state = aggregate.fold(state, batch)
    state = replace(state, totals=replace(state.totals, rows=max(n_rows, 1)))
    assert (state.singles().counts == max(n_rows, 1)).all()
    assert state.singles().counts.dtype == np.int64
    assert (aggregate.merge(state, state).tables.counts == 2 * max(n_rows, 1)).all()
