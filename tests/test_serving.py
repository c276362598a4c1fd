"""Pickles, MLflow, the example service, and the manual's page on them."""

import copy
import doctest
import json
import pickle
import pickletools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import skops.io

import distbayes
from benchmarks import serving, timing
from distbayes import KDBClassifier

from .helpers import ROOT, assert_same_model, environment, every_classifier, mixed_table
from .test_docs import folders, run_blocks  # noqa: F401
from .test_records import as_json

TRAIN = mixed_table(400)


@every_classifier
def test_a_serialised_estimator_names_no_class_but_its_own(classifier):
    model = classifier(class_weight={"yes": 2}, n_jobs=1).fit(TRAIN, "label")
    model.predict(as_json(TRAIN[:1]))
    name, dumped = f"distbayes.{classifier.__name__}", skops.io.dumps(model)
    assert skops.io.get_untrusted_types(data=dumped) == [name]
    operations = pickletools.genops(pickle.dumps(model, protocol=3))
    assert [found.replace(" ", ".") for operation, found, _ in operations if operation.name == "GLOBAL"] == [name]
    for loaded in (skops.io.loads(dumped, trusted=[name]), pickle.loads(pickle.dumps(model))):
        assert loaded.get_params() == model.get_params()
        assert_same_model(loaded, model, TRAIN)


def test_a_pickle_that_lacks_later_parameters_and_holds_an_earlier_format():
    saved = ROOT / "tests/saved_models/v1/kdb.distbayes"
    expected, unpickled = distbayes.load(saved), object.__new__(KDBClassifier)
    parameters = {name: value for name, value in expected.get_params().items() if name != "threshold"}
    unpickled.__setstate__(parameters | {"model_": saved.read_bytes()})
    assert_same_model(unpickled, expected, {})


def test_copies_share_the_model_but_not_later_changes():
    model = KDBClassifier(exclude=["shop"]).fit(TRAIN, "label")
    copied = copy.deepcopy(model)
    assert copy.copy(model).model_ is copied.model_ is model.model_
    copied.partial_fit(TRAIN, "label").exclude.append("day")
    assert (model.exclude, model.model_.counts.totals.rows) == (["shop"], len(TRAIN))
    assert not hasattr(pickle.loads(pickle.dumps(KDBClassifier())), "model_")


def test_the_examples_in_the_classifiers_docstrings():
    """pytest's own search passes over them, since they give the package as their module."""
    runner, public = doctest.DocTestRunner(), [getattr(distbayes, name) for name in distbayes.__all__]
    for classifier in filter(lambda own: hasattr(own, "model_type"), public):
        runner.run(doctest.DocTestParser().get_doctest(classifier.__doc__, {}, classifier.__name__, None, None))
    assert runner.tries
    assert not runner.failures


def test_the_manual_and_mlflow(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    run_blocks("docs/serving.md")
    import mlflow.pyfunc

    rows = [{"plan": "paid", "age": age} for age in (20, 79)]
    expected = distbayes.load("churn.distbayes").predict(rows)
    np.testing.assert_array_equal(mlflow.pyfunc.load_model("churn-mlflow").predict(rows), expected)


def test_the_example_service(tmp_path):
    model, records = KDBClassifier().fit(TRAIN, "label"), as_json(TRAIN[:12])
    model.save(tmp_path / "model")
    command = [sys.executable, ROOT / "examples/service.py", tmp_path / "model", "--port", "0"]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as service:
        try:
            url = urlsplit(service.stdout.readline().split()[-1])
            assert url.hostname == "127.0.0.1"

            def post(body):
                connection = HTTPConnection(url.netloc, timeout=60)
                connection.request("POST", url.path, json.dumps(body))
                with connection.getresponse() as response:
                    return response.status, json.load(response)

            with ThreadPoolExecutor(4) as pool:
                singly = [answer for _, (answer,) in pool.map(post, records)]
            status, together = post(records)
            wrong_type, not_a_record = post({"income": "high"}), post(str(tmp_path))
        finally:
            service.terminate()
    assert (status, together) == (200, singly)
    assert [answer["label"] for answer in singly] == model.predict(records).tolist()
    np.testing.assert_allclose([[*answer["probabilities"].values()] for answer in singly], model.predict_proba(records))
    assert wrong_type[0] == not_a_record[0] == 400
    assert "'income'" in wrong_type[1]["error"]
    assert "JSON object" in not_a_record[1]["error"]


def test_the_benchmark_runs(monkeypatch):
    monkeypatch.setattr(timing, "SECONDS_EACH", 0)
    figures = serving.figures(TRAIN, "label", KDBClassifier(), with_peer=False)
    assert float(figures["ONNX: largest error"]) < 1e-5
