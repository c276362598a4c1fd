import os
import shutil
from itertools import count
from types import SimpleNamespace

import dask
import numpy as np
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster
from hypothesis import HealthCheck, settings

from distbayes import AODEClassifier

from .helpers import SPARK_ENVIRONMENT, SPARK_SETTINGS, dask_frame, write_parts
from .spark.settings import QUICK_SPARK

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The tests' JVMs are too short-lived to repay the optimising compiler.
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.fixture(scope="session")
def cluster_client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def cluster(cluster_client):
    with dask.config.set(scheduler="dask.distributed"), cluster_client.as_current():
        yield cluster_client


class Engine:
    """Fits and scores a table that is given as its partitions."""

    def __init__(self, kind, folder, spark=None):
        self.spark = spark
        self.kind, self.folders = kind, (folder / f"data-{number}" for number in count())

    def load(self, parts):
        parts = [pa.table(part) for part in parts]
        if self.kind == "memory":
            return pa.concat_tables(parts, promote_options="permissive")
        if self.kind == "spark":
            return self.spark.createDataFrame(pa.concat_tables(parts, promote_options="permissive"))
        if self.kind == "dask-frame":
            return dask_frame([part.to_pandas() for part in parts])
        return write_parts(next(self.folders), parts)

    def fit(self, estimator, parts, label="label", weight=None):
        return estimator.fit(self.load(parts), label, weight)

    def predict(self, model, parts, method="predict"):
        result = getattr(model, method)(self.load(parts))
        if self.kind == "spark":
            return result.toArrow()[0].to_numpy() if method == "predict" else np.asarray(result.toArrow())
        return np.asarray(dask.compute(result)[0])

    def predict_proba(self, model, parts):
        return self.predict(model, parts, "predict_proba")


@pytest.fixture
def engine(request, tmp_path):
    return Engine(request.param, tmp_path, request.getfixturevalue("spark") if request.param == "spark" else None)


def pytest_generate_tests(metafunc):
    if "engine" in metafunc.fixturenames:
        kinds = ["memory", "path", "dask-frame"] + ["spark"] * bool(metafunc.definition.get_closest_marker("spark_too"))
        metafunc.parametrize("engine", kinds, indirect=True)


@pytest.fixture(scope="session")
def spark():
    """A classic session, or a Connect one if the environment asks, since one process cannot have both."""
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_ENVIRONMENT)
    builder = SparkSession.builder.config(map=SPARK_SETTINGS | QUICK_SPARK)
    session = (builder.remote if os.environ.get("DISTBAYES_TEST_CONNECT") else builder.master)(
        "local[2,2]"
    ).getOrCreate()
    yield session
    session.stop()


def pytest_configure(config):
    config.addinivalue_line("markers", "oldest_spark: also run on Spark 3.5, by `make test-spark-3.5`")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the tests that share a Spark session in one process.

    A job takes Spark a second, so of the tests that run for every classifier it gets those of AODE.
    """
    parameters = {item: getattr(item, "callspec", SimpleNamespace(params={})).params for item in items}
    items[:] = [
        i
        for i, p in parameters.items()
        if p.get("engine") != "spark" or p.get("classifier", AODEClassifier) is AODEClassifier
    ]
    for item in items:
        if "spark" in item.fixturenames or any(
            str(parameters[item].get(name)).startswith("spark") for name in ("engine", "flags")
        ):
            item.add_marker(pytest.mark.xdist_group("spark"))
        if not shutil.which("java") and ("spark" in item.fixturenames or "spark" in item.nodeid):
            item.add_marker(pytest.mark.skip("Spark needs Java 17"))
