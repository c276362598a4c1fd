"""Settings that shape only the scores take effect with no refit, and the others wait for one."""

import numpy as np
import pytest

import distbayes
from distbayes import AODEClassifier, FlexibleNaiveBayes, KDBClassifier

from .helpers import mixed_table

TABLE, OTHERS = mixed_table(500), mixed_table(500, seed=5).set_column(0, "colour", [["new", "red"] * 250])


@pytest.mark.parametrize(
    ("classifier", "setting"),
    [
        (KDBClassifier, {"alpha": 7}),
        (KDBClassifier, {"class_prior": [0.8, 0.1, 0.1]}),
        (KDBClassifier, {"handle_unknown": "smooth"}),
        (AODEClassifier, {"min_count": 60}),
        (FlexibleNaiveBayes, {"bandwidth": 0.7}),
        (FlexibleNaiveBayes, {"min_bandwidth": 0.9}),
    ],
    ids=str,
)
def test_a_changed_score_setting_equals_a_refit(tmp_path, classifier, setting):
    model, expected = classifier().fit(TABLE, "label"), classifier(**setting).fit(TABLE, "label").predict_proba(OTHERS)
    assert not np.allclose(model.predict_proba(OTHERS), expected)
    model.set_params(**setting).save(tmp_path / "model")
    np.testing.assert_array_equal(model.predict_proba(OTHERS), expected)
    np.testing.assert_array_equal(distbayes.load(tmp_path / "model").predict_proba(OTHERS), expected)


@pytest.mark.parametrize("setting", [{"alpha": -1}, {"class_prior": [0.5, 0.5]}], ids=str)
def test_a_bad_score_setting_is_refused_and_can_be_undone(setting):
    model = KDBClassifier().fit(TABLE, "label")
    expected, before = model.predict(TABLE), model.get_params()
    with pytest.raises(ValueError, match=next(iter(setting))):
        model.set_params(**setting).predict(TABLE)
    np.testing.assert_array_equal(model.set_params(**before).predict(TABLE), expected)


def test_a_spark_model_takes_score_settings(spark, tmp_path):
    from distbayes.spark import BayesModel

    table = TABLE.select(["colour", "size", "label"])
    model = BayesModel.from_local(KDBClassifier(alpha=2).fit(table, "label"))
    assert model.getAlpha() == 2
    scored = model.setAlpha(30).transform(spark.createDataFrame(table)).select("probability").collect()
    expected = KDBClassifier(alpha=30).fit(table, "label").predict_proba(table)
    np.testing.assert_allclose([row[0] for row in scored], expected)
    with pytest.raises(ValueError, match="minCount does not apply"):
        model.setMinCount(3).to_local()
