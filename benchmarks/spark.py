"""The Spark suite, beside MLlib's naive Bayes and the cost of moving rows to Python at all."""

import os
import sys
from functools import partial

from dask.system import CPU_COUNT

from .models import MODELS, passes
from .report import Speed, Time
from .timing import best_seconds, seconds


def session():
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    return SparkSession.builder.master(f"local[{CPU_COUNT}]").config(map=settings).getOrCreate()


def mllib_pipeline(frame, features, weight):
    """Its indexer takes no dates, so those are left out."""
    from pyspark.ml import Pipeline, classification, feature

    features = [name for name, type_ in frame.dtypes if name in features and not type_.startswith(("date", "time"))]
    indexed, encoded = ([f"{name}_{step}" for name in features] for step in ("index", "hot"))
    return Pipeline(
        stages=[
            feature.StringIndexer(inputCols=features, outputCols=indexed, handleInvalid="keep"),
            feature.OneHotEncoder(inputCols=indexed, outputCols=encoded, dropLast=False),
            feature.VectorAssembler(inputCols=encoded, outputCol="features"),
            classification.NaiveBayes(**{"weightCol": weight} if weight else {}),
        ]
    )


def drain(batches):
    for _ in batches:
        pass
    yield from ()


def run(frame):
    frame.write.format("noop").mode("overwrite").save()


def spark(data, models):
    """The targets are AODE's."""
    import distbayes.spark

    spark, folder, fitted = session(), str(data.parquet()), {}
    frame, scan = spark.read.parquet(folder), partial(distbayes.spark.scan_parquet, spark, folder)
    features = [name for name in frame.columns if name not in ("label", data.weight)]

    def fit(name, estimator, source):
        fitted[name] = estimator.fit(source())

    def transform(name, source, kept):
        run(fitted[name].transform(source()).select(*kept, "probability", "prediction"))

    outputs = {"all columns": frame.columns, "results only": []}
    mllib_fit = seconds(partial(fit, "MLlib", mllib_pipeline(frame, features, data.weight), lambda: frame))
    mllib = {output: seconds(partial(transform, "MLlib", lambda: frame, kept)) for output, kept in outputs.items()}
    (bare,) = best_seconds(lambda: run(frame.mapInArrow(drain, "nothing int")))
    for name in models:
        estimator = getattr(distbayes.spark, MODELS[name].__name__)(featuresCols=features, weightCol=data.weight)
        targets = (25, 1.3, 2) if name == "AODE" else (None,) * 3
        (ours,) = best_seconds(partial(fit, name, estimator, scan))
        yield Speed("Fit, Spark scan", name, data.n_rows, ours, "MLlib", mllib_fit, targets[0])
        ours, theirs = (
            seconds(partial(fit, name, estimator, lambda: frame)),
            bare * passes(name, fitted[name].to_local()),
        )
        yield Time("Fit, Spark DataFrame", name, data.n_rows, ours, "bare mapInArrow, per pass", theirs, targets[1])
        for output, kept in outputs.items():
            ours = seconds(partial(transform, name, lambda: frame, kept))
            yield Speed(f"Transform, Spark, {output}", name, data.n_rows, ours, "MLlib", mllib[output], targets[2])
        ours = seconds(partial(transform, name, scan, frame.columns))
        yield Speed("Transform, Spark scan, all columns", name, data.n_rows, ours, "MLlib", mllib["all columns"])
    spark.stop()
