"""Suites on data in memory."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from .models import MODELS
from .peers import lightgbm, lightgbm_frame
from .report import Speed, Time
from .timing import best_seconds, seconds

_FIT = dict.fromkeys(["NB", "TAN", "AODE", "HNB"], 12) | {"KDB": 8, "A2DE": 2}
_PREDICT = dict.fromkeys(["NB", "TAN", "KDB"], 8) | {"AODE": 2.5, "HNB": 2.5, "A2DE": 0.2}


def _beside_naive_bayes(interface, name, X, codes, y, weights, fit_target=None, predict_target=None):
    model, peer = MODELS[name](), CategoricalNB()
    ours, theirs = best_seconds(partial(model.fit, X, y, weights), partial(peer.fit, codes, y, weights))
    yield Speed(f"Fit, {interface}", name, len(X), ours, "CategoricalNB", theirs, fit_target)
    ours, theirs = best_seconds(partial(model.predict_proba, X), partial(peer.predict_proba, codes))
    yield Speed(f"Predict, {interface}", name, len(X), ours, "CategoricalNB", theirs, predict_target)


def arrays(data, models):
    X, y = data.sample(data.memory_rows, 0)
    for name in models:
        yield from _beside_naive_bayes("NumPy", name, X, X, y, data.weights(len(y)), _FIT.get(name), _PREDICT.get(name))


def frames(data, models):
    """The classifiers take raw columns, and the peer is given them already encoded."""
    codes, y = data.sample(data.memory_rows, 0)
    frame = data.table(data.kinds[0], len(y), 0).drop("label").to_pandas()
    for name in models:
        yield from _beside_naive_bayes("pandas", name, frame, codes, y, data.weights(len(y)))


def first_prediction(data, models):
    """A fit on four fifths of a frame and a prediction of the rest, which includes building the model's look-ups."""
    if "Weighted" not in models:
        return
    table = data.table(data.kinds[0], data.memory_rows, 0)
    features, n_train = table.drop("label"), len(table) * 4 // 5
    y, weights = table["label"].to_numpy()[:n_train], data.weights(n_train)

    def fit_and_predict(make, X):
        make().fit(X[:n_train], y, sample_weight=weights).predict_proba(X[n_train:])

    ours, theirs = best_seconds(
        partial(fit_and_predict, MODELS["Weighted"], features.to_pandas()),
        partial(fit_and_predict, lightgbm, lightgbm_frame(features)),
    )
    yield Speed("Fit and first prediction, pandas", "Weighted", len(table), ours, "LightGBM", theirs)


def scikit_bayes(data, models):
    """It takes no weights, and is given only as many rows as it can do in seconds."""
    import skbn

    X, y = data.sample(50_000, 0)
    for name, n_parents in {"NB": 0, "AODE": 1, "A2DE": 2}.items():
        if name in models and not data.weighted:
            model, few = MODELS[name](), X[:2000]
            peer = skbn.AnDE(n_dependence=n_parents, categorical_features=list(range(X.shape[1])))
            (ours,), theirs = best_seconds(partial(model.fit, X, y)), seconds(partial(peer.fit, X, y))
            yield Speed("Fit, NumPy, few rows", name, len(X), ours, "scikit-bayes", theirs)
            (ours,), theirs = best_seconds(partial(model.predict_proba, few)), seconds(partial(peer.predict_proba, few))
            yield Speed("Predict, NumPy, few rows", name, len(few), ours, "scikit-bayes", theirs)


def densities(data, models):
    def sample(kind, n_rows, seed):
        X, y = data.sample(n_rows, seed)
        return (np.random.default_rng(seed).normal(X, 0.2) if kind == "floats" else X), y

    sizes = (100, 10_000, 2 * data.memory_rows) if "Flexible" in models else ()
    for kind, n_rows in product(("floats", "integers"), sizes):
        (X, y), (queries, _) = sample(kind, n_rows, 0), sample(kind, data.memory_rows, 1)
        model, peer = (estimator.fit(X, y, data.weights(len(y))) for estimator in (MODELS["Flexible"](), GaussianNB()))
        ours, theirs = best_seconds(partial(model.predict_proba, queries), partial(peer.predict_proba, queries))
        yield Speed(f"Predict {kind}, after {len(X):,} rows", "Flexible", len(queries), ours, "GaussianNB", theirs, 1)


def latency(data, models):
    codes, y = data.sample(1000, 0)
    inputs = {"NumPy": codes, "pandas": pd.DataFrame(codes).add_prefix("x")}
    for name, (interface, X) in product(models, inputs.items()):
        model, peer, weights = MODELS[name](), CategoricalNB(), data.weights(len(y))
        ours, theirs = best_seconds(partial(model.fit, X, y, weights), partial(peer.fit, X, y, weights))
        yield Time(f"Fit 1,000 rows, {interface}", name, None, ours, "CategoricalNB", theirs, 3)
        ours, theirs = best_seconds(partial(model.predict_proba, X[:1]), partial(peer.predict_proba, X[:1]))
        yield Time(f"Predict one row, {interface}", name, None, ours, "CategoricalNB", theirs, 1)
