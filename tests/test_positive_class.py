"""Naming the positive class gives the results of recoding the labels so that it sorts last."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import distbayes
from distbayes import AODEClassifier, NaiveBayesClassifier, compare

from .helpers import cut_up, discrete_table
from .test_cli import call

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FEATURES, IS_FRAUD = discrete_table().drop("label"), discrete_table()["label"].to_numpy() == "maybe"
NAMED = FEATURES.append_column("label", [np.where(IS_FRAUD, "fraud", "legit")])
RECODED = FEATURES.append_column("label", [IS_FRAUD])


@pytest.mark.spark_too
def test_the_report_and_the_threshold_are_of_that_class(engine):
    named, recoded = AODEClassifier(pos_label="fraud").fit(NAMED, "label"), AODEClassifier().fit(RECODED, "label")
    report, expected = named.evaluate(engine.load(cut_up(NAMED, 100))), recoded.evaluate(RECODED)
    assert report.average_precision == pytest.approx(expected.average_precision)
    assert report.average_precision < report.class_average_precision[1]
    assert f"average precision {expected.average_precision:.4f} (of class fraud)" in repr(report)
    pd.testing.assert_frame_equal(report.calibration, expected.calibration)
    assert set(report.curves["class"]) == {"fraud"}
    threshold = report.best_threshold(costs=(1, 20))
    assert threshold == pytest.approx(expected.best_threshold(costs=(1, 20)))
    flagged = recoded.set_params(threshold=threshold).predict(RECODED)
    assert (flagged != (recoded.predict_proba(RECODED)[:, 1] > 0.5)).any()
    predicted = engine.predict(named.set_params(threshold=threshold), [NAMED])
    np.testing.assert_array_equal(predicted, np.where(flagged, "fraud", "legit"))


@pytest.mark.parametrize("pos_label", [False, np.False_, "false"], ids=repr)
def test_it_is_saved(pos_label, tmp_path):
    model = NaiveBayesClassifier(pos_label=pos_label, threshold=0.9).fit(RECODED, "label")
    model.save(tmp_path / "model")
    expected = model.predict_proba(RECODED)[:, 0] < 0.9
    np.testing.assert_array_equal(distbayes.load(tmp_path / "model").predict(RECODED), expected)


def test_a_comparison_is_of_that_class():
    expected = compare([NaiveBayesClassifier(), AODEClassifier()], RECODED, "label", groups="size", folds=2)
    for own, shared in ((None, "fraud"), ("fraud", None), ("legit", "fraud")):
        models = [NaiveBayesClassifier(pos_label=own), AODEClassifier()]
        result = compare(models, NAMED, "label", groups="size", folds=2, pos_label=shared)
        np.testing.assert_allclose(result.table, expected.table)
        pd.testing.assert_series_equal(result.base_rate, expected.base_rate)
        assert (result.best.pos_label, models[0].pos_label) == ("fraud", own)
    with pytest.raises(ValueError, match="differ in their pos_label"):
        compare([NaiveBayesClassifier(pos_label="fraud"), AODEClassifier(pos_label="legit")], NAMED, "label")


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.evaluate(NAMED),
        lambda model: model.set_params(threshold=0.2).predict(NAMED),
        lambda model: model.set_params(threshold=0.2).fit(NAMED, "label"),
        lambda model: compare([model], NAMED, "label"),
    ],
)
def test_a_common_class_is_not_taken_as_positive_in_silence(use):
    with pytest.warns(UserWarning, match="refer to 'legit'.*Set pos_label to 'fraud'"):
        use(NaiveBayesClassifier().fit(NAMED, "label"))
    use(NaiveBayesClassifier(pos_label="legit").fit(NAMED, "label"))


@pytest.mark.parametrize("classes", [("No", "Yes"), (0, 1), ("spam", "ham")], ids=str)
def test_usual_labels_need_no_setting(classes):
    labels = np.where(IS_FRAUD, *classes)
    report = NaiveBayesClassifier().fit(FEATURES, labels).evaluate(FEATURES, labels)
    assert report.classes[report.positive] == max(classes)


@pytest.mark.parametrize(
    ("table", "pos_label", "message"),
    [
        (NAMED, "Fraud", "pos_label names 'Fraud', which is not a class"),
        (NAMED, ["fraud"], "pos_label must be a class"),
        (discrete_table(), "yes", "pos_label is for two classes, but there are 3"),
    ],
)
def test_a_bad_one_is_refused(table, pos_label, message):
    with pytest.raises(ValueError, match=message):
        NaiveBayesClassifier(pos_label=pos_label).fit(table, "label")


def test_the_command_names_it_and_any_label_that_is_new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(NAMED, "data")
    pq.write_table(FEATURES.append_column("label", [np.where(IS_FRAUD, "Fraud", "legit")]), "respelt")
    call("fit", "data", "--label", "label", "--model", "nb", "--pos-label", "fraud", "-o", "model")
    assert "of the rows as fraud, with precision" in call("evaluate", "model", "data", "--best-threshold", "f1")
    with pytest.warns(UserWarning, match=r"labels include \['Fraud'\], which the model never saw"):
        call("evaluate", "model", "respelt")
    call("fit", "data", "--label", "label", "--model", "nb", "-o", "plain")
    assert "with the new classes ['Fraud']" in call("update", "plain", "--add", "respelt", "-o", "grown")
