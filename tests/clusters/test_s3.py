"""An S3 API on loopback."""

import logging
import zipfile
from io import BytesIO

import dask.dataframe as dd
import fsspec
import numpy as np
import pyarrow.parquet as pq
import pytest

import distbayes
import distbayes.spark
from distbayes import KDBClassifier
from distbayes.dask import scan_parquet
from distbayes.dask.provenance import scan_behind

from ..helpers import assert_same_model, cut_up, mixed_table, write_parts
from ..test_cli import call
from .processes import free_port, running, wait_for_port

TABLE = mixed_table()
SECRET = "dummy-secret-7f3a"


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    port = free_port()
    with running("moto_server", "--host", "127.0.0.1", "--port", port):
        wait_for_port(port)
        options = {"endpoint_url": f"http://127.0.0.1:{port}", "key": "dummy", "secret": SECRET}
        s3 = fsspec.filesystem("s3", **options)
        s3.mkdir("bucket")
        s3.put(
            write_parts(tmp_path_factory.mktemp("data"), cut_up(TABLE, 500, 1000)) + "/",
            "bucket/events/",
            recursive=True,
        )
        yield options


def test_a_cluster_fits_and_scores_and_the_secret_stays_out(cluster, options, caplog):
    caplog.set_level(logging.INFO)
    scan, expected = scan_parquet("s3://bucket/events", storage_options=options), KDBClassifier().fit(TABLE, "label")
    model = KDBClassifier().fit(scan, "label")
    np.testing.assert_array_equal(model.predict_proba(scan).compute(), expected.predict_proba(TABLE))
    for _ in range(2):
        model.save("s3://bucket/models/churn", storage_options=options)
    assert_same_model(distbayes.load("s3://bucket/models/churn", storage_options=options), expected, TABLE)
    with pytest.raises(ValueError, match="continuous") as failure:  # which the workers log, with their task
        KDBClassifier().fit(scan, "income")
    with zipfile.ZipFile(BytesIO(fsspec.filesystem("s3", **options).cat("bucket/models/churn"))) as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    logs = cluster.get_worker_logs()
    assert "Compute Failed" in str(logs)
    assert SECRET not in f"{saved}{logs}{cluster.get_scheduler_logs()}{caplog.text}{failure.value}{scan}"


def test_a_dask_frame_lends_its_options_to_the_direct_read(cluster, options):
    frame = dd.read_parquet("s3://bucket/events", storage_options=options)[["colour", "income", "label"]]
    assert scan_behind(frame).n_rows == len(TABLE)
    expected = KDBClassifier().fit(TABLE.select(frame.columns), "label")
    assert_same_model(KDBClassifier().fit(frame, "label"), expected, TABLE)


def test_the_command_publishes_to_a_bucket(options):
    flags = [f"--storage-option={key}={value}" for key, value in options.items()]
    call("fit", "s3://bucket/events", "--label", "label", "--model", "nb", "-o", "s3://bucket/nb", *flags)
    for keep in ("shop", "colour"):
        call(
            "predict",
            "s3://bucket/nb",
            "s3://bucket/events",
            "-o",
            "s3://bucket/out/scores",
            "--keep",
            keep,
            "--overwrite",
            *flags,
        )
    s3 = fsspec.filesystem("s3", **options)
    assert pq.read_table("bucket/out/scores", filesystem=s3)["colour"] == TABLE["colour"]
    assert s3.ls("bucket/out", refresh=True) == ["bucket/out/scores"]
    assert s3.exists("bucket/out/scores/_SUCCESS")


def test_spark_executors_read_the_bucket(spark, options):
    fitted = distbayes.spark.KDBClassifier().fit(
        distbayes.spark.scan_parquet(spark, "s3://bucket/events", storage_options=options)
    )
    assert_same_model(fitted.to_local(), KDBClassifier().fit(TABLE, "label"), TABLE)
