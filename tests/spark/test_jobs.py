"""What a fit costs a classic session."""

from uuid import uuid4

import pyarrow as pa
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

import distbayes
from distbayes.spark import AODEClassifier, KDBClassifier
from distbayes.spark.backend.pieces import cached

from ..helpers import assert_same_model, cut_up, mixed_table, write_parts

pytestmark = pytest.mark.oldest_spark

LIMITS = [0, 127, 128, -128, -129, 2**15, 2**31, 2**63 - 1, -(2**63), None]
TABLE = mixed_table()
for number, limit in enumerate(LIMITS):  # integers are staged in the fewest bits that hold them
    TABLE = TABLE.append_column(f"edge{number}", [pa.array([limit, 1 if limit else None] * 1000, pa.int64())])
FEATURES = TABLE.drop("label").column_names


def n_cached(spark):
    return spark.sparkContext._jsc.getPersistentRDDs().size()


@pytest.fixture
def watched(spark, tmp_path):
    """A DataFrame of two partitions, which leaves a file each time that one is read."""

    def note(batches):
        (tmp_path / f"read-{uuid4()}").touch()
        yield from batches

    frame = spark.read.parquet(write_parts(tmp_path / "data", cut_up(TABLE, 1000)))
    return frame.mapInArrow(note, frame.schema)


def test_rows_cross_once_and_are_released(spark, watched, tmp_path):
    before = n_cached(spark)
    fitted = KDBClassifier(featuresCols=FEATURES).fit(watched)  # which takes three passes
    assert (len(list(tmp_path.glob("read-*"))), n_cached(spark)) == (2, before)
    assert_same_model(fitted.to_local(), distbayes.KDBClassifier().fit(TABLE, "label"), TABLE)


@pytest.mark.parametrize(
    ("params", "message"),
    [({"weightCol": "edge3"}, "sample_weight"), ({"classPrior": [0.5, 0.5]}, "class_prior")],
    ids=["on an executor", "on the driver"],
)
def test_a_failed_fit_releases_its_rows(spark, watched, params, message):
    before = n_cached(spark)
    with pytest.raises(ValueError, match=message):
        KDBClassifier(featuresCols=["income", "shop"], **params).fit(watched)
    assert n_cached(spark) == before


def test_equal_fits_at_once_do_not_release_each_other_s_rows(spark, watched, tmp_path):
    with cached(watched) as ours:
        with cached(watched):
            ours.count()
        ours.count()
    assert len(list(tmp_path.glob("read-*"))) == 2


def test_a_session_with_no_cache_recomputes(watched, monkeypatch):
    def refuse(*arguments):
        raise PySparkException("PERSIST TABLE is not supported on serverless compute.")

    monkeypatch.setattr(type(watched), "persist", refuse)
    fitted = AODEClassifier(featuresCols=["income", "shop"]).fit(watched).to_local()
    assert_same_model(fitted, distbayes.AODEClassifier().fit(TABLE.select(["income", "shop", "label"]), "label"), TABLE)


def test_the_number_of_jobs_does_not_grow_with_the_columns(spark):
    def n_jobs(n_columns):
        names = [f"x{j}" for j in range(n_columns)]
        frame = spark.range(200, numPartitions=2).select(
            *((F.col("id") % (2 + j % 3)).alias(name) for j, name in enumerate(names))
        )
        spark.sparkContext.setJobGroup(f"{n_columns} columns", "")
        AODEClassifier(featuresCols=names[1:], labelCol=names[0]).fit(frame)
        return len(spark.sparkContext.statusTracker().getJobIdsForGroup(f"{n_columns} columns"))

    assert n_jobs(10) == n_jobs(300) > 0
