"""`threshold` and `class_weight` change predictions with no refit, on every engine and in every saved form."""

from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import distbayes
from distbayes import AODEClassifier, NaiveBayesClassifier

from .helpers import cut_up, discrete_table, every_classifier

THREE = discrete_table()
FEATURES, IS_YES = THREE.drop("label"), THREE["label"].to_numpy() == "yes"
TWO = FEATURES.append_column("label", [IS_YES.astype(int)])


@pytest.mark.spark_too
def test_a_threshold_decides(engine):
    model = AODEClassifier().fit(TWO, "label")
    probabilities, likeliest = model.predict_proba(TWO)[:, 1], model.predict(TWO)
    threshold = np.quantile(probabilities, 0.3, method="lower")  # which some rows have exactly
    expected = probabilities >= model.set_params(threshold=threshold).threshold
    assert (expected != likeliest).any()
    np.testing.assert_array_equal(engine.predict(model, cut_up(TWO, 100)), expected)
    rows, accuracy = engine.load([TWO]), pytest.approx(np.mean(expected == IS_YES))
    assert model.score(rows) == accuracy
    assert model.evaluate(rows).accuracy == accuracy


@every_classifier
def test_class_weights_rescale_the_prior(classifier):
    model = classifier().fit(THREE, "label")
    scaled = model.predict_proba(THREE) * [0, 1, 4]
    weighted = model.set_params(class_weight={"yes": 4, "maybe": 0}).predict_proba(THREE)
    np.testing.assert_allclose(weighted, scaled / scaled.sum(axis=1, keepdims=True), atol=1e-12)
    balanced = model.set_params(class_weight="balanced").predict_proba(THREE)
    np.testing.assert_allclose(
        balanced, model.set_params(class_weight=None, class_prior=[1 / 3] * 3).predict_proba(THREE)
    )


@pytest.mark.parametrize(
    ("classes", "text"),
    [
        ([0, 1], "1"),
        ([0.0, 1.0], "1.0"),
        ([False, True], "true"),
        (["a", "array"], "array"),
        (["01", "1"], "1"),
        ([b"a", b"b"], "b"),
        ([date(2020, 1, 1), date(2021, 1, 1)], "2021-01-01"),
        ([Decimal(1), Decimal(2)], "2"),
    ],
    ids=str,
)
def test_classes_of_any_type_can_be_weighted_and_saved(tmp_path, classes, text):
    model = NaiveBayesClassifier().fit(FEATURES, pa.array(classes).take(IS_YES.astype(int)))
    scaled = model.predict_proba(FEATURES) * [1, 3]
    for key in (classes[1], model.classes_[1], text):
        model.set_params(class_weight={key: np.float32(3)}, threshold=0.2).save(tmp_path / "model")
        loaded = distbayes.load(tmp_path / "model")
        np.testing.assert_allclose(loaded.predict_proba(FEATURES), scaled / scaled.sum(axis=1, keepdims=True))
        assert loaded.threshold == 0.2


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"threshold": 0.3}, "threshold is for two classes, but there are 3"),
        ({"threshold": 30}, "threshold must be from 0 to 1"),
        ({"class_weight": {"Yes": 2}}, "names 'Yes', which is not a class of 'label'. The classes are 'maybe', 'no'"),
        ({"class_weight": {"yes": -1}}, "class_weight must be"),
        ({"class_weight": {"yes": 0, "no": 0, "maybe": 0}}, "rules out every class"),
    ],
    ids=str,
)
def test_bad_values_are_refused_before_and_after_a_fit(setting, message):
    with pytest.raises(ValueError, match=message):
        NaiveBayesClassifier(**setting).fit(THREE, "label")
    with pytest.raises(ValueError, match=message):
        NaiveBayesClassifier().fit(THREE, "label").set_params(**setting).predict(THREE)


def test_spark_saves_and_honours_both(spark, tmp_path):
    from distbayes.spark import BayesModel

    local = AODEClassifier().fit(TWO, "label")
    BayesModel.from_local(local).setClassWeight({np.int64(1): 3}).setThreshold(0.1).save(str(tmp_path / "model"))
    scored = BayesModel.load(str(tmp_path / "model")).transform(spark.createDataFrame(TWO)).select("prediction")
    expected = local.set_params(class_weight={1: 3}).predict_proba(TWO)[:, 1] >= 0.1
    np.testing.assert_array_equal(scored.toArrow()[0], expected)
    reversed_ = BayesModel.load(str(tmp_path / "model")).setPosLabel(0).transform(spark.createDataFrame(TWO))
    np.testing.assert_array_equal(reversed_.select("prediction").toArrow()[0], local.predict_proba(TWO)[:, 0] < 0.1)
