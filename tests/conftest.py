import os
from itertools import count

import dask
import numpy as np
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster
from hypothesis import HealthCheck, settings

from .helpers import SPARK_ENVIRONMENT, SPARK_SETTINGS, dask_frame, write_parts

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cluster_client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def cluster(cluster_client):
    with dask.config.set(scheduler=cluster_client):
        yield cluster_client


class Engine:
    """Fits and scores a table that is given as its partitions."""

    def __init__(self, kind, folder):
        self.kind, self.folders = kind, (folder / f"data-{number}" for number in count())

    def load(self, parts):
        parts = [pa.table(part) for part in parts]
        if self.kind == "memory":
            return pa.concat_tables(parts, promote_options="permissive")
        if self.kind == "dask-frame":
            return dask_frame([part.to_pandas() for part in parts])
        return write_parts(next(self.folders), parts)

    def fit(self, estimator, parts, label="label", weight=None):
        return estimator.fit(self.load(parts), label, weight)

    def predict(self, model, parts, method="predict"):
        return np.asarray(dask.compute(getattr(model, method)(self.load(parts)))[0])

    def predict_proba(self, model, parts):
        return self.predict(model, parts, "predict_proba")


@pytest.fixture(params=["memory", "path", "dask-frame"])
def engine(request, tmp_path):
    return Engine(request.param, tmp_path)


@pytest.fixture(scope="session")
def spark():
    """A classic session, or a Connect one if the environment asks, since one process cannot have both."""
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_ENVIRONMENT)
    builder = SparkSession.builder.config(map=SPARK_SETTINGS)
    session = (builder.remote if os.environ.get("DISTBAYES_TEST_CONNECT") else builder.master)("local[2]").getOrCreate()
    yield session
    session.stop()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the tests that share a Spark session in one process."""
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("spark"))
