"""What Spark's types and metadata mean to a model. The session's time zone is three hours behind UTC."""

import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pyspark.ml import Pipeline
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.sql import functions as F

import distbayes
from distbayes.spark import BayesModel, NaiveBayesClassifier
from distbayes.spark.backend.session import session_zone

pytestmark = pytest.mark.oldest_spark

HOURS = pd.DataFrame({"seen": pd.date_range("2024-03-01", periods=240, freq="6min"), "label": np.arange(240) // 120})


@pytest.fixture(scope="module")
def hours(spark):
    """The same wall-clock times, which Spark holds as instants."""
    rows = [(str(seen), int(label)) for seen, label in HOURS.to_numpy()]
    return spark.createDataFrame(rows, "seen string, label int").withColumn("seen", F.to_timestamp("seen")).coalesce(1)


def test_a_model_of_naive_times_reads_the_session_s_wall_clock(hours):
    local = distbayes.NaiveBayesClassifier().fit(HOURS, "label")
    scored = BayesModel.from_local(local).transform(hours)
    assert scored.schema["seen"] == hours.schema["seen"]
    np.testing.assert_allclose([row.probability for row in scored.collect()], local.predict_proba(HOURS))
    assert local.evaluate(hours).log_loss == pytest.approx(local.evaluate(HOURS).log_loss)


def test_a_model_fitted_in_a_zone_reads_naive_times_in_it(hours):
    fitted = NaiveBayesClassifier(featuresCols=["seen"]).fit(hours)
    expected = distbayes.NaiveBayesClassifier().fit(HOURS, "label")
    np.testing.assert_allclose(fitted.to_local().predict_proba(HOURS), expected.predict_proba(HOURS))
    naive = hours.withColumn("seen", F.col("seen").cast("timestamp_ntz"))
    assert fitted.evaluate(naive).log_loss == pytest.approx(expected.evaluate(HOURS).log_loss)


@pytest.mark.parametrize(
    ("given", "named"), [("Asia/Tokyo", "Asia/Tokyo"), ("GMT+8", "+08:00"), ("-03:30", "-03:30"), ("Z", "UTC")]
)
def test_spark_s_names_for_zones(given, named):
    assert session_zone(SimpleNamespace(conf={"spark.sql.session.timeZone": given})) == named


@pytest.fixture(scope="module")
def shops(spark):
    """Each of 40 shops has its own label, and alternate indexes differ in it."""
    shop = F.col("id") % 40
    columns = F.format_string("%02d", shop).alias("shop"), (F.col("id") / 7).alias("size"), (shop % 2).alias("label")
    return spark.range(400, numPartitions=1).select(*columns)


@pytest.mark.parametrize("features", [{"featuresCol": "vector"}, {"featuresCols": ["size", "index"]}], ids=str)
def test_indexed_categories_are_not_cut(shops, features):
    indexer = StringIndexer(inputCol="shop", outputCol="index")
    assembler = VectorAssembler(inputCols=["size", "index"], outputCol="vector")
    fitted = Pipeline(stages=[indexer, assembler, NaiveBayesClassifier(**features)]).fit(shops)
    local = fitted.stages[-1].to_local()
    assert [len(values) for values in local.categories_.values()] == [40]
    assert fitted.transform(shops).where("prediction = label").count() == 400


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_label_that_an_earlier_stage_indexed(shops):
    indexed = shops.withColumnRenamed("label", "indexedLabel")
    fitted = NaiveBayesClassifier(exclude=["size"], labelCol="indexedLabel").fit(indexed)
    assert fitted.getFeaturesCols() == ["shop"]
    assert fitted.transform(indexed).columns.count("indexedLabel") == 1


def test_unknown_values_are_warned_of_on_the_driver_once(shops, recwarn):
    model = BayesModel.from_local(
        distbayes.NaiveBayesClassifier().fit(pd.DataFrame({"shop": ["a", "b"] * 9}), [0, 1] * 9)
    )
    model.transform(shops.union(shops)).collect()
    for _ in range(100):  # Spark reports a task's accumulators on a thread of its own
        if found := [warning for warning in recwarn if "'shop' holds almost only" in str(warning.message)]:
            break
        time.sleep(0.05)
    assert len(found) == 1


@pytest.mark.parametrize("features", [{"featuresCol": "vector"}, {"featuresCols": ["a", "b"]}], ids=str)
def test_reports_find_the_features_as_transform_does(shops, features):
    frame = shops.select("label", F.col("size").alias("a"), F.col("label").alias("b")).withColumn(
        "vector", F.array("a", "b")
    )
    rows = pd.DataFrame({"size": np.arange(400) / 7, "hint": np.arange(400) % 2})
    local = distbayes.NaiveBayesClassifier().fit(rows, rows["hint"].rename("label"))
    model = BayesModel(local.model_, **features)
    assert model.drift(frame).table["psi"].max() == pytest.approx(0, abs=1e-9)
    assert set(model.reasons(frame, 1, keep=["b"]).select("b", "reason_1").collect()) == {(0, "hint"), (1, "hint")}
    np.testing.assert_allclose(model.explain(frame).collect(), local.explain(rows), atol=1e-12)
