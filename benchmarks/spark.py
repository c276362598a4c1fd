"""The Spark suite, beside MLlib's naive Bayes and the cost of moving rows to Python at all."""

import os
import sys
from functools import partial

from dask.system import CPU_COUNT

from .timing import Result, best_seconds, seconds


def session():
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    return SparkSession.builder.master(f"local[{CPU_COUNT}]").config(map=settings).getOrCreate()


def mllib_pipeline(features):
    from pyspark.ml import Pipeline, classification, feature

    indexed, encoded = ([f"{name}_{step}" for name in features] for step in ("index", "hot"))
    return Pipeline(
        stages=[
            feature.StringIndexer(inputCols=features, outputCols=indexed),
            feature.OneHotEncoder(inputCols=indexed, outputCols=encoded, dropLast=False),
            feature.VectorAssembler(inputCols=encoded, outputCol="features"),
            classification.NaiveBayes(),
        ]
    )


def drain(batches):
    for _ in batches:
        pass
    yield from ()


def run(frame):
    frame.write.format("noop").mode("overwrite").save()


def spark(shape, cache, models):
    """The targets are set for AODE, and shown for every model."""
    import distbayes.spark

    spark, folder = session(), str(shape.parquet("categorical", cache))
    frame, n_rows = spark.read.parquet(folder), shape.files * shape.file_rows
    features, fitted = frame.columns[:-1], {}

    def fit(name, estimator, data):
        fitted[name] = estimator.fit(data() if callable(data) else data)

    def transform(name):
        run(fitted[name].transform(frame).select("probability", "prediction"))

    mllib_fit, mllib_transform = map(
        seconds, (partial(fit, "MLlib", mllib_pipeline(features), frame), partial(transform, "MLlib"))
    )
    for name, model in models.items():
        estimator = getattr(distbayes.spark, model.__name__)(featuresCols=features)
        bare, from_frame, from_scan, scoring = best_seconds(
            lambda: run(frame.mapInArrow(drain, "nothing int")),
            partial(fit, name, estimator, frame),
            partial(fit, name, estimator, partial(distbayes.spark.scan_parquet, spark, folder)),
            partial(transform, name),
        )
        passes = PASSES.get(name, 1)
        yield Result(
            "Fit, Spark DataFrame", name, n_rows, from_frame, f"{passes} x bare mapInArrow", passes * bare, at_most=1.3
        )
        yield Result("Fit, Spark scan", name, n_rows, from_scan, "MLlib pipeline", mllib_fit, at_least=25)
        yield Result("Transform, Spark", name, n_rows, scoring, "MLlib pipeline", mllib_transform, at_least=2)


PASSES = {"KDB": 2, "Weighted": 3}
