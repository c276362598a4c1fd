"""Names, categories and lists over several files, and reading in bounded memory."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from distbayes import NaiveBayesClassifier
from distbayes.core.reading.formats import open_scan
from distbayes.core.reading.scan import ROW

from .tables import read, values, write


def test_names_match_whatever_their_case(tmp_path):
    write(tmp_path / "Month=1/a", {"x": [1], "month": [1]})
    write(tmp_path / "month=2/a", {"X": [2.5]})
    assert read(tmp_path).to_pydict() == {"x": [1, 2.5], "Month": [1, 2]}
    assert read(open_scan(tmp_path, [("X", ">", 2), ("month", ">", 0)])).to_pydict() == {"X": [2.5], "month": [2]}


def test_names_that_one_file_holds_side_by_side_stay_apart(tmp_path):
    write(tmp_path / "a", {"x": [1], "X": [2]})
    write(tmp_path / "b", {"X": [3]})
    assert read(tmp_path).to_pydict() == {"x": [1, None], "X": [2, 3]}


@pytest.mark.parametrize("options", [{}, {"store_schema": False}])
def test_a_category_of_integers_stays_a_category(tmp_path, options):
    frame = pd.DataFrame({"shop": pd.Categorical(np.arange(400) % 100), "y": np.arange(400) % 2})
    table = pa.table(frame[:200])
    with pa.parquet.ParquetWriter(tmp_path / "a", table.schema, **options) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(table.schema.metadata)
    frame[200:].astype({"shop": "int16"}).to_parquet(tmp_path / "b")
    model = NaiveBayesClassifier().fit(tmp_path, "y")
    assert model.categories_["shop"].tolist() == list(range(100))
    np.testing.assert_array_equal(
        model.predict_proba(frame), NaiveBayesClassifier().fit(frame, "y").predict_proba(frame)
    )
    assert model.predict(tmp_path, keep=["shop"]).compute()["shop"].tolist() == frame["shop"].tolist()


def test_lists_pass_through(tmp_path):
    write(tmp_path / "a", {"tags": [["a", "b"], None], "ids": pa.array([[1], []], pa.list_(pa.int32()))})
    write(tmp_path / "b", {"tags": pa.array([["c", None]], pa.large_list(pa.large_string())), "ids": [[2**40]]})
    write(tmp_path / "c", {"tags": [[]]})
    assert read(tmp_path).to_pydict() == {"tags": [["a", "b"], None, ["c", None], []], "ids": [[1], [], [2**40], None]}


def peak_bytes(path):
    """The most memory that Arrow holds between the tables of a read."""
    scan, before = open_scan(path), pa.total_allocated_bytes()
    return max(pa.total_allocated_bytes() - before for _ in scan.reader(scan.columns).tables(scan.splits(1)[0]))


@pytest.mark.parametrize(("n_rows", "length"), [(16_000, 10_000), (1_500_000, 100)])
def test_one_row_group_of_distinct_text_is_never_held_whole(tmp_path, n_rows, length):
    texts = pc.utf8_lpad(pa.array(np.arange(n_rows)).cast(pa.string()), length, "-")
    file = write(tmp_path / "a", {"x": texts}, row_group_size=n_rows)
    assert peak_bytes(file) < texts.nbytes / 2


def test_tasks_share_a_large_row_group(tmp_path):
    rows = np.arange(500_000)
    write(tmp_path / "a", {"x": rows[:10]})
    write(tmp_path / "b", {"x": rows[10:]})
    scan = open_scan(tmp_path, [("x", "!=", 300_000)])
    splits = scan.splits(4)
    assert np.diff(scan.row_bounds(splits)) == pytest.approx([125_000] * 4, abs=20)
    table = read(scan, ["x", ROW], n_splits=4)
    for name in ("x", ROW):
        np.testing.assert_array_equal(table[name], np.delete(rows, 300_000))
    assert len(values(scan, n_splits=1000)) == 499_999
