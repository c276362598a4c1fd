"""Thresholds, reasons, drift and comparisons from the command line."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import distbayes
from distbayes import AODEClassifier, KDBClassifier, NaiveBayesClassifier, compare
from distbayes.cli import app

from .helpers import discrete_table
from .test_cli import call

TABLE = discrete_table().drop("label").append_column("label", [(discrete_table()["label"].to_numpy() == "no") * 1])


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(TABLE, "data")
    (model := AODEClassifier().fit(TABLE, "label")).save("model")
    return model


def test_a_quoted_comma_separates_nothing():
    towns = ["Portland, OR", "Portland", "OR", "O'Fallon", "L'Aquila"]
    pq.write_table(TABLE.set_column(3, "town", [np.repeat(towns, [100, 200, 270, 20, 10])]), "towns")
    report = call("evaluate", "model", "towns", "--filter", "town in 'Portland, OR', O'Fallon,L'Aquila", "--json")
    assert json.loads(report)["n_rows"] == 130


def test_an_update_can_raise_the_table_limit():
    AODEClassifier(max_table_size=6000).fit(TABLE, "label").save("small")
    pq.write_table(TABLE.set_column(3, "town", [[f"new {n % 100}" for n in range(600)]]), "more")
    with pytest.raises(ValueError, match="max_table_size"):
        call("update", "small", "--add", "more", "-o", "larger")
    call("update", "small", "--add", "more", "--max-table-size", "1MB", "-o", "larger")
    assert distbayes.load("larger").max_table_size == "1MB"


def test_a_threshold_is_found_saved_and_honoured(model):
    options = "--class-weight", "1=0.5", "--best-threshold", "costs=1,20"
    threshold = json.loads(call("evaluate", "model", "data", *options, "--json"))["best_threshold"]
    assert f"Best threshold: {threshold}, which flags" in call("evaluate", "model", "data", *options)
    assert threshold == model.set_params(class_weight={1: 0.5}).evaluate(TABLE).best_threshold(costs=(1, 20))
    call("update", "model", "--class-weight", "1=0.5", "--threshold", threshold, "-o", "tuned")
    call("predict", "tuned", "data", "--reasons", 2, "--toward", 1, "-o", "scores")
    scores, expected = pq.read_table("scores"), model.set_params(threshold=threshold).reasons(TABLE, 2, toward=1)
    assert scores.column_names[5:9] == ["prediction", "probability_0", "probability_1", "reason_1"]
    for name in expected:
        assert scores[name].to_pylist() == expected[name].to_numpy(object, na_value=None).tolist()


def test_drift_can_fail_a_job():
    pq.write_table(TABLE.drop("label").set_column(0, "colour", [["pink"] * 600]), "moved")
    assert "0 of 4 features" in call("drift", "model", "data", "--fail-above", 0.25)
    assert CliRunner().invoke(app, ["drift", "model", "moved"]).exit_code == 0
    failed = CliRunner().invoke(app, ["drift", "model", "moved", "--fail-above", "0.25", "--json"])
    assert (failed.exit_code, failed.stderr) == (3, "The PSI is above 0.25 for colour.\n")
    assert json.loads(failed.stdout)["table"][0]["unseen"] == 1


def test_compare_saves_the_best():
    models = "--model", "nb exclude=colour,size", "--model", "kdb n-bins=3", "--k", 1, "--alpha", 2
    report = json.loads(
        call("compare", "data", "--label", "label", *models, "--groups", "town", "-o", "best", "--json")
    )
    estimators = [NaiveBayesClassifier(alpha=2, exclude=["colour", "size"]), KDBClassifier(1, alpha=2, n_bins=3)]
    expected = compare(estimators, TABLE, "label", groups="town")
    assert [row["model"] for row in report["table"]] == ["kdb n-bins=3", "nb exclude=colour,size"]
    assert [row["log_loss"] for row in report["table"]] == pytest.approx(expected.table["log_loss"].tolist())
    np.testing.assert_allclose(distbayes.load("best").predict_proba(TABLE), expected.best.predict_proba(TABLE))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model", "forest"], "must start with one of"),
        (["--model", "kdb depth=3"], "'depth' in --model"),
        (["--model", "nb k=3"], "does not apply"),
        (["--model", "nb", "--k", 3], "applies to none"),
        (["-o", "data", "--overwrite"], "overlaps the input"),
    ],
)
def test_mistakes_in_a_comparison(words, message):
    with pytest.raises(ValueError, match=message):
        call("compare", "data", "--label", "label", *words)
