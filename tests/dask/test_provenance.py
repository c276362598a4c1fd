"""A DataFrame is fitted from its files only where that gives the model of its rows."""

import shutil
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distbayes import TANClassifier
from distbayes.dask.provenance import scan_behind

from ..helpers import assert_same_model, cut_up, discrete_table, mixed_table, write_parts

TABLE = discrete_table()


def is_read_directly(frame):
    """After checking that the model is that of the rows which pandas sees."""
    model, expected = (TANClassifier().fit(source, "label") for source in (frame, frame.map_partitions(lambda f: f)))
    assert_same_model(model, expected, frame.compute())
    assert model.model_.schema == expected.model_.schema
    return scan_behind(frame) is not None


@pytest.fixture
def folder(tmp_path):
    return Path(write_parts(tmp_path / "data", cut_up(TABLE, 100, 350)))


@pytest.mark.parametrize(
    "load",
    [
        dd.read_parquet,
        lambda folder: dd.read_parquet(f"{folder}/*.parquet", dtype_backend="pyarrow"),
        lambda folder: dd.read_parquet(folder, columns=["size", "label", "colour"], blocksize="1kB"),
        lambda folder: dd.read_parquet(folder)[["size", "label", "colour"]],
        lambda folder: dd.read_parquet(folder).drop(columns="size"),
    ],
)
def test_a_plain_read_is_recognised(folder, load):
    assert is_read_directly(load(folder))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.partitions[:2],
        lambda frame: frame[frame["size"] > frame["size"].min().compute()],
        lambda frame: frame.dropna(),
        lambda frame: frame.assign(size=frame["size"] % 2),
        lambda frame: frame.rename(columns={"colour": "town", "town": "colour"}),
        lambda frame: frame.astype({"size": "str"}),
        lambda frame: frame.sample(frac=0.5, random_state=0),
        lambda frame: dd.concat([frame, frame]),
        lambda frame: frame.persist(),
    ],
)
def test_any_other_step_is_left_to_dask(folder, change):
    assert not is_read_directly(change(dd.read_parquet(folder)))


@pytest.mark.parametrize("name", ["later.parquet", "no-extension", "_temporary/hidden.parquet"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_the_files_are_those_that_dask_listed(folder, name, when):
    early = dd.read_parquet(folder)
    (folder / name).parent.mkdir(exist_ok=True)
    pq.write_table(TABLE[:70], folder / name)
    frame = dd.read_parquet(folder) if when == "before" else early
    assert is_read_directly(frame) == ((when, name) == ("before", "later.parquet"))


def test_files_that_only_one_reader_takes_do_not_cancel_out(folder):
    pq.write_table(TABLE[:70], folder / "_hidden.parquet")
    pq.write_table(TABLE[70:140], folder / "no-extension")
    assert not is_read_directly(dd.read_parquet(folder))


def test_files_keep_their_own_types(tmp_path):
    parts = [pa.table({"x": values, "label": [0, 1]}) for values in ([0.0, 1.0], [2**60, 2**60 + 1])]
    assert scan_behind(dd.read_parquet(write_parts(tmp_path, parts))) is None


def test_a_folder_that_a_scan_refuses_is_left_to_dask(folder):
    (folder / "_delta_log").mkdir()
    assert not is_read_directly(dd.read_parquet(folder))


def test_a_relative_path_keeps_its_meaning(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = dd.read_parquet("data")
    write_parts(
        tmp_path / "other" / "data", [TABLE.set_column(TABLE.num_columns - 1, "label", [np.arange(len(TABLE)) % 2])]
    )
    monkeypatch.chdir(tmp_path / "other")
    assert not is_read_directly(frame)
    shutil.rmtree("data")
    assert not is_read_directly(frame)


@pytest.mark.parametrize(
    ("keys", "direct"),
    [(["1", "02"], True), (["a", "b%20c"], True), (["2024-01-01", "2024-01-02"], False), (["a", ""], False)],
)
def test_hive_keys_keep_dasks_values(tmp_path, keys, direct):
    for key, part in zip(keys, cut_up(TABLE, 200), strict=True):
        write_parts(tmp_path / f"key={key}", [part])
    assert is_read_directly(dd.read_parquet(tmp_path)) == direct


def test_a_stored_column_wins_over_its_folder_as_in_dask(tmp_path):
    for key, part in enumerate(cut_up(TABLE, 200)):
        write_parts(
            tmp_path / f"size={key}",
            [part.set_column(part.column_names.index("size"), "size", part["size"].cast(pa.int32()))],
        )
    assert not is_read_directly(dd.read_parquet(tmp_path))


def test_columns_keep_their_pandas_treatment(tmp_path):
    frame = mixed_table().to_pandas()
    frame["code"], frame["kind"] = pd.array(np.arange(len(frame)) % 40, "Int16"), pd.Categorical(frame["shop"])
    frame.set_index(np.arange(len(frame))[::-1]).to_parquet(tmp_path / "part.parquet")
    for name in frame.columns.drop("label"):
        is_read_directly(dd.read_parquet(tmp_path)[[name, "label"]])
    assert is_read_directly(dd.read_parquet(tmp_path)[["code", "kind", "label"]])
