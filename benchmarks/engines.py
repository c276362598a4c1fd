"""Suites on Dask's collections and on a cluster."""

from functools import partial

import dask.array as da
import dask.dataframe as dd
from distributed import Client
from sklearn.naive_bayes import CategoricalNB

from .models import MODELS, passes
from .peers import read_seconds
from .report import Speed, Time
from .timing import LOOPBACK, best_seconds, drained


def dask_frame(data, models):
    """A frame that is only read is fitted from its files. Any further step makes its rows pass through pandas."""
    for kind in data.kinds:
        frame = dd.read_parquet(data.parquet(kind))
        frames = {"Dask DataFrame": frame, "transformed Dask DataFrame": frame.map_partitions(_unchanged)}
        for name in models:
            model, target = MODELS[name](), None if name == "A2DE" else 1.4
            fits = (partial(model.fit, source, "label", data.weight) for source in frames.values())
            *ours, read = best_seconds(*fits, partial(drained, frame.copy))
            peer = "Dask's read, per pass", read * passes(name, model)
            for interface, taken in zip(frames, ours, strict=True):
                yield Time(f"Fit, {interface}, {kind}", name, data.n_rows, taken, *peer, target)
            if kind == data.kinds[0]:
                (ours,) = best_seconds(partial(drained, model.predict_proba, frame))
                yield Time("Predict, Dask DataFrame", name, data.n_rows, ours, "Dask's read", read)


def _unchanged(partition):
    return partition


def dask_array(data, models):
    def in_blocks(array):
        return None if array is None else da.from_array(array, (len(X) // 4, *array.shape[1:]), name=False)

    X, y = data.sample(data.memory_rows, 0)
    arrays, peer = (X, y, data.weights(len(y))), CategoricalNB()
    fit, predict = best_seconds(partial(peer.fit, *arrays), partial(peer.predict_proba, X))
    for name in models:
        model, lazy = MODELS[name](), [*map(in_blocks, arrays)]
        (ours,) = best_seconds(partial(model.fit, *lazy))
        yield Speed("Fit, Dask Array", name, len(X), ours, "CategoricalNB", fit)
        (ours,) = best_seconds(partial(drained, model.predict_proba, lazy[0]))
        yield Speed("Predict, Dask Array", name, len(X), ours, "CategoricalNB", predict)


def cluster(data, models):
    """Two worker processes on this machine, from a path."""
    folder = data.parquet()
    read = read_seconds(folder)
    with Client(n_workers=2, **LOOPBACK):
        for name in models:
            model = MODELS[name]()
            fit, predict = (
                partial(model.fit, folder, "label", data.weight),
                partial(drained, model.predict_proba, folder),
            )
            for work, job in {"Fit": fit, "Predict": predict}.items():
                yield Time(f"{work}, cluster", name, data.n_rows, *best_seconds(job), "plain read", read)
