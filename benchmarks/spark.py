"""The Spark suite, beside MLlib's naive Bayes and the cost of moving rows to Python at all."""

import os
import sys
from functools import partial

from dask.system import CPU_COUNT

from .models import MODELS
from .report import Speed, Time
from .timing import best_seconds, run, seconds


def session():
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    return SparkSession.builder.master(f"local[{CPU_COUNT}]").config(map=settings).getOrCreate()


def mllib_pipeline(frame, weight):
    """Its indexer takes no dates, so those are left out."""
    from pyspark.ml import Pipeline, classification, feature

    kept = [name for name, type_ in frame.dtypes if not type_.startswith(("date", "time"))]
    features = [name for name in kept if name not in ("label", weight)]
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


def _estimator(name, frame, data):
    import distbayes.spark

    features = [column for column in frame.columns if column not in ("label", data.weight)]
    return getattr(distbayes.spark, MODELS[name].__name__)(featuresCols=features, weightCol=data.weight)


def beside_mllib(data, models):
    """The targets are AODE's."""
    from distbayes.spark import scan_parquet

    with session() as spark:
        folder, fitted = str(data.parquet()), {}
        frame, scan = spark.read.parquet(folder), partial(scan_parquet, spark, folder)

        def fit(name, estimator, source):
            fitted[name] = estimator.fit(source())

        def transform(name, source, kept):
            run(fitted[name].transform(source()).select(*kept, "probability", "prediction"))

        outputs = {"all columns": frame.columns, "results only": []}
        mllib_fit = seconds(partial(fit, "MLlib", mllib_pipeline(frame, data.weight), lambda: frame))
        mllib = {output: seconds(partial(transform, "MLlib", lambda: frame, kept)) for output, kept in outputs.items()}
        for name in models:
            to_fit, to_transform = (25, 2) if name == "AODE" else (None, None)
            (ours,) = best_seconds(partial(fit, name, _estimator(name, frame, data), scan))
            yield Speed("Fit, Spark scan", name, data.n_rows, ours, "MLlib", mllib_fit, to_fit)
            for output, kept in outputs.items():
                ours = seconds(partial(transform, name, lambda: frame, kept))
                yield Speed(
                    f"Transform, Spark, {output}", name, data.n_rows, ours, "MLlib", mllib[output], to_transform
                )
            ours = seconds(partial(transform, name, scan, frame.columns))
            yield Speed("Transform, Spark scan, all columns", name, data.n_rows, ours, "MLlib", mllib["all columns"])


def beside_transfer(data, models):
    """Each fit is timed between two bare transfers, since the JVM's speed drifts."""
    with session() as spark:
        frame = spark.read.parquet(str(data.parquet()))
        bare = partial(run, frame.mapInArrow(drain, "nothing int"))
        (before,) = best_seconds(bare)
        for name in models:
            estimator = _estimator(name, frame, data)
            estimator.fit(frame.limit(data.memory_rows // 10))  # to warm up
            ours, after = seconds(partial(estimator.fit, frame)), seconds(bare)
            theirs, before = (before + after) / 2, after
            yield Time("Fit, Spark DataFrame", name, data.n_rows, ours, "one bare mapInArrow", theirs, 2)
