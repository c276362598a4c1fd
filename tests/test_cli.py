"""The command, in processes of its own."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import distbayes
from distbayes import AODEClassifier
from distbayes.cli import app
from distbayes.cli.commands import Kind
from distbayes.core.models.catalogue import MODELS

from .helpers import ROOT, assert_same_model, discrete_table, environment

TABLE = discrete_table().append_column("id", [range(600)]).append_column("month", [np.arange(600) // 200])
COMMAND = Path(sys.executable).with_name("distbayes")


def run(*words, command=(COMMAND,), **variables):
    return subprocess.run(
        [*command, *map(str, words)], capture_output=True, text=True, env=environment(**variables), check=False
    )


def call(*words):
    """In this process, which is quicker. Gives what was printed."""
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_to_dataset(TABLE, "data", ["month"])
    AODEClassifier().fit(TABLE.drop("id"), "label").save("model")
    return tmp_path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(params=["threads", "cluster", "spark"])
def flags(request, monkeypatch):
    if request.param == "cluster":
        return ["--scheduler", request.getfixturevalue("cluster_client").scheduler.address]
    if request.param == "spark":
        monkeypatch.setattr(type(request.getfixturevalue("spark")), "stop", lambda self: None)  # other tests share it
        return ["--engine", "spark"]
    return []


def test_daily_work(folder, flags):
    data = folder / "data"
    call(
        "fit",
        data,
        "--label",
        "label",
        "-o",
        "first",
        "--model",
        "aode",
        "--alpha",
        2,
        "--exclude",
        "id",
        "--filter",
        "month in 0,1",
        *flags,
    )
    before = files(folder)
    call("update", "first", "--add", data, "--filter", "month>=2", "-o", "second", *flags)
    call("update", "second", "--forget", data, "--filter", "month=0", "-o", "third", *flags)
    assert before.items() <= files(folder).items()
    expected = AODEClassifier(alpha=2).fit(TABLE.drop("id").filter(pc.field("month") > 0), "label")
    assert_same_model(distbayes.load("third"), expected, TABLE)
    report = json.loads(call("evaluate", "third", data, "--json", *flags))
    assert report["log_loss"] == pytest.approx(expected.evaluate(TABLE).log_loss)
    call("predict", "third", data, "-o", "out", *flags)
    result = pq.read_table("out").sort_by("id")
    assert result.column_names == [*TABLE.column_names, "prediction", *(f"probability_{c}" for c in expected.classes_)]
    assert result.select(TABLE.column_names).to_pydict() == TABLE.to_pydict()
    assert result["prediction"].to_pylist() == expected.predict(TABLE).tolist()
    np.testing.assert_allclose(result.select([8, 9, 10]), expected.predict_proba(TABLE))
    assert (folder / "out/_SUCCESS").exists()


def test_a_catalog_table(spark, folder, monkeypatch):
    monkeypatch.setattr(type(spark), "stop", lambda self: None)
    spark.read.parquet(str(folder / "data")).createOrReplaceTempView("events")
    options = "--engine", "spark", "--table"
    call("fit", "events", "--label", "label", "-o", "new", "--model", "aode", "--exclude", "id", *options)
    assert_same_model(distbayes.load("new"), distbayes.load("model"), TABLE)
    with pytest.raises(ValueError, match="overlaps the input"):
        call("predict", "new", "events", "-o", "data", "--overwrite", *options)
    call("predict", "new", f"parquet.`{folder / 'data'}`", "-o", "out", "--filter", "month=1", *options)
    assert pq.read_table("out")["id"].to_pylist() == list(range(200, 400))


def test_csv_options(folder):
    (folder / "old.txt").write_bytes("made by hand\n007\tné\t-\n7\tno\t1\n".encode("cp1252"))
    options = (
        "encoding=cp1252 delimiter=tab skip_rows=1 header=false names=zip,y,n null_values=- types=zip:text,n:float"
    )
    call("fit", "old.txt", "--label", "y", "-o", "new", *(f"--csv-option={pair}" for pair in options.split()))
    model = distbayes.load("new")
    assert (model.categories_["zip"].tolist(), model.classes_.tolist()) == (["007", "7"], ["no", "né"])


def test_a_key_fitted_as_text_stays_text(folder, flags):
    AODEClassifier().fit(pa.table({"zip": ["007", "A1"], "label": ["near", "far"]}), "label").save("zips")
    pq.write_to_dataset(pa.table({"zip": ["007"], "label": ["near"]}), "new", ["zip"])
    assert json.loads(call("evaluate", "zips", folder / "new", "--json", *flags))["accuracy"] == 1


def test_the_default_model_and_inspection(folder):
    assert set(Kind.__args__) == set(MODELS)
    fitted = run("fit", "data", "--label", "label", "--output", "new", "--column", "colour", "--column", "town")
    assert (fitted.returncode, fitted.stdout.startswith("Fitted weighted-kdb on 600 rows and 2 features")) == (0, True)
    summary = json.loads(call("inspect", "new", "--json"))
    assert (summary["label"], summary["rows"], summary["features"][1]["treatment"]) == (
        "label",
        600,
        "9 categories, missing",
    )
    assert "accuracy" in call("evaluate", "new", "data")


def test_names_reach_the_terminal_as_text(folder):
    names = ["[bold]a[/bold]", ":smile:", "\x1b[31m'\""]
    AODEClassifier().fit(pa.table({name: [0, 1] for name in names}), ["[red]", "</b>"]).save("odd")
    text = call("inspect", "odd")
    assert all(name in text for name in ("[bold]a[/bold]", ":smile:", "\\x1b[31m'\"", "[red]", "</b>"))


def test_help_imports_nothing_heavy():
    result = run("-X", "importtime", "-m", "distbayes", "--help", command=[sys.executable])
    assert "predict" in result.stdout
    assert not any(name in result.stderr for name in ("numpy", "pyarrow", "sklearn", "dask"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit data --label lable -o new", "nearest names are: 'label'"),
        ("fit data --label label -o model", "already exists. Pass --overwrite"),
        ("fit data --label label -o data/new", "overlaps the input"),
        ("fit data --label label -o model/new", "Cannot write '.*model/new'"),
        ("fit data --label label -o new --model nb --k 2", "--k does not apply to --model nb"),
        ("fit data --label label -o new --filter month", "Cannot read the filter"),
        ("fit data --label label -o new --direct", "need --engine spark"),
        ("update model --add data -o ./model --overwrite", "overlaps the input"),
        ("update model --forget data --forget data/month=0 -o new", "every row"),
        ("predict model data/month=0 -o data --overwrite", "overlaps the input"),
        ("predict model data/*/*.parquet -o data/month=1 --overwrite", "overlaps the input"),
        ("predict model simplecache::file://data -o data --overwrite", "overlaps the input"),
        ("predict model data -o file://data --overwrite", "overlaps the input"),
        ("predict model data -o file:data --overwrite", "overlaps the input"),
        ("predict model data/* -o data/scores", "overlaps the input"),
        ("predict model data -o memory://out[1]", "must not hold"),
        ("fit data --label label -o new --filter month=>1", "Cannot read the filter"),
        ("update model --add data --forget data/month=0 --filter month=2 -o new", "no labelled rows that pass"),
        ("predict model data -o out --keep di", "'di' is not in the data"),
    ],
)
def test_mistakes_are_named_and_change_nothing(folder, words, message):
    before = files(folder)
    with pytest.raises((ValueError, OSError), match=message):
        call(*words.split())
    assert files(folder) == before


@pytest.mark.parametrize(
    ("words", "message"),
    [("inspect data/nothing", "No such file"), ("evaluate model data --engine spark", "needs Java 17")],
)
def test_an_error_is_one_line(folder, words, message):
    result = run(*words.split(), JAVA_HOME=str(folder))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr


def test_a_failed_prediction_leaves_the_old_output(folder):
    call("predict", "model", "data", "-o", "out", "--keep", "id")
    AODEClassifier(handle_unknown="error").fit(TABLE.drop("id")[:400], "label").save("strict")
    before = files(folder)
    with pytest.raises(FileExistsError):
        call("predict", "model", "data", "-o", "out")
    with pytest.raises(ValueError, match="'month' holds 2"):
        call("predict", "strict", "data", "-o", "out", "--overwrite")
    assert {path: data for path, data in files(folder).items() if ".staging" not in str(path)} == before
    call("predict", "model", "data/month=1", "-o", "out", "--overwrite", "--keep", "id")
    assert pq.read_table("out")["id"].to_pylist() == list(range(200, 400))


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_prediction_leaves_the_old_output(folder, sent):
    call("predict", "model", "data", "-o", "out")
    before = files(folder / "out")
    pq.write_table(pa.concat_tables([TABLE] * 5000), "large")
    with subprocess.Popen([COMMAND, "predict", "model", "large", "-o", "out", "--overwrite"]) as process:
        while not list(folder.glob(".out.staging*/*")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(sent)
    assert process.returncode
    assert files(folder / "out") == before
    assert not list(folder.glob(".out*/_SUCCESS"))


def test_under_spark_submit(folder):
    command = (
        "spark-submit",
        "--master",
        "local[1]",
        "--conf",
        "spark.ui.enabled=false",
        ROOT / "cluster_configs/spark/distbayes_command.py",
    )
    result = run("evaluate", "model", "data", "--engine", "spark", "--json", command=command)
    assert json.loads(result.stdout)["accuracy"] == distbayes.load("model").score(TABLE)


def test_predictions_keep_a_named_index(folder):
    TABLE.to_pandas().set_index("id").to_parquet("indexed", index=True)
    call("predict", "model", "indexed", "-o", "out")
    assert pq.read_table("out")["id"] == TABLE["id"]
