"""Time every feature through every interface, on a parquet file of real data, and print a Markdown table.

Each cell is a multiple of the plain fit or prediction through the same interface, so a cliff stands out in its row.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np

import distbayes

from .interfaces import EXTRAS, INTERFACES, Forms
from .models import MODELS
from .report import Time, table
from .timing import drained, seconds
from .workload import RealData

OF_COUNTS = {
    "Multinomial": distbayes.MultinomialNB,
    "Complement": distbayes.ComplementNB,
    "Bernoulli": distbayes.BernoulliNB,
}
PLAIN = MODELS | OF_COUNTS
LIKE_FIT = [
    *("fit", "weights", "class_weight", "partial_fit", "compare", "compare_groups", "compare_time"),
    *("weighted_fit", "weighted_update"),
]
LIKE_PREDICT = [
    *("predict", "labels", "evaluate", "threshold", "drift", "explain", "reasons"),
    *("weighted_predict", "weighted_reasons", "weighted_export"),
]
_QUICK = 0.5  # seconds: a cell below this runs twice, and the better run counts


def python_jobs(rows, plain_type, folder, is_binary):
    """The features as calls of no arguments. Those after a fit use its model."""
    X, y = rows.X, rows.label
    settings = {"progress": False, "exclude": EXTRAS[1:] if isinstance(y, str) else None}
    plain, weighted = plain_type(**settings), distbayes.WeightedKDBClassifier(**settings)
    compare = partial(distbayes.compare, [plain], X, y, progress=False)
    return {
        "fit": partial(plain.fit, X, y),
        "weights": partial(plain_type(**settings).fit, X, y, rows.weight),
        "class_weight": partial(plain_type(**settings, class_weight="balanced").fit, X, y),
        "partial_fit": lambda: copy(plain).partial_fit(X, y),
        "compare": compare,
        "compare_groups": None if rows.group is None else partial(compare, groups=rows.group),
        "compare_time": None if rows.time is None else partial(compare, time=rows.time),
        "weighted_fit": partial(weighted.fit, X, y),
        "weighted_update": lambda: copy(weighted).partial_fit(X, y),
        "predict": partial(drained, plain.predict_proba, X),
        "labels": partial(drained, plain.predict, X),
        "evaluate": lambda: plain.evaluate(X, y).curves,
        "threshold": (lambda: plain.evaluate(X, y).best_threshold("f1")) if is_binary else None,
        "drift": lambda: plain.drift(X).table,
        "explain": partial(drained, plain.explain, X),
        "reasons": partial(drained, plain.reasons, X),
        "weighted_predict": partial(drained, weighted.predict_proba, X),
        "weighted_reasons": partial(drained, weighted.reasons, X),
        "weighted_export": partial(weighted.to_onnx, folder / "graph.onnx"),
    }


def command_jobs(rows, plain_type, folder, is_binary):
    """The same for the command, whose times include starting Python and writing the results."""
    plain, weighted, other, scores = (folder / name for name in ("plain", "weighted", "other", "scores"))
    labelled = [rows.X, "--label", "label", *(f"--exclude={name}" for name in EXTRAS[1:])]
    fit, compare = ([verb, *labelled, "--model", plain_type.model_type.kind] for verb in ("fit", "compare"))
    lines = {
        "fit": [*fit, "-o", plain],
        "weights": [*fit, "--weight", "weight", "-o", other],
        "class_weight": [*fit, "--class-weight", "balanced", "-o", other],
        "partial_fit": ["update", plain, "--add", rows.X, "-o", other],
        "compare": compare,
        "compare_groups": [*compare, "--groups", "group"],
        "compare_time": [*compare, "--time", "time"],
        "weighted_fit": ["fit", *labelled, "-o", weighted],
        "weighted_update": ["update", weighted, "--add", rows.X, "-o", other],
        "predict": ["predict", plain, rows.X, "--keep", "label", "-o", scores],
        "evaluate": ["evaluate", plain, rows.X],
        "threshold": ["evaluate", plain, rows.X, "--best-threshold", "f1"] if is_binary else None,
        "drift": ["drift", plain, rows.X],
        "reasons": ["predict", plain, rows.X, "--keep", "label", "--reasons", "3", "-o", scores],
        "weighted_predict": ["predict", weighted, rows.X, "--keep", "label", "-o", scores],
        "weighted_reasons": ["predict", weighted, rows.X, "--keep", "label", "--reasons", "3", "-o", scores],
        "weighted_export": ["export", weighted, "-o", other],
    }
    return {name: partial(_command, words) for name, words in lines.items() if words}


def _command(words):
    flags = ["--quiet"] * (words[0] != "export") + ["--overwrite"] * ("-o" in words)
    subprocess.run([sys.executable, "-m", "distbayes", *map(str, words), *flags], check=True, stdout=subprocess.DEVNULL)


def _best(job):
    first = seconds(job)
    return min(first, seconds(job)) if first < _QUICK else first


def cells(interface, jobs, features):
    for plain, like_it in (("fit", LIKE_FIT), ("predict", LIKE_PREDICT)):
        jobs[plain]()  # to start the engine's workers
        taken = {name: _best(jobs[name]) for name in like_it if name in (plain, *features) and jobs.get(name)}
        for name, own in taken.items():
            yield Time(name, interface, None, own, f"plain {plain}", taken[plain])


def matrix(rows, interfaces, features, plain_type, n_parts=1):
    if any(name.startswith("weighted") for name in features):
        features = [*features, "weighted_fit"]
    with tempfile.TemporaryDirectory() as scratch:
        forms, is_binary = Forms(rows, Path(scratch), n_parts), len(rows["label"].unique()) == 2
        for interface in interfaces:
            with forms.engines:
                if (own := INTERFACES[interface](forms)) is not None:
                    jobs_of = command_jobs if interface == "command" else python_jobs
                    yield from cells(interface, jobs_of(own, plain_type, forms.folder, is_binary), features)


def drawn(path, label, n_rows):
    """Rows drawn with replacement, with made-up weights, groups and times."""
    rows, random = RealData(path, label, rows=n_rows).table("real", n_rows, 0), np.random.default_rng(0)
    extras = random.uniform(0.5, 2, n_rows), random.integers(0, n_rows // 10, n_rows), random.integers(0, 365, n_rows)
    for name, values in zip(EXTRAS[1:], extras, strict=True):
        rows = rows.append_column(name, [values])
    return rows


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.matrix", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--label", default="class")
    parser.add_argument("--rows", type=int, default=300_000, help="to draw from the file")
    parser.add_argument("--parts", type=int, default=4, help="files, partitions or blocks to put them in")
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--features", nargs="+", choices=LIKE_FIT + LIKE_PREDICT, default=LIKE_FIT + LIKE_PREDICT)
    parser.add_argument("--model", choices=PLAIN, default="NB", help="for the features that do not name weighted KDB")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows, plain_type = drawn(options.file, options.label, options.rows), PLAIN[options.model]
    list(matrix(rows[:1000], ["arrow"], options.features, plain_type))  # to load the kernels
    results = matrix(rows, options.interfaces, options.features, plain_type, options.parts)
    print(table(list(results), with_targets=False))


if __name__ == "__main__":
    main()
