"""Adding and forgetting rows, the limit on memory, and the model's file."""

import copy

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import softmax

import distbayes
from distbayes import WeightedKDBClassifier

from ..helpers import ROOT
from ..test_model_file import replaced, rewrite
from .data import customers, excess_loss
from .plain import plain_scores

FIRST, MORE = customers(2000)[0], customers(6000, seed=1)[0]
STRANGE = pa.table(
    {
        "age": [None, 0.1, 0.2],
        "income": [1.0, None, 9.0],
        "noise": [0.0] * 3,
        "plan": ["0 first", None, "b"],
        "region": [-1, 2, 9],
        "shop": [None, 7919, 5],
        "label": [True, False, True],
    }
)


@pytest.fixture(scope="module")
def first():
    return WeightedKDBClassifier().fit(FIRST, "label")


@pytest.fixture
def model(first):
    return copy.copy(first)


def all_counts(model):
    return [[array.tolist() for array in vars(chain.counts).values()] for chain in model.model_.ensemble.chains]


def test_new_values_and_classes_are_counted_and_can_be_forgotten(tmp_path):
    old, new = (own.set_column(6, "label", [own["label"].to_numpy() + 1]) for own in (FIRST, STRANGE))
    new = new.set_column(6, "label", [[0, 1, 2]])
    model = WeightedKDBClassifier().fit(old, "label")
    before = model.predict_proba(old)
    model.partial_fit(new, "label").save(tmp_path / "model")
    model, both = distbayes.load(tmp_path / "model"), pa.concat_tables([old, new])
    expected = plain_scores(model, both, both["label"].to_numpy(), np.ones(len(both)), both[-8:])
    np.testing.assert_allclose(model.predict_proba(both[-8:]), softmax(expected, axis=1), atol=1e-9)
    np.testing.assert_allclose(model.forget(new, "label").predict_proba(old), before, atol=1e-9)


def test_a_sliding_window_of_categories_does_not_grow(model):
    for day in range(6):
        rows = FIRST[:20].set_column(3, "plan", [[f"day {day}"] * 20])
        model.partial_fit(rows, "label").forget(rows, "label")
    views = [view for chain in model.model_.ensemble.chains for view in chain.links.views]
    assert max(view.radix for view in views if view.column == 3) == 5


def test_added_rows_move_the_weights_and_forgotten_ones_leave_the_counts_as_they_were(model, first):
    weights = np.random.default_rng(0).uniform(0.5, 1.5, len(MORE))
    assert excess_loss(model.partial_fit(MORE, "label", sample_weight=weights)) < 0.98 * excess_loss(first)
    assert abs(model.weights_ - first.weights_).max() > 0.05
    assert all_counts(model.forget(MORE, "label", weights)) == all_counts(first)


def test_the_weights_learn_to_use_a_feature_that_begins_to_matter():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (8000, 2))
    y = np.append(rng.integers(0, 2, 1000), X[1000:, 1] // 2)
    model = WeightedKDBClassifier(k=0).fit(X[:1000], y[:1000]).partial_fit(X[1000:], y[1000:])
    assert model.evaluate(X[1000:], y[1000:]).log_loss < 0.05


def test_a_batch_of_one_class_does_not_wreck_the_weights(model, first):
    for label in (True, False):
        model.partial_fit(MORE.filter(MORE["label"].to_numpy() == label), "label")
    assert excess_loss(model) < excess_loss(first)


def test_rows_that_were_never_added_cannot_be_forgotten(model, first):
    with pytest.raises(ValueError, match="never added"):
        model.forget(MORE[:20], "label")
    assert model.model_ is first.model_


@pytest.mark.filterwarnings("ignore:The cuts and pooling were chosen")
def test_a_fit_leaves_room_and_an_update_past_the_limit_prunes():
    model = WeightedKDBClassifier(max_table_size="200kB").fit(FIRST, "label")
    assert 50e3 < model.table_size_ < 105e3
    before = excess_loss(model)
    model.set_params(max_table_size="100kB").partial_fit(customers(30_000, seed=2)[0], "label")
    assert 50e3 < model.table_size_ <= 100e3
    assert excess_loss(model) < before


def test_automatic_sizes_shrink_to_a_small_limit_and_fixed_ones_are_refused():
    model = WeightedKDBClassifier(max_table_size="8kB").fit(FIRST, "label")
    assert model.table_size_ <= 8000
    assert model.coarsened_features_ == ["age", "income", "noise", "shop"]
    with pytest.raises(ValueError, match="max_table_size"):
        WeightedKDBClassifier(max_table_size="8kB", n_bins=1000).fit(FIRST, "label")


def test_a_model_of_format_1_takes_updates_and_is_saved_anew(tmp_path):
    model = distbayes.load(ROOT / "tests/saved_models/v1/weighted-kdb.distbayes")
    rows = pq.read_table(ROOT / "tests/saved_models/v1/rows.parquet")
    before, labels = model.predict_proba(rows), model.predict(rows)
    model.partial_fit(rows[:10], labels[:10]).save(tmp_path / "model")
    model = distbayes.load(tmp_path / "model")
    assert abs(model.predict_proba(rows) - before).max() > 1e-6
    np.testing.assert_allclose(model.forget(rows[:10], labels[:10]).predict_proba(rows), before, atol=1e-9)


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("digits", lambda digits: digits + 1),
        ("columns", lambda columns: columns[::-1] + 1),
        ("radices", lambda radices: radices + 2**20),
        ("ends", lambda ends: ends + 1),
        ("cell_gaps", lambda gaps: gaps * 1000),
        ("cell_gaps", np.zeros_like),
        ("labels", lambda labels: labels + 1),
        ("amounts", np.negative),
        ("units", np.zeros_like),
        ("lengths", lambda lengths: lengths[1:]),
        ("bias_shares", np.ones_like),
        ("parents", lambda parents: parents + 6),
    ],
)
def test_parts_that_disagree_are_corrupt(tmp_path, first, part, change):
    first.save(tmp_path / "model")
    rewrite(tmp_path / "model", replaced(lambda document: document["learned"][part], change))
    with pytest.raises(ValueError, match="corrupt"):
        distbayes.load(tmp_path / "model")


def test_a_few_hundred_categories_have_not_outgrown_their_column(recwarn):
    shops = pa.table({"shop": [f"shop {row % 400}" for row in range(8000)], "label": np.arange(8000) % 400 < 100})
    model = WeightedKDBClassifier().fit(shops.sort_by("shop")[:4000], "label").partial_fit(shops, "label")
    assert len(model.categories_["shop"]) == 400
    assert not [warning for warning in recwarn if "fresh fit" in str(warning.message)]
