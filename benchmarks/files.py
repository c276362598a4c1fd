"""Suites that start from parquet files."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

from .models import MODELS
from .peers import lightgbm, lightgbm_frame, plain_read, read_seconds, xgboost
from .report import Speed, Time
from .timing import best_seconds, drained, seconds

_TARGETS = {
    "categorical": dict.fromkeys(["NB", "TAN", "AODE", "HNB"], 1.25) | {"KDB": 2.5, "A2DE": 7},
    "mixed": dict.fromkeys(["NB", "TAN", "AODE", "HNB", "Flexible"], 3.5) | {"KDB": 5},
}


def parquet(data, models):
    for kind in data.kinds:
        folder = data.parquet(kind)
        for name in models:
            model, target = MODELS[name](), _TARGETS.get(kind, {}).get(name)
            ours, read = best_seconds(partial(model.fit, folder, "label", data.weight), partial(plain_read, folder))
            yield Time(f"Fit, path, {kind}", name, data.n_rows, ours, "plain read", read, target)
            if kind == data.kinds[0]:
                (ours,) = best_seconds(partial(drained, model.predict_proba, folder))
                yield Time("Predict, path", name, data.n_rows, ours, "plain read", read)


def boosting(data, models):
    """The boosters get their data in memory, and weighted KDB reads the files."""
    for kind in data.kinds if "Weighted" in models else ():
        folder, model = data.parquet(kind), MODELS["Weighted"]()
        table = pq.read_table(folder)
        X, y, weights = (
            lightgbm_frame(table.drop([n for n in ("label", data.weight) if n])),
            table["label"].to_numpy(),
            data.weights(len(table)),
        )
        rows, raw = X[: data.memory_rows], table[: data.memory_rows].to_pandas(strings_to_categorical=True)
        (our_fit,) = best_seconds(partial(model.fit, folder, "label", data.weight))
        for name, peer, to_fit, to_predict in (("LightGBM", lightgbm(), 10, 5), ("XGBoost", xgboost(), None, None)):
            theirs = seconds(partial(peer.fit, X, y, sample_weight=weights))
            yield Speed(f"Fit, {kind}", "Weighted", len(X), our_fit, name, theirs, to_fit)
            ours, theirs = best_seconds(partial(model.predict_proba, raw), partial(peer.predict_proba, rows))
            yield Speed(f"Predict, {kind}", "Weighted", len(rows), ours, name, theirs, to_predict)


def command(data, models):
    """The times include starting Python, and writing the results."""

    def run(*words):
        line = [sys.executable, "-m", "distbayes", *map(str, words), "--overwrite"]
        subprocess.run(line, check=True, stdout=subprocess.DEVNULL)

    folder, labels = data.parquet(), ["--label", "label", *(["--weight", data.weight] if data.weighted else [])]
    with tempfile.TemporaryDirectory() as scratch:
        saved, scores = Path(scratch, "model"), Path(scratch, "scores")
        for name in models:
            jobs = {
                "Fit": partial(run, "fit", folder, *labels, "--model", MODELS[name].model_type.kind, "-o", saved),
                "Predict": partial(run, "predict", saved, folder, "--keep", "label", "-o", scores),
            }
            for work, job in jobs.items():
                yield Time(
                    f"{work}, command", name, data.n_rows, *best_seconds(job), "plain read", read_seconds(folder)
                )
