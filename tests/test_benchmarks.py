"""The benchmark's suites run, on a little data. Those that need Spark, a cluster or an extra peer are left out."""

from itertools import product

import pyarrow.parquet as pq
import pytest

from benchmarks import matrix, timing, workload
from benchmarks.__main__ import SUITES
from benchmarks.report import Speed, Time, geometric_means, table
from distbayes import NaiveBayesClassifier

from .helpers import mixed_table


@pytest.mark.parametrize("suite", ["parquet", "numpy", "pandas", "latency", "dask-frame", "dask-array", "daily"])
@pytest.mark.parametrize("is_real", [False, True])
def test_a_suite_times_each_model(suite, is_real, tmp_path, monkeypatch):
    monkeypatch.setattr(workload, "CACHE", tmp_path)
    monkeypatch.setattr(timing, "SECONDS_EACH", 0)
    pq.write_table(mixed_table(), tmp_path / "real.parquet")
    real = workload.RealData(tmp_path / "real.parquet", "label", drop=("day",), rows=2400, weighted=True)
    data = real if is_real else workload.Shape(features=4, files=2, file_rows=500, memory_rows=500)
    results = list(SUITES[suite](data, ["KDB", "Flexible"]))
    assert {result.model for result in results} == {"KDB", "Flexible"}


def test_the_table_marks_what_misses_its_target():
    results = [Time("Fit", "A", 10**6, 2, "a read", 1, 1.5), Time("Fit", "B", 10**6, 1, "a read", 1, 1.5)]
    assert table([*results, Speed("Save", "B", None, 0.002, "a peer", 0.001, 1)], True).splitlines()[2:] == [
        "| Fit | time of a read | 2x (0.5), **misses 1.5x** | 1x (1) |",
        "| Save | speed of a peer |  | 0.5x (2 ms), **misses 1x** |",
    ]


def test_runs_of_different_sizes_are_averaged_per_row():
    (mean,) = geometric_means([[Time("Fit", "A", 10**6, 1, "a read", 1)], [Time("Fit", "A", 10**7, 40, "a read", 10)]])
    assert mean.cell(with_target=False) == "2x (0.5)"


def test_the_matrix_has_a_cell_for_each_feature_that_an_interface_offers(tmp_path):
    pq.write_table(mixed_table(), tmp_path / "real.parquet")
    rows, interfaces = matrix.drawn(tmp_path / "real.parquet", "label", 600), ["dicts", "csv", "dask-array"]
    cells = matrix.matrix(
        rows.drop(["day", "moment"]), interfaces, ["compare_time", "reasons"], NaiveBayesClassifier, 2
    )
    expected = {*product(["fit", "compare_time", "predict", "reasons"], interfaces)} - {("compare_time", "dask-array")}
    assert {(cell.work, cell.model) for cell in cells} == expected
