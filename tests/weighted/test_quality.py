"""Accuracy and calibration, on ordinary data and under whatever weights and repeats users bring."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.model_selection import cross_val_score

from distbayes import KDBClassifier, NaiveBayesClassifier, WeightedKDBClassifier
from distbayes.core.models.weighted.learning import columns, drawing, examples

from .data import customers, excess_loss


def fit(table, weights=None, **parameters):
    return WeightedKDBClassifier(**parameters).fit(table, "label", weights)


def test_accuracy_and_calibration_on_more_rows_than_the_sample_holds():
    model = fit(customers(300_000)[0])
    assert model.model_.counts.totals.rows > drawing._MAX_ROWS
    assert excess_loss(model) < 1.008
    table, truth = customers(50_000, seed=1)
    predicted = model.predict_proba(table)[:, 1]
    tenths = (predicted * 10).astype(int)
    assert abs(np.bincount(tenths, predicted - truth) / np.bincount(tenths)).max() < 0.01


TRAIN = customers(4000)[0]
LABELS = TRAIN["label"].to_numpy()
RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def plain():
    return fit(TRAIN)


@pytest.mark.parametrize(("copies", "weight"), [(1, 100.0), (1, 0.37), (1, 1e90), (3, None)])
def test_the_same_weight_or_number_of_copies_for_every_row_changes_nothing(plain, copies, weight):
    table = pa.concat_tables([TRAIN] * copies)
    model = fit(table, weight and np.full(len(table), weight))
    np.testing.assert_allclose(model.predict_proba(TRAIN), plain.predict_proba(TRAIN), atol=0.005)


@pytest.mark.parametrize(
    ("rows", "weights", "slack"),
    [
        pytest.param(np.arange(4000), RANDOM.lognormal(3, 0.7, 4000), 1.05, id="importance"),
        pytest.param(np.arange(4000), RANDOM.integers(1, 20, 4000), 1.05, id="whole weights"),
        pytest.param(RANDOM.integers(0, 4000, 20_000), None, 1.05, id="bootstrap"),
        pytest.param(
            kept := np.flatnonzero(LABELS | (np.arange(4000) % 3 == 0)), 3 - 2 * LABELS[kept], 1.08, id="thin"
        ),
    ],
)
def test_uneven_weights_and_copies_do_not_give_labels_away(plain, rows, weights, slack):
    assert excess_loss(fit(TRAIN.take(rows), weights)) < slack * excess_loss(plain)


@pytest.mark.parametrize("by_copies", [False, True])
def test_a_class_that_is_weighted_up_has_its_odds_raised_as_much(plain, by_copies):
    weights = np.where(LABELS, 20, 1)
    model = fit(TRAIN.take(np.repeat(np.arange(4000), weights))) if by_copies else fit(TRAIN, weights)
    assert excess_loss(model.set_params(class_weight={True: 1 / 20})) < 1.02 * excess_loss(plain)


def test_rows_that_are_shared_between_labels(plain):
    table, truth = customers(4000)
    twice = pa.concat_tables([table.set_column(6, "label", [[label] * 4000]) for label in (False, True)])
    assert excess_loss(fit(twice, np.append(1 - truth, truth))) < excess_loss(plain)


@pytest.mark.parametrize("as_weights", [False, True])
def test_rows_that_truly_recur_teach_their_own_rates(as_weights):
    rng = np.random.default_rng(0)
    X, rates = rng.integers(0, 3, (30_000, 3)), rng.uniform(0.05, 0.95, (3, 3, 3))
    rows, counts = np.column_stack((X, rng.random(len(X)) < rates[tuple(X.T)])), None
    if as_weights:
        rows, counts = np.unique(rows, axis=0, return_counts=True)
    predicted = WeightedKDBClassifier().fit(rows[:, :3], rows[:, 3], counts).predict_proba(X[:500])[:, 1]
    assert abs(predicted - rates[tuple(X[:500].T)]).max() < 0.05


def test_a_catalogue_whose_rows_recur_is_learnt_by_heart():
    rng = np.random.default_rng(0)
    products, kinds = rng.integers(0, 200, 6000), rng.integers(0, 2, 200)
    X = pd.DataFrame({"name": products.astype(str), "maker": (products % 50).astype(str), "price": products * 0.37})
    assert WeightedKDBClassifier().fit(X, kinds[products]).evaluate(X, kinds[products]).log_loss < 0.03


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(drawing, "_MAX_ROWS", 4096)
    monkeypatch.setattr(examples, "_MAX_EXAMPLES", 2048)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_row_that_is_half_the_data_is_in_the_sample(small_sample, weighted):
    rng = np.random.default_rng(0)
    is_active = rng.random(60_000) < 0.5
    y = rng.random(60_000) < np.where(is_active, 0.6, 0.2)
    X = (rng.random((60_000, 24)) < 0.3 + 0.15 * y[:, None]) * is_active[:, None] * 1
    model = WeightedKDBClassifier().fit(X, y, rng.uniform(1, 2, 60_000) if weighted else None)
    assert model.predict_proba(0 * X[:1])[0, 1] == pytest.approx(0.2, abs=0.02)


def test_a_class_far_rarer_than_the_sample_is_small(small_sample):
    def rows(n_rows, n_rare, rng):
        X, y = rng.integers(0, 6, (n_rows, 10)), np.arange(n_rows) < n_rare
        X[:n_rare, :7] *= rng.random((n_rare, 7)) < 0.5
        return X, y

    train, (X, y) = rows(200_000, 80, RANDOM), rows(20_000, 2000, RANDOM)
    weights = np.where(y, 80 / 2000, 200_000 / 18_000)
    ours, naive = (
        c().fit(*train).evaluate(X, y, weights).log_loss for c in (WeightedKDBClassifier, NaiveBayesClassifier)
    )
    assert ours < 1.08 * naive


def test_more_classes_than_have_biases_or_are_rivals():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 600, 7000)
    X = np.where(rng.random((7000, 6)) < 0.7, rng.integers(0, 8, (600, 6))[y], rng.integers(0, 8, (7000, 6)))
    ours, naive = (
        c().fit(X[:6000], y[:6000]).evaluate(X[6000:], y[6000:]).log_loss
        for c in (WeightedKDBClassifier, NaiveBayesClassifier)
    )
    assert ours < 1.05 * naive


def test_more_features_than_have_weights_of_their_own(monkeypatch):
    monkeypatch.setattr(columns, "MAX_MAJOR", 10)
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 4000)
    X = (rng.random((4000, 80)) < 0.42 + 0.16 * y[:, None]) * 1
    model, naive = (c().fit(X[:3000], y[:3000]) for c in (WeightedKDBClassifier, NaiveBayesClassifier))
    assert model.evaluate(X[3000:], y[3000:]).log_loss < 1.1 * naive.evaluate(X[3000:], y[3000:]).log_loss


def test_times_offer_their_hour_and_weekday_and_get_the_credit():
    rng = np.random.default_rng(0)
    moments = pd.Series(pd.to_datetime(rng.integers(0, 10**8, 3000), unit="s"))
    X, y = (
        pd.DataFrame({"when": moments, "noise": rng.random(3000)}),
        (moments.dt.hour < 9) ^ (moments.dt.day_of_week > 4),
    )
    model = WeightedKDBClassifier().fit(X[:2500], y[:2500])
    assert model.score(X[2500:], y[2500:]) > 0.98
    assert {"when (hour)", "when (weekday)"} <= {
        name for chain in model.chains_ for names, _ in chain for name in names
    }
    credits = model.explain(X[2500:]).abs().mean()
    assert credits["when"] > 10 * credits["noise"]


def test_whole_numbers_may_be_names():
    rng = np.random.default_rng(0)
    names, kinds = rng.choice(10**9, 500, replace=False), rng.integers(0, 2, 500)
    rows = rng.integers(0, 500, 6000)
    X = np.column_stack((names[rows], rng.random(6000)))
    assert WeightedKDBClassifier().fit(X[:5000], kinds[rows[:5000]]).score(X[5000:], kinds[rows[5000:]]) > 0.99


def parity(n_rows, n_bits, n_noise):
    X = np.random.default_rng(0).integers(0, 2, (n_rows, n_bits + n_noise))
    return X, X[:, :n_bits].sum(axis=1) % 2


SMALL = {load.__name__: load(return_X_y=True) for load in (load_iris, load_wine, load_breast_cancer, load_digits)}
SMALL |= {
    "parity": parity(400, n_bits=3, n_noise=3),
    "xor": parity(60, n_bits=2, n_noise=0),
    "noise": (RANDOM.integers(0, 4, (300, 30)), RANDOM.random(300) < 0.3),
}


@pytest.mark.parametrize("name", SMALL)
def test_on_small_data_it_is_not_worse_than_plain_kdb(name):
    ours, kdb = (
        -cross_val_score(c(), *SMALL[name], cv=3, scoring="neg_log_loss").mean()
        for c in (WeightedKDBClassifier, KDBClassifier)
    )
    assert ours <= max(1.05 * kdb, kdb + 0.01)


def test_unseen_values_leave_the_prior():
    model = WeightedKDBClassifier().fit([["red"], ["red"], ["red"], ["blue"]], list("AAAB"))
    np.testing.assert_allclose(model.predict_proba([["green"]]), [[4 / 6, 2 / 6]])


def test_the_attributes_describe_the_chains(plain):
    names, chains = plain.feature_names_in_.tolist(), plain.chains_
    together = [{name.removesuffix(" (value)") for link, _ in chain for name in link} for chain in chains]
    assert plain.edges_
    assert all(any({parent, child} <= members for members in together) for parent, child in plain.edges_)
    assert all(set(plain.parents_[j]) <= set(plain.order_[:place]) for place, j in enumerate(plain.order_))
    assert plain.weights_.sum() == pytest.approx(sum(weight for chain in chains for _, weight in chain))
    strongest = np.unravel_index(plain.dependencies_[3:5].argmax(), (2, 6))
    assert names[strongest[1]] in ("income", "plan", "region", "shop")
    assert max(map(len, fit(TRAIN, k=1).parents_)) == 1


def test_with_no_parents_each_feature_stands_alone():
    model = fit(TRAIN, k=0)
    assert all(len({name for link, _ in chain for name in link}) == 1 for chain in model.chains_)
    assert not model.edges_
    with pytest.raises(AttributeError, match="k=0"):
        _ = model.dependencies_
