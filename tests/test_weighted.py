"""Weighted KDB against a plain statement of its recipe, and against plain KDB."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.model_selection import cross_val_score

from distbayes import KDBClassifier, WeightedKDBClassifier
from distbayes.core.models.weighted.newton import Regression

from .dask.test_collections import counted
from .helpers import assert_same_model, cut_up, discrete_table, mixed_table


def plain_terms(model, X, y, weights, row, left_out=0):
    """log Q_d - log Q_(d-1), by feature, depth and class."""
    n_classes = len(model.classes_)
    terms = np.zeros((*model.weights_.shape, n_classes))
    for i, parents in enumerate(model.parents_):
        estimate = np.bincount(y, weights) + 1 - left_out
        estimate /= estimate.sum()
        for depth in range(len(parents) + 1):
            scope = [i, *parents[:depth]]
            same = (X[:, scope] == row[scope]).all(axis=1)
            counts = np.bincount(y[same], weights[same], n_classes) - left_out
            shrunk = (counts + 10 * estimate) / (counts.sum() + 10)
            terms[i, depth], estimate = np.log(shrunk / estimate), shrunk
    return terms


@pytest.fixture(scope="module", params=["512MB", "15kB"], ids=["dense", "sparse"])
def fitted(request):
    rng = np.random.default_rng(0)
    X, weights = rng.integers(0, [2, 9, 6, 12], (150, 4)), rng.choice([0.4, 1, 3], 150)
    y = (X[:, 0] + X[:, 2] // 2 * (rng.random(150) < 0.8)) % 3
    X[100:], y[125:] = X[:50], y[25:50]  # repeated rows, some in another class
    model = WeightedKDBClassifier(k=3, max_table_size=request.param).fit(X, y, weights)
    assert model.model_.counts.tables.layout.dense.all() == (request.param == "512MB")
    return model, X, y, weights, np.log((np.bincount(y, weights) + 1) / (weights.sum() + 3))


def test_scores_follow_the_formula(fitted):
    model, X, y, weights, log_prior = fitted
    for row in np.concatenate((X[:10], np.random.default_rng(1).integers(0, [3, 12, 8, 14], (40, 4)))):
        seen = np.mean([value in X[:, j] for j, value in enumerate(row)])
        score = (
            log_prior
            + seen * model.model_.bias
            + np.einsum("id,idc->c", model.weights_, plain_terms(model, X, y, weights, row))
        )
        np.testing.assert_allclose(model.predict_proba([row])[0], softmax(score), atol=1e-9)


def test_weights_minimise_the_penalised_leave_one_out_loss(fitted):
    model, X, y, weights, log_prior = fitted
    used = np.arange(4) <= np.array([[len(parents)] for parents in model.parents_])
    gradient, of_bias = np.zeros(used.shape), 2 * model.model_.bias / 1.3
    for depth, own in enumerate(used.T):
        covariance = 0.3 * np.eye(own.sum()) + 1.0
        gradient[own, depth] = 2 * np.linalg.solve(covariance, model.weights_[own, depth] - 0.45 * 0.7**depth)
    for *row, label in np.unique(np.column_stack((X, y)), axis=0):
        weight, own = weights[(row == X).all(axis=1) & (y == label)].sum(), np.eye(3)[label]
        terms = plain_terms(model, X, y, weights, np.array(row), own * min(weight, 1))
        error = weight * (softmax(log_prior + model.model_.bias + np.einsum("id,idc->c", model.weights_, terms)) - own)
        gradient, of_bias = gradient + terms @ error, of_bias + error
    assert max(abs(gradient).max(), abs(of_bias).max()) < 1e-4


def test_unseen_values_leave_the_prior():
    model = WeightedKDBClassifier().fit([["red"], ["red"], ["red"], ["blue"]], list("AAAB"))
    np.testing.assert_allclose(model.predict_proba([["green"]]), [[4 / 6, 2 / 6]])


def parity(n_rows):
    X = np.random.default_rng(0).integers(0, 2, (n_rows, 6))
    return X, X[:, :3].sum(axis=1) % 2


def noise(n_rows):
    rng = np.random.default_rng(0)
    return rng.integers(0, 4, (n_rows, 30)), rng.random(n_rows) < 0.3


DATA = {load.__name__: load(return_X_y=True) for load in (load_iris, load_wine, load_breast_cancer, load_digits)}
DATA |= {
    "parity": parity(400),
    "noise": noise(300),
    "much noise": noise(20_000),
    "xor": (parity(60)[0][:, :2], parity(60)[0][:, :2].sum(axis=1) % 2),
}


@pytest.mark.parametrize("name", DATA)
def test_it_is_not_worse_than_plain_kdb(name):
    weighted, plain = (
        -cross_val_score(c(), *DATA[name], cv=3, scoring="neg_log_loss").mean()
        for c in (WeightedKDBClassifier, KDBClassifier)
    )
    assert weighted <= max(1.05 * plain, plain + 0.01)


@pytest.mark.parametrize(("table", "passes"), [(discrete_table(), 2), (mixed_table(), 3)])
def test_passes(table, passes):
    reads = Counter()
    WeightedKDBClassifier().fit(counted(table, reads), "label")
    assert reads == {0: passes, 1: passes}


def test_parents_are_dropped_to_fit_and_the_sample_ignores_order(engine):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 10, (150_000, 8))
    table = pa.table({f"x{j}": X[:, j] for j in range(8)} | {"label": X[:, 0] + X[:, 1] > rng.integers(0, 18, len(X))})
    expected = WeightedKDBClassifier(max_table_size="400kB").fit(table, "label")
    assert 100e3 < expected.table_size_ <= 400e3
    assert (max(map(len, expected.parents_)), expected.coarsened_features_) == (3, [])
    model = engine.fit(WeightedKDBClassifier(max_table_size="400kB"), cut_up(table.sort_by("x3"), 10, 90_000))
    assert_same_model(model, expected, table[:1000])


def test_very_many_features_share_weights():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (400, 300))
    model = WeightedKDBClassifier(k=1).fit(X[:300], X[:300, 7])
    assert len(np.unique(model.weights_[model.order_[256:], 0])) == 1
    assert model.score(X[300:], X[300:, 7]) > 0.95


@pytest.mark.parametrize("amount", [1e-6, 1, 1e6])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_optimiser_converges_however_much_the_rows_weigh(n_classes, amount):
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(12, 3000, n_classes)).astype(np.float32) * (rng.random((12, 3000, 1)) < 0.3)
    terms[:, :, 0], terms[-1] = 0, terms[-2]  # only the penalty tells the last two apart
    labels, amounts = (3 * terms[:4].sum(axis=0) + rng.gumbel(size=terms.shape[1:])).argmax(axis=1), rng.random(3000)
    flat, start = terms[:, :, 1:].reshape(12, -1), np.full(12, 0.5)
    w = Regression(flat, np.zeros(n_classes), labels, amount * amounts, start, np.eye(12)).minimise()
    errors = amount * amounts[:, None] * (softmax(np.einsum("p,prc->rc", w, terms), axis=1) - np.eye(n_classes)[labels])
    assert abs(np.einsum("prc,rc->p", terms, errors) + 2 * (w - start)).max() < 1e-6 * max(amount, 1e-3)


@pytest.mark.parametrize("scale", [1e-12, 1e4, 1e12])
def test_order_does_not_matter_for_heavy_rows_that_are_easy_to_tell_apart(scale):
    rng = np.random.default_rng(0)
    X, weights = rng.integers(0, 4, (3000, 20)), rng.random(3000) * scale
    X[:, 10:], queries = X[:, [1]], rng.integers(0, 4, (200, 20))
    fits = (WeightedKDBClassifier(k=3).fit(X[::step], X[::step, 0], weights[::step]) for step in (1, -1))
    np.testing.assert_allclose(*(model.predict_proba(queries) for model in fits), rtol=0, atol=1e-9)


def test_a_class_of_one_row_under_hardly_any_smoothing():
    X, y = noise(300)
    y = np.append(2, y[1:])
    smooth, bare = (WeightedKDBClassifier(alpha=alpha).fit(X, y).predict_proba(X) for alpha in (1e-12, 1e-100))
    np.testing.assert_allclose(bare, smooth, atol=1e-6)
