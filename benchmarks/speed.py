"""The speed suites. Each yields results for one shape of data, with the target for the reference shape."""

import math
from functools import partial
from itertools import product

import dask.dataframe as dd
import numpy as np
import pyarrow.parquet as pq
from sklearn.naive_bayes import CategoricalNB, GaussianNB

import distbayes

from .interfaces import interfaces
from .spark import spark
from .timing import Result, best_seconds, plain_read, seconds

MODELS = {
    "NB": distbayes.NaiveBayesClassifier,
    "TAN": distbayes.TANClassifier,
    "KDB": distbayes.KDBClassifier,
    "AODE": distbayes.AODEClassifier,
    "HNB": distbayes.HiddenNaiveBayesClassifier,
    "A2DE": distbayes.A2DEClassifier,
    "Flexible": distbayes.FlexibleNaiveBayes,
    "Weighted": distbayes.WeightedKDBClassifier,
}


def parquet(shape, cache, models):
    targets = {
        "categorical": (1.25, {"KDB": 2.5, "A2DE": 7, "Flexible": 3.5}),
        "mixed": (3.5, {"KDB": 5, "A2DE": math.inf}),
    }
    for kind, (usual, others) in targets.items():
        folder = shape.parquet(kind, cache)
        for name in (name for name in models if name != "Weighted"):
            ours, peer = best_seconds(partial(MODELS[name]().fit, folder, "label"), partial(plain_read, folder))
            work, n_rows = f"Fit, parquet path, {kind}", shape.files * shape.file_rows
            yield Result(work, name, n_rows, ours, "plain read", peer, at_most=others.get(name, usual))


def dask_frame(shape, cache, models):
    for kind in ("categorical", "mixed"):
        frame = dd.read_parquet(shape.parquet(kind, cache))
        for name in models:
            ours, peer = best_seconds(partial(MODELS[name]().fit, frame, "label"), frame.map_partitions(len).compute)
            passes = 1 + (name in ("KDB", "Weighted")) + (name != "Flexible" and (kind == "mixed" or shape.values > 16))
            work, n_rows = f"Fit, Dask DataFrame, {kind}", shape.files * shape.file_rows
            target = math.inf if name == "A2DE" else 1.4
            yield Result(work, name, n_rows, ours, f"{passes} x Dask's read", passes * peer, at_most=target)


def memory(shape, cache, models):
    X, y = shape.sample(shape.memory_rows, 0)
    peer = CategoricalNB().fit(X, y)
    for name in (name for name in models if name not in ("Flexible", "Weighted")):
        model = MODELS[name]()
        ours, theirs = best_seconds(partial(model.fit, X, y), partial(peer.fit, X, y))
        yield Result(
            "Fit, NumPy", name, len(X), ours, "CategoricalNB", theirs, at_least={"KDB": 8, "A2DE": 2}.get(name, 12)
        )
        ours, theirs = best_seconds(partial(model.predict_proba, X), partial(peer.predict_proba, X))
        target = {"AODE": 2.5, "HNB": 2.5, "A2DE": 0.2}.get(name, 8)
        yield Result("Predict, NumPy", name, len(X), ours, "CategoricalNB", theirs, at_least=target)


def densities(shape, cache, models):
    def sample(n_rows, seed):
        X, y = shape.sample(n_rows, seed)
        return np.random.default_rng(seed).normal(X, 0.2), y

    queries = {"floats": sample(shape.memory_rows, 1)[0], "integers": shape.sample(shape.memory_rows, 1)[0]}
    for kind, n_rows in product(queries, (100, 10_000, 2 * shape.memory_rows)) if "Flexible" in models else ():
        X, y = (sample if kind == "floats" else shape.sample)(n_rows, 0)
        model, peer = distbayes.FlexibleNaiveBayes().fit(X, y), GaussianNB().fit(X, y)
        ours, theirs = best_seconds(
            partial(model.predict_proba, queries[kind]), partial(peer.predict_proba, queries[kind])
        )
        work = f"Predict {kind}, after {n_rows:,} rows ({model.table_size_ / 1e6:.1f} MB)"
        yield Result(work, "Flexible", shape.memory_rows, ours, "GaussianNB", theirs, at_least=1)


def boosting(shape, cache, models):
    """LightGBM gets its data in memory, and weighted KDB reads the files."""
    if "Weighted" not in models:
        return
    from lightgbm import LGBMClassifier

    for kind in ("categorical", "mixed"):
        folder, model, peer = shape.parquet(kind, cache), models["Weighted"](), LGBMClassifier(reg_lambda=1, verbose=-1)
        X = pq.read_table(folder).to_pandas(strings_to_categorical=True)
        y, rows = X.pop("label"), X[: shape.memory_rows]
        (ours,), theirs = best_seconds(partial(model.fit, folder, "label")), seconds(partial(peer.fit, X, y))
        yield Result(f"Fit, {kind}", "Weighted", len(X), ours, "LightGBM", theirs, at_least=10)
        ours, theirs = best_seconds(partial(model.predict_proba, rows), partial(peer.predict_proba, rows))
        yield Result(f"Predict, {kind}", "Weighted", len(rows), ours, "LightGBM", theirs, at_least=5)


def latency(shape, cache, models):
    X, y = shape.sample(1000, 0)
    for name in models:
        model, peer = MODELS[name](), CategoricalNB()
        ours, theirs = best_seconds(partial(model.fit, X, y), partial(peer.fit, X, y))
        yield Result("Fit 1,000 rows", name, len(X), ours, "CategoricalNB", theirs, at_most=3)
        ours, theirs = best_seconds(partial(model.predict_proba, X[:1]), partial(peer.predict_proba, X[:1]))
        yield Result("Predict one row", name, 1, ours, "CategoricalNB", theirs, at_most=1)


SUITES = {
    "parquet": parquet,
    "dask-frame": dask_frame,
    "memory": memory,
    "densities": densities,
    "boosting": boosting,
    "latency": latency,
    "interfaces": interfaces,
    "spark": spark,
}
