"""The classifiers of counts, against scikit-learn's."""

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import naive_bayes
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import distbayes
from distbayes import BernoulliNB, ComplementNB, MultinomialNB, NaiveBayesClassifier
from distbayes.core.models.multinomial import nonzeros

from ..helpers import cut_up

COUNT_MODELS = [MultinomialNB, ComplementNB, BernoulliNB]
every_count_model = pytest.mark.parametrize("classifier", COUNT_MODELS)


def word_counts(n_rows=200, n_classes=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, n_classes, n_rows)
    return rng.poisson(rng.gamma(0.5, 0.7, (n_classes, 12))[y]), y


X, Y = word_counts()
FRAME = pd.DataFrame(X).add_prefix("word ")


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9)


@parametrize_with_checks(
    [classifier() for classifier in COUNT_MODELS],
    expected_failed_checks=lambda _: {"check_class_weight_classifiers": "it passes negative counts"},
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 11])
@pytest.mark.parametrize(
    "model",
    [
        MultinomialNB(),
        MultinomialNB(alpha=0.01, fit_prior=False),
        ComplementNB(alpha=3),
        ComplementNB(norm=True),
        BernoulliNB(),
        BernoulliNB(binarize=1.5, fit_prior=False),
    ],
    ids=repr,
)
def test_the_probabilities_are_those_of_scikit_learn(model, n_classes):
    counts, y = word_counts(n_classes=n_classes)
    peer = getattr(naive_bayes, type(model).__name__)()
    peer.set_params(**{name: value for name, value in model.get_params().items() if name in peer.get_params()})
    for matrix, weights in ((counts, None), (sparse.csr_array(counts * 0.7), np.linspace(0, 1, len(y)))):
        model.fit(matrix, y, weights), peer.fit(matrix, y, weights)
        assert_close(model.predict_proba(matrix), peer.predict_proba(matrix))
        for name in ("feature_count_", "feature_log_prob_", "class_count_"):
            assert_close(getattr(model, name), getattr(peer, name))


def test_a_given_prior_is_that_of_scikit_learn():
    ours, theirs = (own.MultinomialNB(class_prior=[0.7, 0.2, 0.1]).fit(X, Y) for own in (distbayes, naive_bayes))
    assert_close(ours.predict_proba(X), theirs.predict_proba(X))
    assert_close(ours.class_log_prior_, theirs.class_log_prior_)


CONTAINERS = {
    "columns first": np.asfortranarray(X, np.uint8),
    "lists": X.tolist(),
    "csc": sparse.csc_matrix(X.astype(np.float32)),
    "coo": sparse.coo_array(X),
    "frame": FRAME,
    "vectors": pa.table({"v": X.tolist()}),
    "dask": da.from_array(X, (70, 5)),
    "sparse dask": da.from_array(X, (70, 5)).map_blocks(sparse.csr_matrix),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_any_container_fits_and_is_scored(name, monkeypatch):
    monkeypatch.setattr(nonzeros, "_CHUNK", 500)
    counts, expected = CONTAINERS[name], naive_bayes.MultinomialNB().fit(X, Y).predict_proba(X)
    model = MultinomialNB().fit(counts, Y)
    assert model.n_features_in_ == 12
    assert_close(model.predict_proba(sparse.csr_array(X)), expected)
    assert_close(dask.compute(MultinomialNB().fit(X, Y).predict_proba(counts))[0], expected)


def test_named_columns_are_matched_by_name_on_any_engine(engine):
    table = pa.table(FRAME.assign(label=Y))
    model = engine.fit(BernoulliNB(), cut_up(table, 0, 1, 90))
    expected = naive_bayes.BernoulliNB().fit(X, Y).predict_proba(X)
    assert_close(engine.predict_proba(model, [table.select(table.column_names[::-1])]), expected)


def test_cells_that_are_stored_in_parts_are_present_once():
    parts = sparse.csr_array((np.ones(4), [0, 0, 1, 1], [0, 2, 4]), (2, 2))
    assert_close(BernoulliNB().fit(parts, [0, 1]).feature_count_, np.eye(2))


@every_count_model
def test_updates_and_files_equal_a_fresh_fit(classifier, tmp_path):
    new, expected = Y == 1, classifier().fit(X, Y).predict_proba(X)
    first = classifier().partial_fit(X[~new], Y[~new], classes=[0, 1, 2])
    assert_close(first.merge(classifier().fit(X[new], Y[new])).predict_proba(X), expected)
    first.save(tmp_path / "model")
    model = distbayes.load(tmp_path / "model").partial_fit(sparse.csr_array(X[new]), Y[new])
    assert_close(model.predict_proba(X), expected)
    with pytest.raises(ValueError, match="Cannot forget more"):
        model.forget(np.full((60, 12), 50), np.zeros(60, int))
    assert_close(model.forget(X[new], Y[new]).predict_proba(X), clone(model).fit(X[~new], Y[~new]).predict_proba(X))


@every_count_model
def test_explanations_sum_to_the_log_odds(classifier):
    for counts in (FRAME, sparse.csr_array(X)):
        model = classifier().fit(counts, Y)
        logs = np.sort(model.predict_log_proba(counts))
        assert_close(model.explain(counts).sum(axis=1), logs[:, -1] - logs[:, -2])
        assert model.evaluate(counts, Y).accuracy == model.score(counts, Y) == (model.predict(counts) == Y).mean()
    model = classifier().fit(FRAME, Y % 2)
    terms, weights = model.explain(FRAME), model.model_.weights()
    present = X > 0 if classifier is BernoulliNB else X
    assert_close(abs(terms.iloc[:, :-1]), abs(present * (weights[:, 1] - weights[:, 0])))


def test_a_million_columns_stay_sparse():
    wide = sparse.csr_array((np.ones(50_000), np.arange(50_000) * 20, np.arange(50_001)), (50_000, 10**6))
    y = np.arange(50_000) % 2
    assert MultinomialNB().fit(wide, y).score(wide, y) == 1  # which, made dense, would take 400 GB
    with pytest.raises(ValueError, match=r"1,000,000 columns.*MultinomialNB"):
        NaiveBayesClassifier().fit(wide, y)
    with pytest.raises(ValueError, match=r"need 16\.0 MB, above max_table_size"):
        MultinomialNB(max_table_size="1MB").fit(wide, y)


@pytest.mark.parametrize(("value", "message"), [(-1, r"'x4' holds -1"), (np.nan, "'x4'.*NaN"), (np.inf, "'x4'.*inf")])
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_what_is_no_count_is_refused(value, message, container):
    spoilt, model = X.astype(float), BernoulliNB().fit(X, Y)
    spoilt[7, 4] = value
    for method in (model.fit, model.partial_fit, model.score):
        with pytest.raises(ValueError, match=message):
            method(container(spoilt), Y)
    assert_close(model.feature_count_, BernoulliNB().fit(X, Y).feature_count_)


VECTOR_FIELDS = ["type", "size", "indices", "values"]


@pytest.mark.parametrize(
    ("model", "counts", "message"),
    [
        (MultinomialNB(), pa.table({"t": ["some text", "more"]}), "'t' holds no counts.*NaiveBayesClassifier"),
        (MultinomialNB(), pa.table({"a": [1, None], "b": [1, 2]}), "'a' holds a missing value"),
        (MultinomialNB(), pa.table({"v": [[1, 2], [1, 2, 3]]}), "2 columns in some rows, where 3"),
        (MultinomialNB(), pa.table({"v": [[1, 2], None]}), "'v' holds a missing vector"),
        (
            MultinomialNB(),
            pa.table({"v": pa.StructArray.from_arrays([[0] * 2, [2] * 2, [[2]] * 2, [[1.0]] * 2], VECTOR_FIELDS)}),
            "size of 2",
        ),
        (BernoulliNB(binarize=None), [[0, 1], [2, 0]], "must be 0 or 1, but one is 2"),
    ],
)
def test_malformed_counts_are_refused(model, counts, message):
    with pytest.raises(ValueError, match=message):
        model.fit(counts, [0, 1])
