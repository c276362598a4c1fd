"""Workers that die, or that have the wrong package."""

import os
import signal
import sys

import dask.dataframe as dd
import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client
from fsspec.implementations.local import LocalFileSystem

from distbayes import KDBClassifier
from distbayes.dask import scan_parquet

from ..helpers import assert_same_model, cut_up, mixed_table, write_parts
from ..test_cli import run
from .processes import free_port, running

TABLE = mixed_table(4000).drop("day")
PARTS = cut_up(TABLE, *range(500, 4000, 500))


def die_once(mark):
    """Kill this worker, if the mark is set, after it has already done part of its task."""
    try:
        mark.unlink()
    except FileNotFoundError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


class Deadly(LocalFileSystem):
    protocol = "deadly"

    def _open(self, path, *args, **kwargs):
        if path.endswith("part-5.parquet") and os.getpid() != self.storage_options["driver"]:
            die_once(self.storage_options["mark"])
        return super()._open(path, *args, **kwargs)

    @classmethod
    def _strip_protocol(cls, path):
        return LocalFileSystem._strip_protocol(str(path).removeprefix("deadly://"))


@pytest.mark.parametrize("kind", ["frame", "path"])
def test_a_killed_worker_changes_nothing(cluster, tmp_path, kind):
    mark, expected = tmp_path / "armed", KDBClassifier().fit(TABLE, "label")

    def read(number):
        if number == 5:
            die_once(mark)
        return PARTS[number].to_pandas()

    if kind == "frame":
        source = dd.from_map(read, range(len(PARTS)), meta=PARTS[0].to_pandas()[:0], enforce_metadata=False)
    else:
        fsspec.register_implementation("deadly", Deadly, clobber=True)
        source = scan_parquet(
            f"deadly://{write_parts(tmp_path / 'data', PARTS)}", storage_options={"driver": os.getpid(), "mark": mark}
        )
    for work in ("fit", "predict"):
        mark.touch()
        if work == "fit":
            assert_same_model(KDBClassifier().fit(source, "label"), expected, TABLE)
        else:
            np.testing.assert_array_equal(expected.predict_proba(source).compute(), expected.predict_proba(TABLE))
        assert not mark.exists()
        cluster.wait_for_workers(2)


def test_a_folder_that_grows_after_the_scan_gives_the_model_of_the_scan(tmp_path):
    scan = scan_parquet(write_parts(tmp_path, PARTS[:2]))
    pq.write_table(PARTS[2], tmp_path / "part-2.parquet")
    assert_same_model(
        KDBClassifier().fit(scan, "label"), KDBClassifier().fit(pa.concat_tables(PARTS[:2]), "label"), TABLE
    )
    write_parts(tmp_path, [TABLE])
    with pytest.raises(ValueError, match=r"part-0.parquet' .* changed after it was listed"):
        KDBClassifier().fit(scan, "label")


IMPOSTORS = {
    "no distbayes": "raise ModuleNotFoundError(\"No module named 'distbayes'\")",
    "distbayes 0.0.1": "__version__ = '0.0.1'",
}


@pytest.mark.parametrize("has", IMPOSTORS)
def test_a_dask_worker_with_the_wrong_package(tmp_path, monkeypatch, has):
    (tmp_path / "distbayes.py").write_text(IMPOSTORS[has])
    monkeypatch.chdir(tmp_path)
    loopback, port = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"), free_port()
    with (
        running("dask", "scheduler", "--port", port, *loopback),
        running("dask", "worker", f"127.0.0.1:{port}", "--no-nanny", *loopback, PYTHONPATH=str(tmp_path)),
        Client(f"127.0.0.1:{port}") as client,
    ):
        client.wait_for_workers(1)
        with pytest.raises(ImportError, match=f"worker at .* has {has}, but this process has distbayes"):
            KDBClassifier().fit(write_parts(tmp_path / "data", PARTS), "label")


def test_a_spark_executor_with_another_version(spark, monkeypatch):
    monkeypatch.setattr("distbayes.core.contracts.version.__version__", "99")
    with pytest.raises(ImportError, match="but the driver has 99"):
        KDBClassifier().fit(spark.createDataFrame(TABLE), "label")


def test_a_spark_executor_without_the_package(tmp_path):
    (tmp_path / "distbayes.py").write_text(IMPOSTORS["no distbayes"])
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH={tmp_path}:$PYTHONPATH exec {sys.executable} -P "$@"\n')
    python.chmod(0o755)
    fit = (
        "fit",
        write_parts(tmp_path / "data", PARTS),
        "--label",
        "label",
        "--output",
        tmp_path / "model",
        "--engine",
        "spark",
    )
    result = run(*fit, PYSPARK_PYTHON=str(python))
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "Error: A Spark executor has no distbayes" in result.stderr
