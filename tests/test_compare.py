"""`compare` gives the figures of separate fits on the same splits, in a few passes and on every engine."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone

from distbayes import (
    A2DEClassifier,
    AODEClassifier,
    KDBClassifier,
    MultinomialNB,
    NaiveBayesClassifier,
    TANClassifier,
    WeightedKDBClassifier,
    compare,
    plot,
)
from distbayes.core.analysis.comparison import census, repeats
from distbayes.core.analysis.comparison.figures import METRICS
from distbayes.core.analysis.comparison.report import Comparison
from distbayes.core.analysis.comparison.sharing import Request, SharedPass
from distbayes.core.analysis.comparison.splits import ByHash, TimeCounting
from distbayes.core.data.batch import batches
from distbayes.memory import MemoryDataset

from .core import test_merge_laws as laws
from .helpers import CLASSIFIERS, assert_same_model, cut_up, discrete_table, mixed_table

TABLE = mixed_table(900).select(["colour", "size", "income", "day", "shop", "label"])
WEIGHTED = TABLE.append_column("w", [np.random.default_rng(0).choice([0.5, 1, 3], len(TABLE))])
QUICK = [NaiveBayesClassifier(), TANClassifier()]


@pytest.fixture
def splits(monkeypatch):
    """The split of each comparison."""
    seen, of = [], Comparison.of
    monkeypatch.setattr(
        Comparison, "of", lambda validated, *rest: seen.append(validated.splitter) or of(validated, *rest)
    )
    return seen


@pytest.fixture
def passes(monkeypatch):
    """The state of each pass over data in memory."""
    seen, aggregate = [], MemoryDataset.aggregate
    monkeypatch.setattr(MemoryDataset, "aggregate", lambda *args: seen.append(aggregate(*args)) or seen[-1])
    return seen


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(census, "MAX_DISTINCT", 20)


def blocks_of(split, table, key=None):
    columns = [name for name in table.column_names if name not in ("label", "w", key)] + [key] * bool(key)
    return split.blocks_of(next(batches(table.select(columns), table["label"], None)))


def assert_equals_separate_fits(result, models, table, blocks, folds, weight=None):
    for model, (_, figures) in zip(models, result.folds.groupby("model", sort=False), strict=True):
        for fold, row in zip(folds, figures.itertuples(), strict=True):
            training, test = (table.filter(np.isin(blocks, list(own))) for own in fold)
            expected = clone(model).fit(training, "label", weight).evaluate(test, "label", weight)
            assert (row.training_rows, row.test_rows) == (len(training), len(test))
            for name in METRICS:
                assert getattr(row, name) == pytest.approx(getattr(expected, name), abs=1e-9), (model, name)


def test_each_fold_equals_a_separate_fit_and_all_share_five_passes(splits, passes, as_if_large):
    models = [classifier() for classifier in CLASSIFIERS] + [KDBClassifier(1, exclude=["size"], n_bins=3)]
    result = compare(models, WEIGHTED, "label", "w", folds=3)
    assert len(passes) <= 5
    assert_equals_separate_fits(result, models, WEIGHTED, blocks_of(splits[0], WEIGHTED), splits[0].folds, "w")
    assert result.table["log_loss"].is_monotonic_increasing
    assert " ".join(repr(result.best).split()) == result.table.index[0]
    assert_same_model(result.best, clone(result.best).fit(WEIGHTED, "label", "w"), TABLE)
    assert not any(hasattr(model, "model_") for model in models)


@pytest.mark.parametrize("is_large", [False, True])
def test_a_group_stays_in_one_fold(request, splits, is_large):
    if is_large:
        request.getfixturevalue("as_if_large")
    result = compare(QUICK, TABLE, "label", groups="shop")
    blocks = blocks_of(splits[0], TABLE, "shop")
    assert (pd.Series(blocks).groupby(TABLE["shop"].to_numpy()).nunique() == 1).all()
    assert_equals_separate_fits(result, QUICK, TABLE.drop("shop"), blocks, splits[0].folds)
    assert "shop" not in result.best.feature_names_in_


def test_as_many_groups_as_folds():
    result = compare(QUICK[:1], TABLE, "label", groups="colour", folds=4)
    assert sorted(result.folds["test_rows"]) == sorted(TABLE["colour"].to_pandas().value_counts())


@pytest.mark.parametrize("spelling", [int, "2024-{:02}".format, lambda month: pd.Timestamp(2024, month, 1)])
def test_time_trains_on_the_past(spelling):
    months = np.random.default_rng(0).choice([1, 2, 9, 10], len(TABLE), p=[0.1, 0.7, 0.1, 0.1])
    result = compare(QUICK, TABLE.append_column("month", [[*map(spelling, months)]]), "label", time="month")
    assert_equals_separate_fits(result, QUICK, TABLE, months, [({1}, {2}), ({1, 2}, {9}), ({1, 2, 9}, {10})])
    assert repr(result).startswith("3 folds, by month")


def test_the_most_folds():
    result = compare(QUICK[:1], TABLE.select(["income", "label"]), "label", folds=100)
    assert result.folds["test_rows"].sum() == len(TABLE)
    assert (result.folds["training_rows"] + result.folds["test_rows"] == len(TABLE)).all()


def test_arrays_of_times_and_groups():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 2)), rng.integers(0, 2, 600)
    by_time = compare(QUICK[:1], X, y, time=np.arange(600))
    assert by_time.folds["training_rows"].tolist() == [100, 200, 300, 400, 500]
    assert by_time.folds["log_loss"][0] == pytest.approx(
        NaiveBayesClassifier().fit(X[:100], y[:100]).evaluate(X[100:200], y[100:200]).log_loss
    )
    assert compare(QUICK[:1], X, y, groups=list("abcde") * 120).best.predict(X).shape == (600,)


@pytest.mark.spark_too
def test_neither_engine_nor_order_matters(engine, as_if_large):
    shuffled = TABLE.take(np.random.default_rng(0).permutation(len(TABLE))).select(TABLE.column_names[::-1])
    result, expected = (compare(QUICK[:1], rows, "label") for rows in (engine.load(cut_up(shuffled, 0, 300)), TABLE))
    np.testing.assert_allclose(*(own.folds[["test_rows", "log_loss"]] for own in (result, expected)), rtol=1e-9)


@pytest.mark.parametrize("table", [TABLE, discrete_table()], ids=["distinct rows", "repeated rows"])
def test_small_data_has_even_folds_whatever_its_order(engine, table):
    result, expected = (compare(QUICK, rows, "label") for rows in (engine.load(cut_up(table[::-1], 70)), table))
    pd.testing.assert_frame_equal(result.folds, expected.folds, atol=1e-9, rtol=0)
    assert np.ptp(result.folds["test_rows"]) <= 3


@pytest.mark.parametrize(("n_values", "copies"), [(10**6, 1), (10**6, 6), (3, 1)])
def test_no_model_beats_the_base_rate_on_noise(n_values, copies):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, n_values, (1500, 4)).repeat(copies, axis=0), (rng.random(1500) < 0.3).repeat(copies)
    result = compare([KDBClassifier(3, n_bins=16), AODEClassifier(), WeightedKDBClassifier()], X, y, folds=3)
    assert result.base_rate["log_loss"] == pytest.approx(metrics.log_loss(y, np.full(len(y), y.mean())), abs=2e-3)
    assert result.base_rate[["roc_auc", "accuracy"]].tolist() == pytest.approx([0.5, 1 - y.mean()], abs=2e-3)
    assert (result.table["log_loss"] > result.table["base_rate_log_loss"] - 1e-3).all()
    assert (result.table["roc_auc"] < 0.54).all()


def test_rows_that_repeat_by_nature_are_dealt_out(monkeypatch):
    rng = np.random.default_rng(0)
    table = pa.table({"a": (a := rng.integers(0, 2, 2000)), "b": (b := rng.integers(0, 3, 2000)), "label": a ^ (b > 0)})
    dealt, of = [], repeats.DealtRows.of
    monkeypatch.setattr(repeats.DealtRows, "of", lambda *args: dealt.append(of(*args)) or dealt[-1])
    result = compare(QUICK, table, "label")
    assert result.table["accuracy"]["TANClassifier()"] == 1
    assert_same_model(result.best, TANClassifier().fit(table, "label"), table)
    (rows,) = dealt[0].batches()
    replayed = pa.table([*rows.features[:2], rows.labels], table.column_names)
    assert replayed.sort_by([("a", "ascending"), ("b", "ascending")]) == table.sort_by(
        [("a", "ascending"), ("b", "ascending")]
    )
    folds = [({0, 1, 2, 3, 4} - {block}, {block}) for block in range(5)]
    assert_equals_separate_fits(result, QUICK, replayed, rows.features[2].to_numpy(), folds)
    monkeypatch.setattr(repeats, "MAX_ROWS", 100)
    pd.testing.assert_frame_equal(compare(QUICK, table, "label").table, result.table, atol=1e-9, rtol=0)


@pytest.mark.parametrize("budget", [1, 300_000])
def test_little_memory_takes_more_passes_to_the_same_result(monkeypatch, passes, as_if_large, budget):
    models = [A2DEClassifier(), NaiveBayesClassifier()]
    expected, n_passes = compare(models, TABLE, "label", folds=2), len(passes)
    sizes, fold = [], SharedPass.fold

    def watched(shared, states, batch):
        states = fold(shared, states, batch)
        sizes.append(sum(part.n_bytes for own, part in states.items() if part and own not in shared.essential))
        return states

    monkeypatch.setattr(SharedPass, "fold", watched)
    result = compare(models, TABLE, "label", folds=2, max_memory=budget)
    assert len(passes) > 2 * n_passes
    assert max(sizes) <= budget
    pd.testing.assert_frame_equal(result.folds, expected.folds, atol=1e-9, rtol=0)
    assert_same_model(result.best, expected.best, TABLE)


def test_the_usual_models_and_other_metrics():
    result = compare(data=discrete_table(200), label="label", folds=2, metric="roc_auc")
    assert len(result.table) == 5
    assert result.table["roc_auc"].round(9).is_monotonic_decreasing
    plt.switch_backend("agg")
    means = plot.comparison(result, "roc_auc").axes[0].collections[1].get_offsets()
    plt.close("all")
    np.testing.assert_allclose(means[:, 0], result.table["roc_auc"])
    assert repr(result).splitlines()[-1].startswith("(base rate)")
    assert list(compare([TANClassifier()] * 2, TABLE, "label", folds=2).table.index) == [
        "TANClassifier()",
        "TANClassifier() #2",
    ]


def test_counts_and_lists():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 300)
    X = sparse.csr_array(rng.poisson(0.2 + 0.4 * (np.arange(40) % 2 == y[:, None])))
    result = compare({"plain": MultinomialNB(), "flat": MultinomialNB(alpha=1e6)}, X, y)
    assert list(result.table.index) == ["plain", "flat"]
    np.testing.assert_allclose(result.best.predict_proba(X), MultinomialNB().fit(X, y).predict_proba(X))
    tags = pa.table({"tags": [[f"tag {n}" for n in np.flatnonzero(row)] for row in X.toarray()]})
    assert compare(QUICK[:1], tags, y).table["accuracy"].iloc[0] > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 1}, "folds must be"),
        ({"groups": "colour"}, "only 4 values of 'colour', too few for 5 folds"),
        ({"groups": "label"}, "cannot also be the label"),
        ({"groups": "shops"}, "The groups column 'shops' is not in the data"),
        ({"groups": "shop", "time": "day"}, "not both"),
        ({"time": "colour"}, "Column 'colour': a time must be a number"),
        ({"time": "size"}, "Column 'size': the time is missing"),
        ({"time": np.zeros(900)}, "a single time"),
        ({"data": TABLE[:0]}, "no rows to compare on"),
        ({"data": TABLE[:3]}, "too few for 5 folds"),
        ({"models": [NaiveBayesClassifier(threshold=0.5)]}, r"\(threshold=0.5\) could not be fitted on a fold"),
        ({"models": TABLE}, "must be a list of classifiers"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_mistakes(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare(**{"models": QUICK, "data": TABLE, "label": "label"} | arguments)


def view_census(state):
    if (rows := state.distinct) is None or not len(rows.hashes):
        return state.totals, rows is None
    cells = zip(rows.hashes, rows.fingerprints_of((0, 1, 2)), rows.classes, rows.copies, rows.weights, strict=True)
    return state.totals, sorted(cells)


@given(laws.ROWS, laws.ROWS)
def test_a_census_merges(as_if_large, a, b):
    own = laws.Laws(census.CensusTaking((0, 1, 2)), view_census)
    left, right = own.of(a), own.of(b)
    assert own.same(own.merge(right, own.merge(own.aggregate.empty(), left)), own.of(a + b))
    assert own.same(own.of(b, a), own.of(a + b))
    assert own.same(left, own.of(a))


@given(laws.ROWS, laws.ROWS)
def test_a_shared_pass_merges(a, b):
    def view(parts):
        return {position: laws.view_counts(part.state) for position, part in parts.items()}

    parts = [Request(laws.counting(1, 10**9), (0, 1, 2), frozenset(blocks)) for blocks in ({0}, {0, 2}, {1, 2})]
    own = laws.Laws(SharedPass(ByHash(3, columns=(0, 2)), parts, budget=10**9, essential=frozenset()), view)
    left, right = own.of(a), own.of(b)
    assert own.same(own.merge(right, own.merge(own.aggregate.empty(), left)), own.of(a + b))
    assert own.same(left, own.of(a))


def test_periods_are_even_past_the_exact_histogram():
    times = pa.table({"t": np.random.default_rng(0).permutation(60_000) * 10**6 + 17 * 10**14})
    timing = TimeCounting("t")
    parts = (timing.fold(timing.empty(), next(batches(own, own["t"], None))) for own in cut_up(times, 25_000))
    sizes = np.bincount(timing.merge(*parts).period_starts(6).searchsorted(times["t"], side="right"))
    np.testing.assert_allclose(sizes, 10_000, atol=20)
