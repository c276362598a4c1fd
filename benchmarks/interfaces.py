"""Every way in, and everything done with a fitted model, beside the plain read of the same rows."""

import subprocess
import sys
import tempfile
from copy import copy
from functools import partial
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import pandas as pd
from distributed import Client

import distbayes

from .timing import Result, best_seconds, plain_read


def drained(result):
    return result.map_partitions(len).compute() if hasattr(result, "map_partitions") else result.sum().compute()


def command(*words):
    subprocess.run(
        [sys.executable, "-m", "distbayes", *map(str, words), "--overwrite"], check=True, stdout=subprocess.DEVNULL
    )


def interfaces(shape, cache, models):
    folder, n_rows = shape.parquet("categorical", cache), shape.files * shape.file_rows
    read_per_row = best_seconds(partial(plain_read, folder))[0] / n_rows
    frame, lazy = pd.read_parquet(folder / "part-0.parquet"), dd.read_parquet(folder)
    X, y = shape.sample(len(frame), 0)
    blocks, labels = (da.from_array(array, (len(X) // 4, *array.shape[1:]), name=False) for array in (X, y))

    def timed(name, rows, jobs):
        for work, job in jobs.items():
            yield Result(work, name, rows, best_seconds(job)[0], "plain read", read_per_row * rows)

    for name, classifier in models.items():
        model, on_matrix, few = classifier().fit(folder, "label"), classifier().fit(X, y), frame[:20_000]
        with tempfile.TemporaryDirectory() as scratch:
            saved, kind = Path(scratch, "model"), model.model_type.kind
            in_memory = {
                "Fit, pandas": partial(classifier().fit, frame, "label"),
                "Fit, pandas, with weights": partial(classifier().fit, frame, "label", 0.5 + X[:, 0]),
                "Predict, pandas": partial(model.predict_proba, frame),
                "Predict labels, pandas": partial(model.predict, frame),
                "Fit, Dask Array": partial(classifier().fit, blocks, labels),
                "Predict, Dask Array": lambda fitted=on_matrix: drained(fitted.predict_proba(blocks)),
            }
            on_files = {
                "Predict, parquet path": lambda fitted=model: drained(fitted.predict_proba(folder)),
                "Predict, Dask DataFrame": lambda fitted=model: drained(fitted.predict_proba(lazy)),
                "Evaluate, parquet path": partial(model.evaluate, folder),
                "Add, parquet path": lambda fitted=model: copy(fitted).partial_fit(folder),
                "Save and load": lambda fitted=model, path=saved: (fitted.save(path), distbayes.load(path)),
                "Fit, command": partial(command, "fit", folder, "--label", "label", "--model", kind, "-o", saved),
                "Predict, command": partial(
                    command, "predict", saved, folder, "--keep", "label", "-o", Path(scratch, "out")
                ),
            }
            yield from timed(name, len(frame), in_memory)
            yield from timed(name, len(few), {"Explain, pandas": partial(model.explain, few)})
            yield from timed(name, n_rows, on_files)
        with Client(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
            on_cluster = {
                "Fit, cluster": partial(classifier().fit, folder, "label"),
                "Predict, cluster": on_files["Predict, parquet path"],
            }
            yield from timed(name, n_rows, on_cluster)
