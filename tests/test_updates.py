"""Adding, forgetting and merging give the model that a fresh fit would."""

from copy import copy
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import distbayes
from distbayes import AODEClassifier, FlexibleNaiveBayes, KDBClassifier, NaiveBayesClassifier, WeightedKDBClassifier

from .helpers import (
    COUNT_BASED,
    assert_same_model,
    cut_up,
    discrete_table,
    every_classifier,
    every_count_based,
    mixed_table,
)
from .reference import Reference

every_exact = pytest.mark.parametrize("classifier", [c for c in COUNT_BASED if c is not KDBClassifier])

OLD = discrete_table().drop_null()
NEW = pa.table(
    {
        "colour": ["amber", "red", None],
        "size": [5, 10, None],
        "flag": [True] * 3,
        "town": ["town 1"] * 3,
        "label": ["A", "yes", "no"],
    }
)
BOTH = pa.concat_tables([OLD, NEW])


def assert_close_model(left, right, rows):
    assert left.model_.counts.encoding == right.model_.counts.encoding
    np.testing.assert_array_equal(left.classes_, right.classes_)
    np.testing.assert_allclose(left.predict_proba(rows), right.predict_proba(rows), rtol=0, atol=1e-9)


@every_exact
@pytest.mark.spark_too
def test_updates_equal_a_fresh_fit(engine, tmp_path, classifier):
    old, both = classifier().fit(OLD, "label"), classifier().fit(BOTH, "label")
    classifier().partial_fit(OLD, "label").save(tmp_path / "model")
    model = distbayes.load(tmp_path / "model").partial_fit(engine.load(cut_up(NEW, 1)), "label")
    assert_same_model(model, both, BOTH)
    assert_same_model(old.merge(classifier().fit(NEW, "label")), both, BOTH)
    assert_same_model(model.forget(engine.load([NEW]), "label"), old, BOTH)
    assert model.n_categories_.tolist() == old.n_categories_.tolist()


@every_exact
@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from(["512MB", "60kB"]))
def test_a_sliding_window_with_fractional_weights(classifier, seed, budget):
    rng = np.random.default_rng(seed)
    days = [(rng.integers(day, day + 40, (30, 4)), rng.integers(day, day + 3, 30), rng.random(30)) for day in range(5)]
    model = classifier(n_bins=None, max_table_size=budget)
    for day, (X, y, weights) in enumerate(days):
        model.partial_fit(X, y, sample_weight=weights)
        if day >= 2:
            model.forget(*days[day - 2])
    window = [np.concatenate(parts) for parts in zip(*days[3:], strict=True)]
    assert_close_model(model, classifier(n_bins=None).fit(*window), np.concatenate([X for X, _, _ in days]))


@pytest.mark.parametrize("classifier", [AODEClassifier, KDBClassifier])
def test_the_first_treatment_stays(classifier):
    first, more = mixed_table(), mixed_table(3000, seed=7)
    model, before = classifier().fit(first, "label"), classifier().fit(first, "label")
    model.partial_fit(more, "label")
    assert (model.model_.counts.encoding, model.edges_) == (before.model_.counts.encoding, before.edges_)
    assert model.model_.counts.class_counts().sum() == 5000
    assert abs(model.predict_proba(more) - before.predict_proba(more)).max() > 0.01
    assert_same_model(model.forget(more, "label"), before, more)


def test_kdb_keeps_its_parents_and_counts_new_values():
    model = KDBClassifier().fit(OLD, "label").partial_fit(NEW, "label")
    rows = list(zip(*BOTH.drop("label").to_pydict().values(), strict=True))
    reference = Reference(rows, BOTH["label"].to_pylist())
    score = reference.network([parents.tolist() for parents in KDBClassifier().fit(OLD, "label").parents_])
    expected = np.array([[score(y, x) for y in reference.classes] for x in rows[-20:]])
    np.testing.assert_allclose(model.predict_proba(BOTH[-20:]), expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.spark_too
def test_flexible_naive_bayes_adds_and_merges(engine):
    table = pa.concat_tables([mixed_table().drop("shop").sort_by("income")[::-1]])  # the first rows have no income
    first, rest = cut_up(table, 50)
    expected, start = FlexibleNaiveBayes().fit(table, "label"), FlexibleNaiveBayes().fit(first, "label")
    assert_close_model(start.merge(FlexibleNaiveBayes().fit(rest, "label")), expected, table)
    assert_close_model(start.partial_fit(engine.load([rest]), "label"), expected, table)


@every_classifier
def test_declared_classes_get_their_columns(classifier):
    model = classifier(class_prior=[0.2, 0.3, 0.5]).partial_fit([[0], [1]] * 9, [1, 3] * 9, classes=[1, 2, 3])
    assert model.classes_.tolist() == [1, 2, 3]
    np.testing.assert_allclose(model.predict_proba([[0], [5]]).sum(axis=1), 1)
    assert model.partial_fit([[2]] * 9, [2] * 9).predict([[2]]).tolist() == [2]


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (lambda model: model.forget(NEW, "label"), "'colour' holds 'amber', which the model never saw"),
        (lambda model: model.forget(pa.concat_tables([OLD, OLD[:1]]), "label"), "more than was counted"),
        (lambda model: model.forget(OLD, "label"), "every row"),
        (lambda model: model.partial_fit(OLD.set_column(1, "size", [range(len(OLD))]), "label"), "max_table_size"),
        (lambda model: model.partial_fit(NEW, "label"), "class_prior has 3 entries"),
        (lambda model: model.partial_fit(NEW.drop("town"), "label"), "'town' is not in the data"),
        (lambda model: model.merge(NaiveBayesClassifier().fit(OLD, "label")), "Cannot merge a AODEClassifier with"),
        (lambda model: model.merge(AODEClassifier(alpha=2).fit(OLD, "label")), "different alpha"),
    ],
)
def test_a_refused_update_changes_nothing(update, message):
    model, expected = (
        AODEClassifier(max_table_size="20kB", class_prior=[0.2, 0.3, 0.5]).fit(OLD, "label") for _ in range(2)
    )
    with pytest.raises(ValueError, match=message):
        update(model)
    assert_same_model(model, expected, OLD)


def test_merging_needs_the_same_cuts_and_parents():
    with pytest.raises(ValueError, match="cuts or pooling of column 'income'"):
        AODEClassifier().fit(mixed_table(), "label").merge(AODEClassifier().fit(mixed_table(seed=4), "label"))
    with pytest.raises(ValueError, match="different parents"):
        KDBClassifier().fit(OLD, "label").merge(KDBClassifier().fit(NEW, "label"))
    doubled = KDBClassifier().fit(OLD, "label").merge(KDBClassifier().fit(OLD, "label"))
    assert_same_model(doubled, KDBClassifier().fit(pa.concat_tables([OLD, OLD]), "label"), OLD)


def test_what_is_not_offered_says_why():
    with pytest.raises(AttributeError, match="own weights"):
        WeightedKDBClassifier().merge(WeightedKDBClassifier())
    with pytest.raises(AttributeError, match="cannot forget"):
        FlexibleNaiveBayes().forget(OLD, "label")


def test_a_column_that_outgrows_its_treatment_gets_one_warning(recwarn):
    model = NaiveBayesClassifier().fit([[0.0], [0.0]], [0, 1])
    for value in (0.5, 0.7):
        model.partial_fit([[value]], [1])
    assert [str(warning.message)[:14] for warning in recwarn] == ["Columns ['x0']"]


@pytest.mark.parametrize("light", [1, 0.5])
def test_forgetting_a_heavy_row_leaves_a_light_one(light):
    model = NaiveBayesClassifier().fit([["a"], ["a"], ["b"]], [0, 0, 1], [1e9, light, 1]).forget([["a"]], [0], [1e9])
    assert model.model_.counts.class_counts().tolist() == [light, 1]


@every_count_based
def test_counts_at_the_edge_of_32_bits_act_as_those_of_64(classifier, tmp_path):
    table = mixed_table(300)
    fitted = classifier().fit(table, "label")
    counts, copies = fitted.model_.counts, (2**31 - 1) // len(table)

    def of_copies(dtype):
        tables, model = counts.tables.copy(dtype), copy(fitted)
        tables.counts[:] *= copies
        totals = replace(counts.totals, rows=copies * len(table), weight=float(copies * len(table)))
        model.model_ = model.model_.with_counts(replace(counts, tables=tables, totals=totals))
        return model

    narrow, wide = of_copies(np.int32), of_copies(np.int64)
    np.testing.assert_array_equal(narrow.explain(table), wide.explain(table))
    assert narrow.table_size_ == wide.table_size_
    assert_same_model(copy(narrow).forget(table, "label"), copy(wide).forget(table, "label"), table)
    assert_same_model(copy(narrow).merge(narrow), copy(wide).merge(wide), table)
    narrow.save(tmp_path / "model")
    assert_same_model(distbayes.load(tmp_path / "model"), wide, table)
