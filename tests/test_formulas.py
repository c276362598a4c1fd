"""The classifiers compute what their definitions say."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import CategoricalNB

from distbayes import (
    A2DEClassifier,
    AODEClassifier,
    HiddenNaiveBayesClassifier,
    KDBClassifier,
    NaiveBayesClassifier,
    TANClassifier,
)

from .helpers import discrete_table, every_count_based
from .reference import Reference

FOLDER = Path(__file__).parent / "expected"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
TRAIN, TEST = pd.read_csv(FOLDER / "train.csv"), pd.read_csv(FOLDER / "test.csv")


def assert_close(actual, desired):
    np.testing.assert_allclose(actual, desired, rtol=0, atol=1e-9)


@every_count_based
@pytest.mark.parametrize("mode", ["ignore", "smooth"])
def test_expected_probabilities(classifier, mode):
    model = classifier(handle_unknown=mode).fit(TRAIN, "label")
    assert list(model.classes_) == EXPECTED["classes"]
    assert_close(model.predict_proba(TEST), EXPECTED["predict_proba"][mode][classifier.__name__])


def test_expected_structures():
    assert TANClassifier().fit(TRAIN, "label").parents_.tolist() == EXPECTED["tan_parents"]
    assert [sorted(parents) for parents in KDBClassifier().fit(TRAIN, "label").parents_] == EXPECTED["kdb_parents"]


def random_rows(rng, n_rows, sizes):
    values = rng.integers(0, sizes, (n_rows, len(sizes)))
    values[:, 1:] = np.where(rng.random((n_rows, len(sizes) - 1)) < 0.4, values[:, :-1] % sizes[1:], values[:, 1:])
    return [[None if v == 2 else f"v{v}" if j % 2 else int(v) for j, v in enumerate(row)] for row in values]


@every_count_based
@given(
    seed=st.integers(0, 10**6),
    sizes=st.lists(st.integers(1, 6), min_size=1, max_size=5),
    n_classes=st.sampled_from([1, 2, 3, 5, 11]),
    alpha=st.sampled_from([1, 0.01, 7.5]),
    mode=st.sampled_from(["ignore", "smooth"]),
    weighted=st.booleans(),
    k=st.integers(0, 6),
    min_count=st.sampled_from([0, 1, 4, 1000]),
)
def test_random_tables_match_the_reference(classifier, seed, sizes, n_classes, alpha, mode, weighted, k, min_count):
    rng, sizes = np.random.default_rng(seed), np.array(sizes)
    rows, queries = random_rows(rng, 60, sizes), random_rows(rng, 15, sizes + 1)
    labels, weights = rng.integers(0, n_classes, 60), rng.choice([0, 0.3, 1, 2.6], 60) if weighted else None
    own = {name: value for name, value in {"k": k, "min_count": min_count}.items() if name in classifier().get_params()}
    model = classifier(alpha=alpha, handle_unknown=mode, **own).fit(np.array(rows, object), labels, weights)
    expected = Reference(rows, labels.tolist(), weights, alpha, mode).predict_proba(classifier.__name__, queries, **own)
    queries = np.array(queries, object)
    assert_close(model.predict_proba(queries), expected)
    assert_close(model.predict_log_proba(queries), np.log(expected))
    assert_close(expected[np.arange(15), np.searchsorted(model.classes_, model.predict(queries))], expected.max(axis=1))


@every_count_based
@pytest.mark.parametrize("mode", ["ignore", "smooth"])
def test_sparse_tables_match_the_reference(classifier, mode):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, [400, 3, 400, 200], (300, 4)), rng.integers(0, 3, 300)
    queries = np.concatenate(
        (X[:10], X[rng.integers(0, 300, (20, 4)), np.arange(4)], X[:10] + np.array([1000, 0, 0, 0]))
    )
    model = classifier(n_bins=None, max_table_size="100kB", handle_unknown=mode).fit(X, y)
    assert classifier is NaiveBayesClassifier or not model.model_.counts.tables.layout.dense.all()
    expected = Reference(X.tolist(), y.tolist(), handle_unknown=mode).predict_proba(
        classifier.__name__, queries.tolist()
    )
    assert_close(model.predict_proba(queries), expected)


@pytest.mark.parametrize("classifier", [AODEClassifier, HiddenNaiveBayesClassifier])
@pytest.mark.parametrize(("n_classes", "alpha"), [(2, 1), (3, 1e-12), (11, 1e-90), (18, 1)])
@pytest.mark.parametrize("mode", ["ignore", "smooth"])
def test_bundles_of_features_match_the_reference(classifier, n_classes, alpha, mode):
    """More features than one bundle holds, and smoothing so slight that their products would underflow."""
    rng, sizes = np.random.default_rng(0), np.array([2] * 9 + [3, 4, 15])
    X, y = rng.integers(0, sizes, (80, 12)), rng.integers(0, n_classes, 80)
    queries = rng.integers(0, sizes + (np.arange(12) % 4 == 0), (12, 12))
    reference = Reference(X.tolist(), y.tolist(), alpha=alpha, handle_unknown=mode)
    model = classifier(alpha=alpha, handle_unknown=mode).fit(X, y)
    expected = np.array(reference.predict_proba(classifier.__name__, queries.tolist()))
    rows = np.arange(20_003) % len(queries)  # past the kernels' blocks
    assert_close(model.predict_proba(queries[rows]), expected[rows])


def test_structures_match_the_reference():
    table = discrete_table()
    reference = Reference(list(zip(*table.drop("label").to_pydict().values(), strict=True)), table["label"].to_pylist())
    assert TANClassifier().fit(table, "label").parents_.tolist() == reference.tan_parents()
    assert [parents.tolist() for parents in KDBClassifier(3).fit(table, "label").parents_] == reference.kdb_parents(3)
    assert_close(HiddenNaiveBayesClassifier().fit(table, "label").weights_, reference.hidden_weights())


def test_ties_go_to_the_earlier_column():
    column = np.random.default_rng(0).integers(0, 3, (100, 1))
    X, y = np.hstack((column, 2 - column, column + 5, column)), np.arange(100) % 2
    assert TANClassifier().fit(X, y).parents_.tolist() == [-1, 0, 0, 0]
    kdb = KDBClassifier().fit(X, y)
    assert kdb.order_.tolist() == [0, 1, 2, 3]
    assert [parents.tolist() for parents in kdb.parents_] == [[], [0], [0, 1], [0, 1]]


def test_naive_bayes_equals_scikit_learns():
    rng = np.random.default_rng(0)
    X, y, prior = rng.integers(0, 5, (300_000, 6)), rng.integers(0, 3, 300_000), [0.7, 0.2, 0.1]
    theirs = CategoricalNB(min_categories=6, class_prior=prior).fit(X, y)
    assert_close(NaiveBayesClassifier(class_prior=prior).fit(X, y).predict_proba(X), theirs.predict_proba(X))


@every_count_based
def test_class_prior_rescales_the_posterior(classifier):
    prior = np.array([0.5, 0.0, 0.5])
    smoothed = (TRAIN["label"].value_counts().sort_index().to_numpy() + 1) / (len(TRAIN) + 3)
    expected = classifier().fit(TRAIN, "label").predict_proba(TEST) * prior / smoothed
    actual = classifier(class_prior=prior).fit(TRAIN, "label").predict_proba(TEST)
    assert_close(actual, expected / expected.sum(axis=1, keepdims=True))


@every_count_based
def test_many_features_do_not_underflow(classifier):
    n_features = {NaiveBayesClassifier: 2000, A2DEClassifier: 60}.get(classifier, 400)
    X, y = np.random.default_rng(0).integers(0, 12, (20, n_features)), np.arange(20) % 2
    model = classifier(alpha=1e-9).fit(X, y)
    assert np.isfinite(model.predict_log_proba(X)).all()
    assert_close(model.predict_proba(X), np.eye(2)[y])
