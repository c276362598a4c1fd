"""An S3 API on loopback, seen through a role that is limited to one prefix."""

import gzip

import fsspec
import pyarrow as pa
import pytest
from moto.server import ThreadedMotoServer
from s3fs import S3FileSystem

from distbayes.core.reading.formats import open_scan

from .tables import values
from .test_listing import parquet_bytes


class LimitedRole(S3FileSystem):
    protocol = "limited"

    async def _call_s3(self, method, *more, **arguments):
        if not arguments.get("Key", arguments.get("Prefix", "")).startswith("teams/ours/"):
            raise PermissionError(f"Access Denied to {method} {arguments}")
        return await super()._call_s3(method, *more, **arguments)


fsspec.register_implementation("limited", LimitedRole, clobber=True)


@pytest.fixture(scope="module")
def options():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    options = {"endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}", "key": "dummy", "secret": "dummy"}
    S3FileSystem(**options).mkdir("lake")
    yield options
    S3FileSystem(**options, skip_instance_cache=True).rm("lake", recursive=True)  # or it would outlive the server
    server.stop()


@pytest.fixture
def store(options):
    store = S3FileSystem(**options)
    yield store
    store.rm(store.find("lake"))


@pytest.mark.parametrize("path", ["", "/", "/*", "/k=?/*.parquet", "/**/*.parquet"])
def test_parquet(store, options, path):
    store.pipe({f"lake/teams/ours/k={k}/a.parquet": parquet_bytes(k) for k in (1, 2)})
    for marker in ("k=1/", "k=2"):  # as a console and as Hadoop mark a folder
        store.call_s3("put_object", Bucket="lake", Key=f"teams/ours/{marker}", Body=b"")
    scan = open_scan(f"limited://lake/teams/ours{path}", storage_options=options)
    assert values(scan) == values(scan, "k") == [1, 2]
    assert scan.urls == [f"limited://lake/teams/ours/k={k}/a.parquet" for k in (1, 2)]


def test_csv(store, options):
    store.pipe({"lake/teams/ours/a.csv": b"x\n1\n", "lake/teams/ours/b.csv.gz": gzip.compress(b"x\n2\n")})
    assert values(open_scan("limited://lake/teams/ours", storage_options=options)) == [1, 2]


def test_delta(store, options, tmp_path):
    deltalake = pytest.importorskip("deltalake")
    for number in (1, 2):
        deltalake.write_deltalake(tmp_path, pa.table({"x": [number]}), mode="overwrite")
    store.put(f"{tmp_path}/", "lake/teams/ours/", recursive=True)
    assert values(open_scan("limited://lake/teams/ours", storage_options=options)) == [2]


def test_what_is_forbidden_missing_or_changed_is_told_apart(store, options):
    with pytest.raises(PermissionError):
        open_scan("limited://lake/teams/theirs", storage_options=options)
    with pytest.raises(FileNotFoundError, match="evnts"):
        open_scan("limited://lake/teams/ours/evnts", storage_options=options)
    store.pipe("lake/teams/ours/a.parquet", parquet_bytes(1))
    scan = open_scan("limited://lake/teams/ours", storage_options=options)
    store.pipe("lake/teams/ours/a.parquet", parquet_bytes(2))
    with pytest.raises((ValueError, OSError), match=r"a\.parquet.*changed"):
        values(scan)
