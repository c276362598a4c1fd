"""Cross-validation in shared passes, beside a loop of separate fits and evaluations."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import distbayes
from distbayes.dask import scan_parquet

from .models import MODELS
from .report import Speed
from .timing import seconds

FOLDS = 5


def comparing(data, models):
    """Each side runs once, since the loop takes minutes. Its files hold a column of folds, which it filters on."""
    folder, estimators = data.parquet(), [MODELS[name](progress=False) for name in models]
    distbayes.compare(estimators, data.table(data.kinds[0], 20_000, 1), "label", data.weight, folds=2)  # to compile
    ours = seconds(lambda: distbayes.compare(estimators, folder, "label", data.weight, folds=FOLDS))
    with tempfile.TemporaryDirectory() as scratch:
        columns = _with_folds(folder, Path(scratch))
        theirs = seconds(lambda: _loop(estimators, scratch, columns, data.weight))
    yield Speed(f"Compare, {FOLDS} folds, path", "All", data.n_rows, ours, "loop of fits and evaluations", theirs, 3)


def _with_folds(folder, target):
    random = np.random.default_rng(0)
    for file in Path(folder).glob("*.parquet"):
        table = pq.read_table(file)
        pq.write_table(table.append_column("fold", [random.integers(0, FOLDS, len(table))]), target / file.name)
    return table.column_names


def _loop(estimators, folder, columns, weight):
    """Ends as `compare` does, with the best fitted on all rows."""

    def rows(*filters):
        return scan_parquet(folder, columns=columns, filters=list(filters) or None)

    def loss(estimator, fold):
        model = estimator.fit(rows(("fold", "!=", fold)), "label", weight)
        return model.evaluate(rows(("fold", "==", fold)), "label", weight).log_loss

    best = min(estimators, key=lambda estimator: sum(loss(estimator, fold) for fold in range(FOLDS)))
    best.fit(rows(), "label", weight)
