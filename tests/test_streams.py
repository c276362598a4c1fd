"""A stream that starts short ends as good as a fresh fit, and keeps raw rows only while it is short."""

import zipfile

import numpy as np
import pyarrow as pa
import pytest

import distbayes
from distbayes import KDBClassifier, NaiveBayesClassifier, WeightedKDBClassifier
from distbayes.core.data import kept_rows

from .helpers import assert_same_model, cut_up, every_classifier, mixed_table

TABLE, HOLDOUT = mixed_table(2000), mixed_table(1000, seed=7)


def streamed(model, parts, **arguments):
    for part in parts:
        model.partial_fit(part, "label", **arguments)
    return model


@every_classifier
def test_a_stream_that_starts_with_one_row_ends_near_a_fresh_fit(classifier):
    model = streamed(classifier(), cut_up(TABLE, 1, 2, 3, 5, 100, 110, 1000, 1700, 1900))
    assert model.evaluate(HOLDOUT).log_loss < 1.03 * classifier().fit(TABLE, "label").evaluate(HOLDOUT).log_loss
    assert model.n_kept_rows_ == model.model_.counts.totals.rows == len(TABLE)


@pytest.mark.spark_too
@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 500), ("MAX_BYTES", 50_000)])
def test_the_update_that_passes_a_limit_refits_and_drops_the_rows(engine, monkeypatch, limit, value):
    monkeypatch.setattr(kept_rows, limit, value)
    table = TABLE.select(["colour", "income", "shop", "label"])
    model = KDBClassifier().partial_fit(table[:100], "label")
    model.partial_fit(engine.load(cut_up(table[100:], 300)), "label")
    assert model.n_kept_rows_ == 0
    assert_same_model(model, KDBClassifier().fit(table, "label"), table)


@pytest.mark.parametrize("classifier", [NaiveBayesClassifier, WeightedKDBClassifier])
def test_fit_keeps_no_rows_and_says_when_its_cuts_are_outgrown(classifier):
    model = classifier().fit(TABLE[:100].select(["income", "label"]), "label")
    assert model.n_kept_rows_ == 0
    with pytest.warns(UserWarning, match="chosen by fit on only 100 rows"):
        streamed(model, cut_up(TABLE[100:], 400, 800, 1200))


def test_a_stream_goes_on_after_saving(tmp_path):
    weights = np.linspace(1, 2, len(TABLE))
    KDBClassifier().partial_fit(TABLE[:50], "label", sample_weight=weights[:50]).save(tmp_path / "model")
    model = distbayes.load(tmp_path / "model").partial_fit(TABLE[50:], "label", sample_weight=weights[50:])
    expected = KDBClassifier().fit(TABLE, "label", weights)
    np.testing.assert_allclose(model.predict_proba(HOLDOUT), expected.predict_proba(HOLDOUT), atol=1e-9)


def test_kept_rows_can_be_dropped():
    model = KDBClassifier().partial_fit(TABLE, "label").drop_kept_rows()
    assert model.n_kept_rows_ == 0
    assert_same_model(model, KDBClassifier().fit(TABLE, "label"), HOLDOUT)


def test_a_stream_knows_values_whatever_their_width():
    codes = np.tile([2**60 + 1, 2**60 + 2], 2)[:, None]
    model = NaiveBayesClassifier().partial_fit(codes, np.int8([0, 1, 0, 1]))
    model.partial_fit(codes.astype(np.uint64), [0, 1, 0, 300])
    assert (model.classes_.tolist(), model.predict(codes[:2]).tolist()) == ([0, 1, 300], [0, 1])
    rates = np.array([[0.1], [0.2], [0.3]])
    assert NaiveBayesClassifier().partial_fit(rates, [0, 1, 1]).forget(np.float32(rates[2:]), [1]).n_kept_rows_ == 2


def test_a_column_that_was_all_missing_takes_its_type_from_later_rows():
    shops, y = pa.array(np.arange(2000) % 40).dictionary_encode(), np.arange(2000) % 2
    model = NaiveBayesClassifier().partial_fit(pa.table({"shop": [np.nan] * 2000}), y)
    model.partial_fit(pa.table({"shop": shops[:10]}), y[:10]).partial_fit(pa.table({"shop": shops}), y)
    assert len(model.categories_["shop"]) == 40


def test_kept_rows_are_copies():
    X, y = np.arange(40.0)[:, None] / 2, np.arange(40) >= 20
    model = NaiveBayesClassifier().partial_fit(buffer := X[::2].copy(), y[::2])
    buffer[:] = X[1::2]
    assert_same_model(model.partial_fit(buffer, y[1::2]), NaiveBayesClassifier().fit(X, y), X)


def test_forgotten_rows_leave_the_model_and_its_file(tmp_path):
    secret = TABLE[:1].set_column(0, "colour", [["a secret"]])
    model = streamed(KDBClassifier(), [TABLE[:300], secret, TABLE[:100]]).forget(secret, "label")
    model.forget(TABLE[:100].to_pandas(), "label").save(tmp_path / "model")
    assert_same_model(model, KDBClassifier().fit(TABLE[:300], "label"), HOLDOUT)
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert not any(b"a secret" in archive.read(name) for name in archive.namelist())


def test_a_row_that_was_never_kept_cannot_be_forgotten():
    model = NaiveBayesClassifier().partial_fit([[0, 0], [1, 1], [0, 0], [1, 1]], [0, 0, 1, 1])
    with pytest.raises(ValueError, match="never added"):
        model.forget([[0, 1]], [0])
    assert model.forget([[0, 0]], [0], [0.5]).model_.counts.class_counts().tolist() == [1.5, 2]


def test_short_streams_merge_whatever_their_cuts():
    left, right = (KDBClassifier().partial_fit(part, "label") for part in cut_up(TABLE, 700))
    assert_same_model(left.merge(right), KDBClassifier().fit(TABLE, "label"), HOLDOUT)


def test_declared_classes_and_the_prior_outlast_refits():
    rows = pa.table({"x": np.arange(200) / 7, "label": np.arange(200) % 40})
    model = NaiveBayesClassifier(class_prior=np.full(50, 0.02))
    model.partial_fit(rows[:1], "label", classes=range(50))
    assert len(streamed(model, cut_up(rows[1:], 10, 25, 35, 100)).classes_) == 50


@pytest.mark.parametrize("method", ["partial_fit", "forget"])
@pytest.mark.parametrize("setting", [{"k": 3}, {"n_bins": 4}, {"max_categories": 2}, {"exclude": ["size"]}], ids=str)
def test_a_setting_that_an_update_cannot_follow_is_refused(method, setting):
    model = KDBClassifier(1).fit(TABLE, "label").set_params(**setting)
    with pytest.raises(ValueError, match=f"An update cannot change {next(iter(setting))} from"):
        getattr(model, method)(TABLE[:10], "label")
