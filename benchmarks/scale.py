"""Very large fits on two Dask workers of 1 GB each, and the sizing formulas beside measurements."""

import argparse
import pickle
import time
from contextlib import contextmanager
from math import comb

import numpy as np
import pyarrow as pa
from distributed import Client

from distbayes import A2DEClassifier, AODEClassifier, KDBClassifier, NaiveBayesClassifier, TANClassifier

from .footprint import peak_bytes
from .timing import LOOPBACK
from .workload import CACHE, SHAPES, Shape, written


@contextmanager
def measured(client, job):
    """Prints a row. The body may append remarks to the list that it is given."""
    client.run(peak_bytes), peak_bytes()
    remarks, started = [], time.perf_counter()
    yield remarks
    seconds, worker = time.perf_counter() - started, max(client.run(peak_bytes).values())
    print(
        f"| {job} | {seconds:.1f} | {worker / 1e6:.0f} | {peak_bytes() / 1e6:.0f} | {'; '.join(remarks)} |", flush=True
    )


def rows(client):
    folder = SHAPES["reference"].parquet()
    for repeats in (1, 10, 100):
        with measured(client, f"AODE, {repeats * 10**7:,} rows"):
            AODEClassifier().fit([folder] * repeats, "label")


def files(client):
    table = Shape().table("categorical", 1000, 0)
    for n_files in (1000, 10_000):
        folder = written(CACHE / f"{n_files}-files", n_files, lambda part: table)
        with measured(client, f"AODE, {n_files:,} files of 1,000 rows"):
            AODEClassifier().fit(folder, "label")


def large_count(client):
    folder = written(CACHE / "constant", 1, lambda part: dict.fromkeys(["x", "label"], np.zeros(10**7, np.int8)))
    with measured(client, "NB, one cell of 4,300,000,000 rows") as remarks:
        remarks.append(
            f"counted {NaiveBayesClassifier().fit([folder] * 430, 'label').model_.counts.tables.counts.max():,}"
        )


def many_values(client):
    def make(part):
        ids = np.append(np.arange(10**6) + part * 10**6, np.full(1000, 7))
        return {"id": pa.array(ids).cast(pa.string()), "label": ids % 2}

    folder = written(CACHE / "identifiers", 50, make)
    with measured(client, "NB, text with 50,000,000 distinct values") as remarks:
        remarks.append(f"kept {NaiveBayesClassifier().fit(folder, 'label').categories_['id'].tolist()}")


def sizes(client):
    """A table of t features takes 8 K V^t bytes."""
    wide, classes = Shape(features=500, values=4, files=4, file_rows=50_000), Shape(classes=1000, file_rows=200_000)
    reference = SHAPES["reference"]
    jobs = [
        (reference, NaiveBayesClassifier, {1: 20}),
        (reference, KDBClassifier, {1: 1, 2: 1, 3: 18}),
        (reference, A2DEClassifier, {3: comb(20, 3)}),
        (wide, TANClassifier, {2: comb(500, 2)}),
        (classes, AODEClassifier, {2: comb(20, 2)}),
    ]
    for shape, classifier, tables in jobs:
        folder, name = shape.parquet(), classifier.__name__.removesuffix("Classifier")
        with measured(client, f"{name}, {shape.features} features, {shape.classes:,} classes") as remarks:
            model = classifier().fit(folder, "label")
            formula = sum(8 * shape.classes * shape.values**t * n for t, n in tables.items())
            remarks.append(f"tables {model.table_size_:,} B (formula {formula:,})")
            remarks.append(f"in transit {len(pickle.dumps(model.model_.counts)):,} B")


def refusals(client):
    jobs = {
        "A2DE, 500 features": (
            A2DEClassifier(),
            Shape(features=500, values=4, files=4, file_rows=50_000),
            "categorical",
        ),
        "A2DE, `n_bins=None` on floats": (A2DEClassifier(n_bins=None), SHAPES["reference"], "mixed"),
    }
    for job, (model, shape, kind) in jobs.items():
        folder = shape.parquet(kind)
        with measured(client, job) as remarks:
            try:
                model.fit(folder, "label")
            except ValueError as error:
                remarks.append(f"refused: {str(error).split('. ')[0]}")


def main():
    suites = {suite.__name__: suite for suite in (rows, files, large_count, many_values, sizes, refusals)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=suites, default=list(suites))
    options = parser.parse_args()
    with Client(n_workers=2, threads_per_worker=1, memory_limit="1GB", **LOOPBACK) as client:
        AODEClassifier().fit(SHAPES["reference"].parquet(), "label")  # loads the kernels
        print("| Job | Seconds | Worker peak, MB | Driver peak, MB | |\n| --- | --- | --- | --- | --- |")
        for name in options.suites:
            suites[name](client)


if __name__ == "__main__":
    main()
