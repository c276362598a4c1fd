"""An S3 API on loopback."""

import logging
import zipfile
from collections import defaultdict
from io import BytesIO
from types import SimpleNamespace
from urllib.parse import urlsplit

import dask.dataframe as dd
import fsspec
import numpy as np
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import distbayes
import distbayes.spark
from distbayes import KDBClassifier, NaiveBayesClassifier
from distbayes.cli.publishing import RemoteFolder
from distbayes.core.storage.destination import Destination
from distbayes.dask import scan_parquet
from distbayes.dask.provenance import scan_behind

from ..helpers import assert_same_model, cut_up, mixed_table, write_parts
from ..test_cli import call
from .object_store import Gate, limited_to, serving

TABLE = mixed_table()
SECRET = "dummy-secret-7f3a"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with serving(gate := Gate()) as url:
        options = {"endpoint_url": url, "key": "dummy", "secret": SECRET}
        s3, data = fsspec.filesystem("s3", **options), tmp_path_factory.mktemp("data")
        s3.mkdir("bucket")
        write_parts(data, cut_up(TABLE, 500, 1000))
        for folder in ("bucket/events/", "bucket/team/events/"):
            s3.put(f"{data}/", folder, recursive=True)
        NaiveBayesClassifier().fit(TABLE, "label").save("s3://bucket/team/nb", storage_options=options)
        yield SimpleNamespace(gate=gate, options=options, s3=s3)
        s3.invalidate_cache()
        s3.rm("bucket", recursive=True)  # Moto's buckets outlive its server, and a process may set this up again


@pytest.fixture
def gate(store):
    yield store.gate
    store.gate.answer = lambda request: None


@pytest.fixture
def options(store):
    return store.options


@pytest.fixture
def command(options):
    return lambda *words: call(*words, *(f"--storage-option={key}={value}" for key, value in options.items()))


@pytest.fixture
def predict(command):
    return lambda output, keep="colour": command(
        "predict", "s3://bucket/team/nb", "s3://bucket/team/events", "-o", output, "--keep", keep, "--overwrite"
    )


def objects(store, folder):
    store.s3.invalidate_cache()
    keys = store.s3.call_s3("list_objects_v2", Bucket="bucket", Prefix=folder).get("Contents", [])
    return {own["Key"].removeprefix(folder): own["ETag"] for own in keys}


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


def test_the_command_publishes_to_a_bucket_with_folder_markers(store, predict):
    for marker in ("out/", "out/scores/"):
        store.s3.call_s3("put_object", Bucket="bucket", Key=marker)
    for keep in ("shop", "colour"):
        predict("s3://bucket/out/scores", keep)
    marker, success, *parts = objects(store, "out/scores/")
    assert (marker, success, {part[:5] for part in parts}) == ("", "_SUCCESS", {"part-"})
    result = pq.read_table([f"bucket/out/scores/{part}" for part in parts], filesystem=store.s3)
    assert (result["colour"], "shop" in result.column_names) == (TABLE["colour"], False)
    assert store.s3.ls("bucket/out", refresh=True)[-1:] == ["bucket/out/scores"]


def test_a_role_limited_to_one_prefix_reads_saves_and_predicts(store, gate, command, predict):
    gate.answer = limited_to("bucket", "team/")
    command("fit", "s3://bucket/team/events", "--label", "label", "--model", "nb", "-o", "s3://bucket/team/new")
    for output in ("scores", "scores", "scores.csv"):
        predict(f"s3://bucket/team/{output}")
    assert {"new", "scores/_SUCCESS", "scores.csv"} <= objects(store, "team/").keys()
    assert store.s3.cat("bucket/team/scores.csv").count(b"\n") == 1 + len(TABLE)
    with pytest.raises(PermissionError, match="Cannot write 'bucket/other/scores'"):
        predict("s3://bucket/other/scores")


def test_a_role_limited_to_the_output_itself(store, gate, command, tmp_path):
    NaiveBayesClassifier().fit(TABLE, "label").save(tmp_path / "model")
    gate.answer = limited_to("bucket", "drop/")
    for _ in range(2):
        command(
            "predict",
            tmp_path / "model",
            write_parts(tmp_path / "in", [TABLE]),
            "-o",
            "s3://bucket/drop",
            "--overwrite",
        )
    assert len(objects(store, "drop/")) == 2


def test_no_bucket_is_ever_created(gate, options, predict):
    gate.requests.clear()
    with pytest.raises(FileNotFoundError, match="Cannot write 'mistyped/model'"):
        NaiveBayesClassifier().fit(TABLE, "label").save("s3://mistyped/model", storage_options=options)
    for output in ("scores", "scores.csv"):
        with pytest.raises(FileNotFoundError, match="Cannot write 'mistyped/scores"):
            predict(f"s3://mistyped/{output}")
    assert not {("PUT", "/mistyped"), ("PUT", "/mistyped/")} & set(gate.requests)


FAULTS = {  # the request that fails, and how
    "one old key cannot be deleted": ("DELETE", "/old-2", 403),
    "its deletion is passed over": ("DELETE", "/old-2", 204),
    "a backup cannot be made": ("PUT", "old-2.bak", 403),
    "a new part cannot be copied": ("PUT", "/part-00000", 403),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_exchange_leaves_the_old_output(store, gate, predict, fault):
    folder, (method, key, status) = f"faults/{list(FAULTS).index(fault)}/", FAULTS[fault]
    store.s3.pipe({f"bucket/{folder}{name}": name.encode() for name in ("old-1", "old-2", "a/old-3", "_SUCCESS")})
    before = objects(store, folder)
    gate.answer = lambda request: status if request.method == method and key in request.path else None
    with pytest.raises(OSError, match=f"Cannot write 'bucket/{folder[:-1]}'"):
        predict(f"s3://bucket/{folder}")
    assert objects(store, folder) == before


def test_when_the_old_output_cannot_be_put_back_its_copies_stay(store, gate, predict):
    store.s3.pipe({"bucket/broken/old": b"old", "bucket/broken/_SUCCESS": b""})
    gate.answer = lambda request: 403 if request.method == "PUT" and "/broken/." not in request.path else None
    with pytest.raises(OSError, match=r"kept in that folder as \.old-.*-NAME\.bak"):
        predict("s3://bucket/broken")
    assert [name[14:] for name in objects(store, "broken/")] == ["_SUCCESS.bak", "old.bak"]


def test_a_command_that_meets_another_s_exchange_is_refused(store, gate, options, predict):
    rival = RemoteFolder(Destination.at("s3://bucket/race", options), True, "parquet")
    store.s3.pipe(part := rival.stage().prefix.path + "part", b"rival")
    outcomes = []

    def intervene(request):
        if request.method == "PUT" and "/race/part-00000" in request.path:
            try:
                rival.publish([part])
            except FileExistsError as error:
                outcomes.append(str(error))

    gate.answer = intervene
    predict("s3://bucket/race")
    rival.clean_up()
    assert ["another command is publishing" in outcome for outcome in outcomes] == [True]
    assert pq.read_table("bucket/race", filesystem=store.s3)["colour"] == TABLE["colour"]


class Hosts(MemoryFileSystem):
    """As with HDFS or Azure, the URL's host moves into the options, and chooses the store."""

    protocol, stores = "hosts", defaultdict(dict)

    def __init__(self, host="default"):
        super().__init__()
        self.store, self.pseudo_dirs = self.stores[host], [""]

    @classmethod
    def _strip_protocol(cls, path):
        return urlsplit(path).path

    @staticmethod
    def _get_kwargs_from_urls(url):
        return {"host": urlsplit(url).hostname}


def test_an_output_keeps_its_host(tmp_path):
    fsspec.register_implementation("hosts", Hosts, clobber=True)
    data = write_parts(tmp_path, [TABLE])
    call("fit", data, "--label", "label", "--model", "nb", "-o", "hosts://eu/models/nb")
    call("predict", "hosts://eu/models/nb", data, "-o", "hosts://us/scores")
    written = {host: sorted(path[:12] for path in store) for host, store in Hosts.stores.items()}
    assert written == {"eu": ["/models/nb"], "us": ["/scores/_SUC", "/scores/part"]}


def test_spark_executors_read_the_bucket(spark, options):
    fitted = distbayes.spark.KDBClassifier().fit(
        distbayes.spark.scan_parquet(spark, "s3://bucket/events", storage_options=options)
    )
    assert_same_model(fitted.to_local(), KDBClassifier().fit(TABLE, "label"), TABLE)
