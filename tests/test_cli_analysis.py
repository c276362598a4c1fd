"""Thresholds, reasons, drift and comparisons from the command line."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import distbayes
from distbayes import AODEClassifier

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
