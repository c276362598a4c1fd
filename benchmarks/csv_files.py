"""Fitting from CSV, beside reading the same file with DuckDB."""

import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import duckdb

from distbayes.dask.graph import DaskDataset

from .models import MODELS
from .report import Time
from .timing import best_seconds

_ROWS = 2_000_000


def duckdb_read(path):
    with duckdb.connect() as connection:
        return sum(map(len, connection.read_csv(path).to_arrow_reader(1 << 17)))


def passes_of(fit):
    with patch.object(DaskDataset, "aggregate", autospec=True, side_effect=DaskDataset.aggregate) as aggregate:
        fit()
    return aggregate.call_count


def csv_files(data, models):
    """A fit's whole time, with the survey that settles the types, is divided by the number of its passes."""
    for kind in data.kinds:
        with tempfile.TemporaryDirectory() as scratch:
            path = str(Path(scratch, "rows.csv"))
            duckdb.read_parquet(f"{data.parquet(kind)}/*.parquet").limit(_ROWS).write_csv(path)
            n_rows = duckdb_read(path)
            for name in models:
                fit = partial(MODELS[name]().fit, path, "label", data.weight)
                n_passes = passes_of(fit)
                ours, read = best_seconds(fit, partial(duckdb_read, path))
                yield Time(f"Fit, CSV, {kind}, each pass", name, n_rows, ours / n_passes, "DuckDB's read", read, 1.3)
