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

    def transform(name, kept):
        run(fitted[name].transform(frame).select(*kept, "probability", "prediction"))

    outputs = {"all columns": frame.columns, "results only": []}
    mllib_fit = seconds(partial(fit, "MLlib", mllib_pipeline(features), frame))
    mllib_transforms = [seconds(partial(transform, "MLlib", kept)) for kept in outputs.values()]
    for name, model in models.items():
        estimator, passes = getattr(distbayes.spark, model.__name__)(featuresCols=features), PASSES.get(name, 1)
        (from_scan,) = best_seconds(partial(fit, name, estimator, partial(distbayes.spark.scan_parquet, spark, folder)))
        yield Result("Fit, Spark scan", name, n_rows, from_scan, "MLlib pipeline", mllib_fit, at_least=25)
        bare, ours = best_seconds(
            lambda: run(frame.mapInArrow(drain, "nothing int")), partial(fit, name, estimator, frame)
        )
        yield Result(
            "Fit, Spark DataFrame", name, n_rows, ours, f"{passes} x bare mapInArrow", passes * bare, at_most=1.3
        )
        for (output, kept), theirs in zip(outputs.items(), mllib_transforms, strict=True):
            ours = seconds(partial(transform, name, kept))
            yield Result(f"Transform, Spark, {output}", name, n_rows, ours, "MLlib pipeline", theirs, at_least=2)


PASSES = {"KDB": 2, "Weighted": 2}
