"""Writing predictions and models to local paths. `clusters/test_s3.py` has the object stores."""

import csv
import errno
import os
import resource
import signal
import struct
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import distbayes
from distbayes import NaiveBayesClassifier
from distbayes.cli.publishing import LocalFolder
from distbayes.core.storage.destination import Destination

from .test_cli import call, files

TEXTS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", "  =1", 'a,"b"\n=c', "plain", "José", None]
TABLE = pa.table({"=name": TEXTS * 3, "amount": np.arange(30) - 5.5, "label": ["=yes", "no", "no"] * 10})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(TABLE, "data.parquet", row_group_size=8)
    NaiveBayesClassifier().fit(TABLE, "label").save("model")
    return tmp_path


def predict(*options):
    call("predict", "model", "data.parquet", "--overwrite", "-o", *options)


def mode(path):
    return Path(path).stat().st_mode & 0o777


def test_one_csv_file_in_which_text_stays_text(folder):
    predict("scores.csv")
    with Path("scores.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "amount", "label", "prediction", "probability_=yes", "probability_no"]
    assert [row[0] for row in rows] == ([f"'{text}" for text in TEXTS[:6]] + TEXTS[6:9] + [""]) * 3
    assert [float(row[1]) for row in rows] == TABLE["amount"].to_pylist()
    assert {row[2] for row in rows} == {"'=yes", "no"} >= {row[3] for row in rows}
    assert [[*map(float, row[4:])] for row in rows] == distbayes.load("model").predict_proba(TABLE).tolist()
    assert {path.name for path in folder.iterdir()} == {"data.parquet", "model", "scores.csv"}


def test_a_negative_number_is_no_formula_though_it_is_text():
    texts = ["-324", "-1.5", "-1e-7", "-1+1", "-1\n=2", "-1e"]
    pq.write_table(TABLE[:6].set_column(0, "=name", [texts]), "data.parquet")
    predict("scores.csv")
    assert pd.read_csv("scores.csv")["'=name"].tolist() == texts[:3] + [f"'{text}" for text in texts[3:]]


def test_a_folder_of_csv_files():
    predict("scores", "--format", "csv")
    parts = [pd.read_csv(path) for path in sorted(Path("scores").glob("*.csv"))]
    assert pd.concat(parts)["amount"].tolist() == TABLE["amount"].to_pylist()
    assert Path("scores/_SUCCESS").exists()


def test_csv_refuses_a_nested_column_by_name(folder):
    pq.write_table(TABLE.append_column("tags", [[[1]] * 30]), "data.parquet")
    before = files(folder)
    with pytest.raises(ValueError, match="'tags' is nested"):
        predict("scores.csv")
    assert files(folder) == before


def test_what_was_private_stays_private():
    Path("empty").mkdir(0o700)
    predict("empty")
    assert mode("empty") == 0o700
    for name in ("scores", "scores.csv"):
        predict(name)
        for path in Path().glob("scores/*") if name == "scores" else [Path(name)]:
            path.chmod(0o640)
        predict(name)
    Path("model").chmod(0o600)
    distbayes.load("model").save("model")
    assert (mode("model"), {*map(mode, [*Path("scores").iterdir(), "scores.csv"])}) == (0o600, {0o640})


def test_an_access_list_is_kept():
    """Its mask stands in the mode as the group's rights, so the mode alone would open the file to the group."""
    entries = [(0x01, 6, -1), (0x02, 4, 4321), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr("model", "system.posix_acl_access", acl)
    except (AttributeError, OSError):
        pytest.skip("This file system has no access lists.")
    distbayes.load("model").save("model")
    assert os.getxattr("model", "system.posix_acl_access") == acl


@contextmanager
def files_of_at_most(n_bytes):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", ["scores", "scores.csv", "model"])
def test_a_failed_write_names_its_path_and_changes_nothing(folder, name):
    model = distbayes.load("model")
    write = (lambda: model.save(name)) if name == "model" else (lambda: predict(name))
    write()
    before = files(folder)
    message = f"^Cannot write '{folder / name}': File too large"
    with pytest.raises(OSError, match=message) as failure, files_of_at_most(200):
        write()
    assert failure.value.errno == errno.EFBIG
    assert {path: data for path, data in files(folder).items() if ".staging" not in str(path)} == before


def staged_by_hand(text, overwrite):
    publisher = LocalFolder(Destination.at("scores", None), overwrite, "csv")
    prefix = publisher.stage().prefix.path
    Path(prefix + "abandoned").write_text("half")
    Path(prefix + "whole").write_text(text)
    return lambda: publisher.publish([prefix + "whole"])


def contents():
    return {path.name: path.read_text() for path in Path("scores").iterdir()}


def test_of_two_commands_at_once_the_later_needs_overwrite():
    first, second = staged_by_hand("first", False), staged_by_hand("second", False)
    first()
    with pytest.raises(FileExistsError, match="--overwrite"):
        second()
    assert contents() == {"part-00000.csv": "first", "_SUCCESS": ""}


@pytest.mark.parametrize("meanwhile", ["another command", "an interruption"])
def test_between_the_two_renames(monkeypatch, meanwhile):
    staged_by_hand("old", False)()
    ours, theirs, rename = staged_by_hand("ours", True), staged_by_hand("theirs", True), Path.rename

    def intervene(path, target):
        if ".old-" in str(target):
            monkeypatch.setattr(Path, "rename", rename)
            rename(path, target)
            if meanwhile == "an interruption":
                raise KeyboardInterrupt
            return theirs()
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", intervene)
    with pytest.raises((FileExistsError, KeyboardInterrupt)):
        ours()
    assert contents() == {"part-00000.csv": "old" if meanwhile == "an interruption" else "theirs", "_SUCCESS": ""}
