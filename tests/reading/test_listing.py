"""Every data file is read once, nothing else is, and nothing is asked of a place that was not named."""

import json
import multiprocessing
import os
import zipfile
from io import BytesIO

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.memory import MemoryFileSystem

from distbayes import NaiveBayesClassifier
from distbayes.core.reading.discovery import Location
from distbayes.core.reading.formats import open_scan

from .tables import values, write


def parquet_bytes(*numbers):
    pq.write_table(pa.table({"x": numbers}), sink := BytesIO())
    return sink.getvalue()


@pytest.mark.parametrize("pattern", ["", "*", "**/*.parquet", "month=?/*"])
def test_a_folder_that_cannot_be_listed_fails_by_name(tmp_path, monkeypatch, pattern):
    for folder in ("month=1", "month=2", "_private"):
        write(tmp_path / folder / "a.parquet", {"x": [1]})
    listing, forbidden = LocalFileSystem.ls, ["_private"]

    def ls(self, path, **options):  # permissions themselves would not stop a test that runs as root
        if path.endswith(tuple(forbidden)):
            raise PermissionError(13, "Permission denied", path)
        return listing(self, path, **options)

    monkeypatch.setattr(LocalFileSystem, "ls", ls)
    assert values(tmp_path / pattern) == [1, 1]
    forbidden.append("month=2")
    with pytest.raises(PermissionError, match="month=2"):
        open_scan(tmp_path / pattern)


@pytest.mark.parametrize("pattern", ["", "*", "**/*.parquet", "*/*.parquet"])
def test_links_are_followed(tmp_path, pattern):
    write(tmp_path / "data/a/1.parquet", {"x": [1]})
    (tmp_path / "data/a/2.parquet").symlink_to(write(tmp_path / "file", {"x": [2]}))
    (tmp_path / "data/b").symlink_to(write(tmp_path / "folder/3.parquet", {"x": [3]}).parent)
    assert values(tmp_path / "data" / pattern) == [1, 2, 3]


def test_a_link_that_is_broken_or_circular_is_named(tmp_path):
    write(tmp_path / "a/1.parquet", {"x": [1]})
    (tmp_path / "a/back").symlink_to(tmp_path)
    with pytest.raises(ValueError, match="back' links to a folder that holds it"):
        open_scan(tmp_path)
    (tmp_path / "a/back").unlink()
    (tmp_path / "a/gone").symlink_to(tmp_path / "nowhere")
    with pytest.raises(FileNotFoundError, match="gone"):
        open_scan(tmp_path)


@pytest.mark.parametrize("path", ["data", "data/latest", "data/latest/1.parquet"])
def test_a_link_into_a_table_is_refused(tmp_path, path):
    partition = write(tmp_path / "table/month=1/1.parquet", {"x": [1]}).parent
    (tmp_path / "table/_delta_log").mkdir()
    (tmp_path / "data").mkdir()
    (tmp_path / "data/latest").symlink_to(partition)
    with pytest.raises(ValueError, match="table' is a Delta table"):
        open_scan(tmp_path / path)


def test_unfinished_copies_are_skipped_and_brackets_may_be_a_name(tmp_path):
    write(tmp_path / "[old]/a.parquet", {"x": [1]})
    (tmp_path / "[old]/b.parquet._COPYING_").write_bytes(b"PAR1")
    assert values(tmp_path / "[old]") == values(tmp_path / "[old]/a.parquet") == [1]


def test_a_table_between_a_globs_start_and_its_files_is_refused(tmp_path):
    write(tmp_path / "plain/data/a.parquet", {"x": [1]})
    write(tmp_path / "table/data/a.parquet", {"x": [2]})
    (tmp_path / "table/.hoodie").mkdir()
    assert values(tmp_path / "p*/data/*.parquet") == [1]
    with pytest.raises(ValueError, match="Hudi"):
        open_scan(tmp_path / "*/data/*.parquet")


def test_only_what_databricks_committed_counts(tmp_path):
    names = {n: f"part-0-tid-{write_id}-uuid-{n}.parquet" for n, write_id in enumerate([10, 11, 11, 12, 13, 14])}
    files = [write(tmp_path / "day=1" / name, {"x": [n]}) for n, name in names.items()]
    logs = {
        "_committed_10": {"added": [names[0]], "removed": []},
        "_committed_11": {"added": [names[1]], "removed": [names[0]]},  # an overwrite, one of whose tasks ran twice
        "_committed_vacuum7": {"added": [], "removed": [names[5]]},
    }
    for name, log in logs.items():
        (tmp_path / "day=1" / name).write_text(json.dumps(log))
    for name in ("_started_11", "_started_12"):  # 12 failed, and the markers of 13 were vacuumed
        (tmp_path / "day=1" / name).touch()
    assert values(tmp_path) == values(tmp_path / "*/*.parquet") == values(files) == [1, 4]


@pytest.mark.parametrize("rewritten", [{"row_group_size": 1}, {}])
def test_a_file_that_changes_after_it_was_listed_fails_by_name(tmp_path, rewritten):
    file = write(tmp_path / "a.parquet", {"x": [1, 2]})
    os.utime(file, (0, 0))
    scan = open_scan(tmp_path)
    write(file, {"x": [3, 4]}, **rewritten)
    with pytest.raises(ValueError, match=r"a\.parquet.*changed after it was listed"):
        values(scan)
    file.unlink()
    with pytest.raises(OSError, match=r"a\.parquet"):
        values(scan)


def test_two_stores_of_one_kind_stay_apart(tmp_path):
    for number in (1, 2):
        with zipfile.ZipFile(tmp_path / f"{number}.zip", "w") as archive:
            archive.writestr("data/a.parquet", parquet_bytes(number))
    scan = open_scan([f"zip://data::{tmp_path}/{number}.zip" for number in (1, 2)])
    assert values(scan) == [1, 2]
    assert scan.urls == [f"zip://data/a.parquet::{tmp_path}/{number}.zip" for number in (1, 2)]


@pytest.mark.parametrize(
    ("url", "path", "expected"),
    [
        ("hdfs://eu:8020/data/", "/data", "hdfs://eu:8020/data/k=1/a"),
        ("hdfs://eu/data/*/a", "/data/*/a", "hdfs://eu/data/k=1/a"),
        ("hdfs://eu/data/k=1/a", "/data/k=1/a", "hdfs://eu/data/k=1/a"),
        ("simplecache::hdfs://eu/data", "/data", "simplecache::hdfs://eu/data/k=1/a"),
        ("abfs://box@account.example/data", "box/data", "abfs://box@account.example/data/k=1/a"),
    ],
)
def test_a_url_keeps_its_host(url, path, expected):
    found = path.partition("data")[0] + "data/k=1/a"
    assert Location(MemoryFileSystem(), path, url).file(found, {}).url == expected


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
def test_an_http_path_asks_for_nothing_else(monkeypatch, name):
    url, asked = f"http://files.invalid/lake/{name}", set()
    content = parquet_bytes(1, 2) if name.endswith("parquet") else b"x\n1\n2\n"

    class Recording(fsspec.AbstractFileSystem):
        protocol, cachable = ("http", "https"), False
        _strip_protocol = classmethod(lambda cls, path: path)

        def info(self, path, **options):
            asked.add(path)
            if path != url:
                raise FileNotFoundError(path)
            return {"name": path, "size": len(content), "type": "file"}

        ls = info

        def _open(self, path, *arguments, **options):
            self.info(path)
            return BytesIO(content)

    monkeypatch.setattr(fsspec.core, "get_filesystem_class", lambda protocol: Recording)
    monkeypatch.setattr(fsspec.core, "filesystem", lambda protocol, **options: Recording())
    assert values(url) == [1, 2]
    assert asked == {url}


def test_a_path_of_several_formats_is_refused(tmp_path):
    write(tmp_path / "a.parquet", {"x": [1]})
    (tmp_path / "b.csv").write_text("x\n2\n")
    with pytest.raises(ValueError, match=r"both parquet .*a\.parquet.* and CSV .*b\.csv"):
        open_scan(tmp_path)
    (tmp_path / "c.json.gz").touch()
    with pytest.raises(ValueError, match="unsupported format"):
        open_scan(tmp_path / "c.json.gz")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_reads_too(tmp_path):
    write(tmp_path / "a.parquet", {"x": [1, 2], "y": [0, 1]})
    model = NaiveBayesClassifier().fit(tmp_path, "y")
    model.score(tmp_path)
    child = multiprocessing.get_context("fork").Process(target=model.score, args=(tmp_path,), daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0
