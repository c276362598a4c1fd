"""Parquet folders as users really have them."""

from datetime import date, datetime
from decimal import Decimal

import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from distbayes import AODEClassifier, NaiveBayesClassifier
from distbayes.dask import scan_parquet

from ..helpers import assert_same_model, cut_up, discrete_table, mixed_table, write_parts

TABLE = discrete_table()
EXPECTED = AODEClassifier().fit(TABLE, "label")


def write(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)


def test_folders_globs_and_lists(tmp_path):
    write_parts(tmp_path / "a", cut_up(TABLE[:300], 100))
    write_parts(tmp_path / "b", cut_up(TABLE[300:], 100))
    files = sorted(tmp_path.rglob("*.parquet"))
    for X in (tmp_path, f"{tmp_path}/", f"{tmp_path}/*", f"{tmp_path}/**/*.parquet", f"file://{tmp_path}", files):
        assert_same_model(AODEClassifier().fit(X, "label"), EXPECTED, TABLE)
    assert AODEClassifier().fit(files * 3, "label").model_.counts.totals.rows == 3 * len(TABLE)


def test_storage_options_reach_the_file_system(tmp_path):
    write_parts(tmp_path / "plain", cut_up(TABLE, 200))
    archive = fsspec.filesystem("zip", fo=str(tmp_path / "data.zip"), mode="w")
    archive.put(str(tmp_path / "plain"), "events", recursive=True)
    archive.close()
    scan = scan_parquet("zip://events", storage_options={"fo": str(tmp_path / "data.zip")})
    assert_same_model(AODEClassifier().fit(scan, "label"), EXPECTED, TABLE)


def test_one_file_is_split_by_row_group(tmp_path):
    write(tmp_path / "all", TABLE, row_group_size=50)
    assert [len(part) for part in scan_parquet(tmp_path / "all").splits(4)] == [3, 3, 3, 3]
    assert_same_model(AODEClassifier().fit(tmp_path / "all", "label"), EXPECTED, TABLE)


def test_predictions_are_in_file_order_with_kept_columns(tmp_path):
    ids = pa.array(2**60 + np.arange(600), mask=np.arange(600) == 3)
    folder = write_parts(tmp_path, cut_up(TABLE.append_column("id", ids), *range(50, 600, 50)))
    result = EXPECTED.predict(folder, keep=["id", "colour"]).persist().compute()
    assert result.index.tolist() == list(range(600))
    assert pa.array(result["id"]).to_pylist() == ids.to_pylist()
    assert result["prediction"].tolist() == EXPECTED.predict(TABLE).tolist()
    assert EXPECTED.score(folder, "label") == EXPECTED.score(TABLE, "label")


def test_hive_keys_are_columns_and_clutter_is_ignored(tmp_path):
    write(tmp_path / "label=yes/zip=7/day=2024-01-02/town=a%2Fb/part", {"x": [1, 1]})
    pq.write_metadata(pa.schema({"x": pa.int64()}), tmp_path / "_metadata")
    write(tmp_path / "label=no/zip=__HIVE_DEFAULT_PARTITION__/day=2024-01-01/town=7/part.parquet", {"x": [2]})
    write(tmp_path / "_temporary/0/part.parquet", {"x": [3]})
    for name in ("_SUCCESS", "label=no/.part.parquet.crc"):
        (tmp_path / name).touch()
    model = NaiveBayesClassifier().fit(tmp_path, "label")
    categories = {name: values.tolist() for name, values in model.categories_.items()}
    assert categories == {
        "x": [1, 2],
        "zip": [7],
        "day": [1704067200 * 10**6, 1704153600 * 10**6],
        "town": ["7", "a/b"],
    }
    assert model.n_categories_.tolist() == [3, 3, 3, 3]
    assert model.predict(tmp_path / "label=no").compute().tolist() == ["no"]


@pytest.mark.parametrize(
    ("values", "spelt"), [(["A1", "007"], "007"), ([False, True], "true"), ([2.5, 7.5], "7.5"), ([1, 7], "7.0")]
)
def test_a_hive_key_is_parsed_as_its_fitted_type(tmp_path, values, spelt):
    model = NaiveBayesClassifier(n_bins=None).fit(pa.table({"key": values}), [0, 1])
    write(tmp_path / f"key={spelt}/part.parquet", {"other": [0]})
    for path in (tmp_path, tmp_path / f"key={spelt}"):
        assert model.predict(path).compute().tolist() == [1]


@pytest.mark.parametrize(
    ("filters", "expression"),
    [
        ([("flag", "=", "true")], pc.field("flag")),
        (
            [("size", ">", 10), ("colour", "in", ["red", "blue"])],
            (pc.field("size") > 10) & pc.field("colour").isin(["red", "blue"]),
        ),
        (
            [[("flag", "!=", "true")], [("day", "<", "2022-02-01")]],
            ~pc.field("flag") | (pc.field("day") < date(2022, 2, 1)),
        ),
    ],
)
def test_filters_and_column_selection(tmp_path, filters, expression):
    table = mixed_table().sort_by("day")
    pq.write_to_dataset(table, tmp_path, ["flag"], row_group_size=100)
    scan, wanted = scan_parquet(tmp_path, columns=["town", "income"], filters=filters), table.filter(expression)
    model = AODEClassifier().fit(scan, "label")
    assert_same_model(model, AODEClassifier().fit(wanted.select(["town", "income", "label"]), "label"), table)
    assert len(model.predict(scan).compute()) == len(wanted)


def test_filters_skip_files_and_row_groups(tmp_path):
    write(tmp_path / "month=1/part", {"x": range(100), "label": [0, 1] * 50}, row_group_size=10)
    (tmp_path / "month=2").mkdir()
    (tmp_path / "month=2/part").write_text("never opened")
    assert scan_parquet(tmp_path, filters=[("month", "=", 1), ("x", ">=", 75)]).n_rows == 30
    with pytest.raises(ValueError, match="no rows"):
        AODEClassifier().fit(scan_parquet(tmp_path, filters=[("month", "=", 3)]), "label")


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ("x > 1", "filters must be"),
        ([("colour", "in", "red")], "take a list"),
        ([("sise", "=", 1)], "'sise' is not in the data"),
        ([("colour", "<", 1)], "do not suit"),
    ],
)
def test_bad_filters(tmp_path, filters, message):
    with pytest.raises(ValueError, match=message):
        AODEClassifier().fit(scan_parquet(write_parts(tmp_path, [TABLE]), filters=filters), "label")


@pytest.mark.parametrize("step", [1, -1])
def test_schemas_are_matched_by_name_and_widened(tmp_path, step):
    parts = [
        {"label": [0], "x": [None]},
        {"x": pa.array([1], pa.int32()), "label": [1]},
        {"x": [2**40], "label": [0]},
        {"label": [1]},
    ]
    model = NaiveBayesClassifier().fit(write_parts(tmp_path, map(pa.table, parts[::step])), "label")
    assert model.categories_["x"].tolist() == [1, 2**40]
    assert model.model_.counts.tables.counts.tolist() == [[0, 1], [1, 0], [1, 1]]


def test_a_column_of_two_kinds_is_refused_only_if_used(tmp_path):
    folder = write_parts(tmp_path, [pa.table({"x": [value], "z": [1], "label": [0]}) for value in (1, "a")])
    with pytest.raises(ValueError, match=r"'x' is int64 in .*part-0.parquet' but string in .*part-1.parquet"):
        NaiveBayesClassifier().fit(folder, "label")
    assert NaiveBayesClassifier().fit(scan_parquet(folder, columns=["z"]), "label").n_features_in_ == 1


def test_a_stored_index_is_no_feature(tmp_path):
    pd.DataFrame({"x": [1, 2], "label": [0, 1]}, pd.Index([30, 10], name="id")).to_parquet(tmp_path / "part")
    model = NaiveBayesClassifier().fit(tmp_path, "label")
    assert model.feature_names_in_.tolist() == ["x"]
    assert model.predict(tmp_path, keep=["id"]).compute()["id"].tolist() == [30, 10]


def test_far_off_int96_timestamps_do_not_wrap(tmp_path):
    write(
        tmp_path / "part",
        {"x": [datetime(9999, 1, 1)], "label": [0]},
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )
    assert NaiveBayesClassifier().fit(tmp_path, "label").categories_["x"].tolist() == [253_370_764_800_000_000]


@pytest.mark.parametrize(
    "marker", ["_delta_log/0.json", ".hoodie/hoodie.properties", "_spark_metadata/0", "metadata/v1.metadata.json"]
)
@pytest.mark.parametrize("path", ["", "table", "table/data", "table/data/part-0.parquet"])
def test_table_formats_are_refused(tmp_path, marker, path):
    write_parts(tmp_path / "table/data", [TABLE])
    (tmp_path / "table" / marker).parent.mkdir()
    (tmp_path / "table" / marker).touch()
    with pytest.raises(ValueError, match=r"table' is an? .*, whose folder also holds deleted"):
        scan_parquet(tmp_path / path)


def test_unreadable_paths_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="evnts"):
        scan_parquet(tmp_path / "evnts")
    with pytest.raises(ValueError, match="no data files"):
        scan_parquet(tmp_path)
    (tmp_path / "rows.csv").write_text("x,label\n1,2\n3,4\n")
    with pytest.raises(ValueError, match=r"rows.csv.*not a parquet file"):
        scan_parquet(tmp_path / "rows.csv")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-20], lambda data: b"", lambda data: data[:4] + bytes(200) + data[204:]]
)
def test_a_damaged_file_fails_by_name(tmp_path, damage):
    file = tmp_path / "part-1.parquet"
    write_parts(tmp_path, cut_up(TABLE, 300))
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(ValueError, match=r"Cannot read .*part-1.parquet"):
        AODEClassifier().fit(tmp_path, "label")


def test_a_stored_column_wins_over_a_folder_above_the_data(tmp_path):
    write(tmp_path / "x=5/label=churn/part", {"x": [1, 2], "label": [0, 1]})
    model = NaiveBayesClassifier().fit(scan_parquet(tmp_path / "x=5/label=churn", filters=[("x", "<", 3)]), "label")
    assert (model.categories_["x"].tolist(), model.classes_.tolist()) == ([1, 2], [0, 1])


@pytest.mark.parametrize(("stored", "expected"), [([1.5, 2.5], [1.5, 2.5, 3]), (["a", "b"], ["3", "a", "b"])])
def test_a_column_may_be_a_key_for_some_files_only(tmp_path, stored, expected):
    write(tmp_path / "part", {"x": stored, "label": [0, 1]})
    write(tmp_path / "x=3/part", {"label": [0]})
    assert NaiveBayesClassifier(n_bins=None).fit(tmp_path, "label").categories_["x"].tolist() == expected


def test_columns_without_values_have_no_say_in_the_type(tmp_path):
    write(tmp_path / "a", {"x": ["u", "v"], "label": [0, 1]})
    pd.DataFrame({"x": [], "label": []}).to_parquet(tmp_path / "b")
    pd.DataFrame({"x": [np.nan], "label": [1]}).to_parquet(tmp_path / "c")
    model = NaiveBayesClassifier().fit(tmp_path, "label")
    assert (model.n_categories_.tolist(), model.classes_.dtype) == ([4], np.int64)


def test_decimals_and_integers_widen_together(tmp_path):
    folder = write_parts(tmp_path, [pa.table({"x": [value], "label": [0]}) for value in (Decimal("1.5"), 10**12)])
    assert NaiveBayesClassifier(n_bins=None).fit(folder, "label").categories_["x"].tolist() == [1.5, 1e12]


def test_filtered_predictions_are_indexed_by_position_in_the_files(tmp_path):
    scan = scan_parquet(write_parts(tmp_path, cut_up(TABLE, 200, 400)), filters=[("colour", "=", "red")])
    assert (
        EXPECTED.predict(scan).compute().index.tolist() == np.flatnonzero(TABLE["colour"].to_numpy() == "red").tolist()
    )
