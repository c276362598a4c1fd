"""`evaluate` gives scikit-learn's figures, on every engine."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from distbayes import AODEClassifier, FlexibleNaiveBayes, NaiveBayesClassifier

from .helpers import cut_up, discrete_table, every_classifier, mixed_table


def assert_agrees(result, model, table, y, weights=None):
    chances, guesses, options = model.predict_proba(table), model.predict(table), {"sample_weight": weights}
    assert result.accuracy == pytest.approx(metrics.accuracy_score(y, guesses, **options))
    assert result.log_loss == pytest.approx(metrics.log_loss(y, chances, **options))
    areas = [metrics.roc_auc_score(y == label, chances[:, c], **options) for c, label in enumerate(model.classes_)]
    np.testing.assert_allclose([result.roc_auc, *result.class_roc_auc], [np.mean(areas), *areas], atol=1e-3)
    np.testing.assert_allclose(result.confusion_matrix, metrics.confusion_matrix(y, guesses, **options))
    precision, recall, *_ = metrics.precision_recall_fscore_support(y, guesses, zero_division=0, **options)
    np.testing.assert_allclose([result.precision, result.recall], [precision, recall])


@every_classifier
def test_figures_under_weights(engine, classifier):
    model, table = classifier().fit(mixed_table(), "label"), mixed_table(1500, seed=5)
    weights = np.random.default_rng(0).choice([0, 0.5, 2], len(table))
    result = model.evaluate(engine.load(cut_up(table.append_column("w", [weights]), 0, 400)), "label", "w")
    assert_agrees(result, model, table, table["label"].to_numpy(), weights)


@pytest.mark.parametrize("signal", [0.003, 1, 8])
def test_two_classes_with_many_distinct_probabilities(signal):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 200_000)
    X = rng.normal(signal * y[:, None], 1, (len(y), 2))
    model = FlexibleNaiveBayes(bandwidth=0.5).fit(X, y)
    result = model.evaluate(X, y)
    assert_agrees(result, model, X, y)
    observed, predicted = calibration_curve(y, model.predict_proba(X)[:, 1], n_bins=10)
    np.testing.assert_allclose(result.calibration[["observed", "predicted"]].T, [observed, predicted])
    assert result.calibration["rows"].sum() == result.n_rows == len(y)


@pytest.mark.spark_too
def test_drift_and_new_classes(engine):
    model = NaiveBayesClassifier().fit(pa.table({"x": list("ab"), "z": [1, 1], "label": list("BD")}), "label")
    table = pa.table({"x": ["a", "b", "new", None, "a"], "z": [1] * 5, "label": ["B", "D", "A", "C", None]})
    with pytest.warns(UserWarning, match="Left out 1 rows"):
        result = model.evaluate(engine.load(cut_up(table, 3)))
    assert (result.unseen, result.accuracy, result.classes.tolist()) == ({"x": 0.5, "z": 0}, 0.5, list("ABCD"))
    assert result.confusion_matrix.tolist() == [[0, 1, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    assert "Unseen values: x 50.00%" in repr(result)


def test_it_prints_readably_and_as_plain_text():
    table = discrete_table()
    labels = np.char.add(table["label"].to_numpy().astype(str), "\x1b[31m")
    text = repr(AODEClassifier().fit(table.drop("label"), labels).evaluate(table, labels))
    assert text.startswith("600 rows: accuracy 0.")
    assert "\x1b" not in text
    assert all(part in text for part in ("precision", "Confusion matrix", "Calibration", r"maybe\x1b[31m"))


def test_no_rows():
    with pytest.raises(ValueError, match="no rows to evaluate"):
        AODEClassifier().fit(discrete_table(), "label").evaluate(discrete_table()[:0])
