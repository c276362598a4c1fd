"""What is done with a fitted model, beside the nearest work that has a peer of its own."""

import tempfile
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np

import distbayes

from .models import MODELS
from .peers import read_seconds
from .report import Time
from .timing import best_seconds, drained


def daily(data, models):
    folder, few = data.parquet(), data.table(data.kinds[0], 20_000, 1)
    for name in models:
        model = MODELS[name]().fit(folder, "label", data.weight)
        yield from _reports(name, model, data, few)
        yield from _updates(name, model, data)
        yield from _files(name, model)


def _reports(name, model, data, few):
    folder = data.parquet()
    ours, theirs = best_seconds(
        partial(model.evaluate, folder, "label", data.weight), partial(drained, model.predict_proba, folder)
    )
    yield Time("Evaluate, path", name, data.n_rows, ours, "prediction", theirs)
    ours, theirs = best_seconds(partial(model.explain, few), partial(model.predict_proba, few))
    yield Time("Explain, in memory", name, len(few), ours, "prediction", theirs)
    ours, theirs = best_seconds(partial(model.reasons, few), partial(model.predict_proba, few))
    yield Time("Reasons, in memory", name, len(few), ours, "prediction", theirs)
    (ours,) = best_seconds(partial(model.drift, folder, data.weight))
    yield Time("Drift, path", name, data.n_rows, ours, "plain read", read_seconds(folder))


def _updates(name, model, data):
    rows, read = (data.parquet(), "label"), read_seconds(data.parquet())
    (ours,) = best_seconds(lambda: copy(model).partial_fit(*rows, sample_weight=data.weight))
    yield Time("Add, path", name, data.n_rows, ours, "plain read", read)
    if hasattr(model, "forget"):
        twice = copy(model).partial_fit(*rows, sample_weight=data.weight)
        (ours,) = best_seconds(lambda: copy(twice).forget(*rows, data.weight))
        yield Time("Forget, path", name, data.n_rows, ours, "plain read", read)
    if hasattr(model, "merge"):
        yield Time("Merge", name, None, *best_seconds(partial(model.merge, model)), "plain read", read)


def _files(name, model):
    """NumPy is given only the counts."""
    with tempfile.TemporaryDirectory() as scratch:
        saved, plain, counts = Path(scratch, "model"), Path(scratch, "counts.npz"), model.model_.counts.tables.counts
        ours, theirs = best_seconds(partial(model.save, saved), partial(np.savez_compressed, plain, counts=counts))
        yield Time("Save", name, None, ours, "savez_compressed", theirs)
        ours, theirs = best_seconds(partial(distbayes.load, saved), lambda: np.load(plain)["counts"])
        yield Time("Load", name, None, ours, "numpy.load", theirs)
