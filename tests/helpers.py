import os
import sys
from itertools import pairwise
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distbayes import (
    A2DEClassifier,
    AODEClassifier,
    FlexibleNaiveBayes,
    HiddenNaiveBayesClassifier,
    KDBClassifier,
    NaiveBayesClassifier,
    TANClassifier,
    WeightedKDBClassifier,
)

COUNT_BASED = [
    NaiveBayesClassifier,
    TANClassifier,
    KDBClassifier,
    AODEClassifier,
    A2DEClassifier,
    HiddenNaiveBayesClassifier,
]
CLASSIFIERS = [*COUNT_BASED, FlexibleNaiveBayes, WeightedKDBClassifier]

ROOT = Path(__file__).parent.parent
SPARK_ENVIRONMENT = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
    "PYSPARK_DRIVER_PYTHON": sys.executable,
}
SPARK_SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.sql.session.timeZone": "America/Sao_Paulo",
}

every_count_based = pytest.mark.parametrize("classifier", COUNT_BASED)
every_classifier = pytest.mark.parametrize("classifier", CLASSIFIERS)


def environment(**variables):
    """For a child process: this Python's programs first, and Spark on loopback."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | SPARK_ENVIRONMENT | {"PATH": path} | variables


def discrete_table(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n_rows)
    a = (y + rng.integers(0, 2, n_rows)) % 4
    b = (a + rng.integers(0, 3, n_rows)) % 5
    return pa.table(
        {
            "colour": np.array(["red", "green", "blue", "grey"])[a],
            "size": pa.array(b * 10, mask=rng.random(n_rows) < 0.1),
            "flag": (a + b + rng.integers(0, 2, n_rows)) % 3 == 0,
            "town": pa.array(
                [f"town {v}" for v in (b + y * rng.integers(0, 3, n_rows))], mask=rng.random(n_rows) < 0.05
            ),
            "label": np.array(["no", "maybe", "yes"])[y],
        }
    )


def mixed_table(n_rows=2000, seed=0):
    """The discrete table, with columns to cut and one to pool."""
    table, rng = discrete_table(n_rows, seed), np.random.default_rng(seed + 1)
    y = np.unique(table["label"].to_numpy(), return_inverse=True)[1]
    extra = {
        "income": pa.array(rng.lognormal(y, 1.0), mask=rng.random(n_rows) < 0.1),
        "day": pa.array(19000 + rng.integers(0, 40, n_rows) + 15 * y, pa.int32()).cast(pa.date32()),
        "moment": pa.array(rng.integers(0, 10**13, n_rows) + y * 10**12, pa.timestamp("us", "Asia/Tokyo")),
        "shop": [f"shop {v}" for v in rng.zipf(1.2, n_rows) % 700],
    }
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | extra)


def cut_up(table, *bounds):
    return [table[start:stop] for start, stop in pairwise([0, *bounds, len(table)])]


def write_parts(folder, parts):
    folder.mkdir(parents=True, exist_ok=True)
    for number, part in enumerate(parts):
        pq.write_table(part, folder / f"part-{number}.parquet")
    return str(folder)


def dask_frame(frames):
    """One partition per pandas frame, each exactly as given."""
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(
            [dask.delayed(frame, traverse=False) for frame in frames], frames[0][:0], verify_meta=False
        )


def contents(counts):
    """Everything in a set of counts, as plain values."""
    counts.tables.store.sort()
    tables = counts.tables
    return (
        counts.encoding,
        counts.classes.categories,
        tables.scopes.tolist(),
        tables.store.index.keys.tolist(),
        tables.counts.tolist(),
    )


def assert_same_model(left, right, rows):
    assert contents(left.model_.counts) == contents(right.model_.counts)
    np.testing.assert_array_equal(left.classes_, right.classes_)
    np.testing.assert_allclose(left.predict_proba(rows), right.predict_proba(rows), rtol=0, atol=1e-9)
