"""`evaluate` gives scikit-learn's figures, on every engine."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

from distbayes import AODEClassifier, FlexibleNaiveBayes, NaiveBayesClassifier
from distbayes.core.analysis.ranking import Ranking

from .helpers import cut_up, discrete_table, every_classifier, mixed_table


def assert_agrees(result, model, table, y, weights=None):
    chances, guesses, options = model.predict_proba(table), model.predict(table), {"sample_weight": weights}
    assert result.accuracy == pytest.approx(metrics.accuracy_score(y, guesses, **options))
    assert result.log_loss == pytest.approx(metrics.log_loss(y, chances, **options))
    areas = [metrics.roc_auc_score(y == label, chances[:, c], **options) for c, label in enumerate(model.classes_)]
    np.testing.assert_allclose([result.roc_auc, *result.class_roc_auc], [np.mean(areas), *areas], atol=1e-3)
    truth = y[:, None] == model.classes_
    precisions = metrics.average_precision_score(truth, chances, average=None, **options)
    np.testing.assert_allclose(result.class_average_precision, precisions, atol=1e-3)
    assert result.average_precision == pytest.approx(precisions[len(precisions) == 2 :].mean(), abs=1e-3)
    assert result.brier == pytest.approx(metrics.brier_score_loss(y, chances, **options))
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


@pytest.mark.parametrize("signal", [1, 3])
def test_one_positive_in_ten_thousand(signal):
    y = np.arange(300_000) % 10_000 == 0
    X = np.random.default_rng(0).normal(signal * y[:, None], 1, (len(y), 2))
    model = FlexibleNaiveBayes(bandwidth=1.0).fit(X[:50_000], y[:50_000])
    result, probabilities = model.evaluate(X, y), model.predict_proba(X)[:, 1]
    assert result.average_precision == pytest.approx(metrics.average_precision_score(y, probabilities), abs=1e-5)
    assert result.roc_auc == pytest.approx(metrics.roc_auc_score(y, probabilities), abs=1e-4)
    precision, recall, _ = metrics.precision_recall_curve(y, probabilities)
    flagged = model.set_params(threshold=result.best_threshold("f1")).predict(X)
    assert metrics.f1_score(y, flagged) == pytest.approx(max(2 * precision * recall / (precision + recall + 1e-30)))


@given(st.lists(st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=30), min_size=1, max_size=4))
def test_a_rounded_ranking_does_not_depend_on_the_batches(parts):
    def ranking_of(*batches):
        ranking = Ranking(cells=16)
        for batch in batches:
            ranking.add(*map(np.array, zip(*batch, strict=True)), np.ones(len(batch)))
        return ranking

    merged = Ranking(cells=16)
    for part in parts:
        merged.add_ranking(ranking_of(part))
    whole = vars(ranking_of([row for part in parts for row in part]).curve())
    np.testing.assert_equal(vars(merged.curve()), whole)
    np.testing.assert_equal(vars(ranking_of(*parts).curve()), whole)


@pytest.fixture(scope="module")
def two_classes():
    table = mixed_table(1500)
    X, y, weights = table.drop("label"), table["label"].to_numpy() == "no", np.random.default_rng(0).choice(3, 1500) + 1
    model = NaiveBayesClassifier(exclude=["town", "colour", "day"]).fit(X, y)
    return model.evaluate(X, y, weights), model.predict_proba(X)[:, 1], y, weights


def test_curves(two_classes):
    result, probabilities, y, weights = two_classes
    false_rate, recall, _ = metrics.roc_curve(y, probabilities, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose(result.curves[["false_positive_rate", "recall"]].T, [false_rate, recall])
    for point in result.curves[1::50].itertuples():
        flagged = probabilities >= point.threshold
        assert point.flagged == pytest.approx(np.average(flagged, weights=weights))
        assert point.precision == pytest.approx(np.average(y[flagged], weights=weights[flagged]))
        assert point.lift == pytest.approx(point.precision / np.average(y, weights=weights))
    assert 50 < len(result.to_dict()["curves"]) <= 101


@pytest.mark.parametrize(
    ("goal", "merit"),
    [
        ({}, lambda tp, fp, fn: 2 * tp / (2 * tp + fp + fn)),
        ({"precision": 0.8}, lambda tp, fp, fn: tp * (tp >= 0.8 * (tp + fp))),
        ({"recall": 0.9}, lambda tp, fp, fn: tp / (tp + fp) * (tp >= 0.9 * (tp + fn))),
        ({"costs": (1, 7)}, lambda tp, fp, fn: -fp - 7 * fn),
    ],
)
def test_no_threshold_is_better_than_the_best(two_classes, goal, merit):
    result, probabilities, y, weights = two_classes

    def merit_at(threshold):
        flagged = probabilities >= threshold
        return merit(weights[flagged & y].sum(), weights[flagged & ~y].sum(), weights[~flagged & y].sum())

    assert merit_at(result.best_threshold(**goal)) == pytest.approx(max(map(merit_at, probabilities)))


def test_thresholds_that_cannot_be_had():
    X, y = [["a"], ["a"], ["b"], ["b"]], [0, 1, 0, 0]
    model = NaiveBayesClassifier().fit(X, y)
    for rows, goal, message in [
        ((X, y), {"precision": 0.9}, "The highest is 0.5"),
        ((X, y), {"precision": 0.1, "recall": 0.1}, "only one"),
        ((X, y), {"costs": 3}, "two numbers"),
        ((X, [0] * 4), {}, "both classes"),
        ((X, [0, 1, 2, 0]), {}, "there are 3"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.evaluate(*rows).best_threshold(**goal)


@pytest.mark.spark_too
def test_unseen_values_and_new_classes(engine):
    model = NaiveBayesClassifier().fit(pa.table({"x": list("ab"), "z": [1, 1], "label": list("BD")}), "label")
    table = pa.table({"x": ["a", "b", "new", None, "a"], "z": [1] * 5, "label": ["B", "D", "A", "C", None]})
    with pytest.warns(UserWarning, match="Left out 1 row "):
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
