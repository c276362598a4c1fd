"""A path and a filter choose the same rows on every engine. The session's time zone is three hours behind UTC."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq
import pytest

import distbayes
import distbayes.dask
import distbayes.spark
from distbayes.core.reading.filters import Filters
from distbayes.spark.backend.filtering import filtered

from ..helpers import assert_same_model, cut_up, write_parts
from ..test_cli import call

TIMES = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(12)]
TABLE = pa.table(
    {
        "id": range(12),
        "price": pa.array([0.1, 9.0, np.nan, None, -0.0, 7.0] * 2, pa.float32()),
        "plan": ["a", None, "b"] * 4,
        "seen": [time.replace(tzinfo=UTC) for time in TIMES],
        "local": TIMES,
        "label": ["x", "y"] * 6,
    }
)
FILTERS = [("price", ">", "5"), ("seen", ">=", "2024-01-01T05:00")]


def parquet(folder):
    return write_parts(folder, cut_up(TABLE, 6))


def csv_files(folder):
    folder.mkdir()
    for number, part in enumerate(cut_up(TABLE, 6)):
        csv.write_csv(part, folder / f"{number}.csv")
    return f"{folder}/*.csv"


def delta(folder):
    from deltalake import DeltaTable, write_deltalake  # which the environment for Spark 3.5 lacks

    write_deltalake(folder, pa.concat_tables([TABLE, TABLE.set_column(0, "id", [range(100, 112)])]))
    DeltaTable(folder).delete("id >= 100")
    return folder.as_uri()


@pytest.mark.parametrize(
    ("write", "format"),
    [(parquet, "parquet"), pytest.param(csv_files, "csv", marks=pytest.mark.oldest_spark), (delta, "delta")],
)
def test_scans_and_the_command(spark, tmp_path, monkeypatch, write, format):
    monkeypatch.setattr(type(spark), "stop", lambda self: None)  # other tests share it
    path, choice = write(tmp_path / "data"), {"columns": ["id", "price", "seen"], "filters": FILTERS}
    local = distbayes.NaiveBayesClassifier().fit(getattr(distbayes.dask, f"scan_{format}")(path, **choice), "label")
    scan = getattr(distbayes.spark, f"scan_{format}")(spark, path, **choice)
    assert_same_model(distbayes.spark.NaiveBayesClassifier().fit(scan).to_local(), local, TABLE)
    local.save(tmp_path / "model")
    for engine in ("dask", "spark"):
        options = [f"--filter={''.join(term)}" for term in FILTERS]
        call("predict", tmp_path / "model", path, *options, "--engine", engine, "-o", tmp_path / f"{engine}.csv")
    assert pd.read_csv(tmp_path / "spark.csv")["id"].tolist() == [5, 7, 11]
    assert (tmp_path / "spark.csv").read_text() == (tmp_path / "dask.csv").read_text()


def test_an_earlier_version_and_options(spark, tmp_path):
    assert "24 rows" in repr(distbayes.spark.scan_delta(spark, delta(tmp_path / "table"), version=0))
    scan = distbayes.spark.scan_csv(spark, csv_files(tmp_path / "text"), types={"id": "text"}, columns=["id"])
    assert distbayes.spark.NaiveBayesClassifier().fit(scan).to_local().categories_["id"][:3].tolist() == [
        "0",
        "1",
        "10",
    ]


@pytest.mark.oldest_spark
def test_a_table_is_filtered_as_files_are(spark, tmp_path):
    pq.write_table(TABLE, tmp_path / "rows.parquet")
    frame = spark.read.parquet(str(tmp_path / "rows.parquet"))
    terms = [("price", op, value) for op in ("=", "!=", "<", ">=") for value in ("0.1", "nan")]
    terms += [(name, "<", "2024-01-01T05:00") for name in ("seen", "local")] + [("seen", "=", "2024-01-01T05:00+02:00")]
    terms += [("price", "in", ["0", "nan"]), ("plan", "not in", ["a"]), ("plan", "!=", "a"), ("id", "in", ["1", "2"])]
    for term in terms:
        expected = np.flatnonzero(Filters.parse([term]).mask(TABLE)).tolist()
        assert [row.id for row in filtered(frame, [term]).select("id").collect()] == expected, term
    with pytest.raises(ValueError, match="do not suit"):
        filtered(frame, [("id", "=", "one")])
