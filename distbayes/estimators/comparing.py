"""Choosing among classifiers and settings by cross-validation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import clone

from ..core.analysis.comparison.figures import METRICS
from ..core.analysis.comparison.report import Comparison
from ..core.analysis.comparison.validation import Candidate, CrossValidation
from ..core.contracts.aggregate import Dataset
from ..core.contracts.source import Source
from ..core.data.frames import to_column
from ..core.learning.checks import warn_of_pooling
from ..core.learning.priors import warn_of_doubtful_positive
from ..core.models.catalogue import model_type
from ..core.models.weighted.learning.threads import at_most
from ..core.settings.values import is_count, is_one_of, parse_size, require
from ..display.progress import showing
from ..memory import MemoryDataset
from .base import BayesClassifier
from .classifiers import estimator_type
from .counts import CountClassifier
from .inputs import check_n_jobs, dataset_of, require_named

MAX_FOLDS = 100  # a row's block must fit a byte
USUALLY_COMPARED = ("weighted-kdb", "nb", "tan", "kdb", "aode")


def compare(
    models: Sequence[BayesClassifier] | Mapping[str, BayesClassifier] | None = None,
    data: Any = None,
    label: Any = None,
    sample_weight: Any = None,
    *,
    folds: int = 5,
    groups: Any = None,
    time: Any = None,
    metric: str = "log_loss",
    pos_label: str | float | None = None,
    max_memory: int | str = "1GB",
    n_jobs: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Cross-validate classifiers, with all the models and folds sharing their passes, and fit the best on all rows.

    The folds depend on the rows' values alone, so they are the same on every call and engine.

    Parameters
    ----------
    models : list of classifiers, or dict of them by name, optional
        They are left as they are. By default, weighted KDB, naive Bayes, TAN, KDB and AODE.
    data, label, sample_weight
        As ``X``, ``y`` and ``sample_weight`` are to `fit`.
    folds : int, default=5
        Unless ``groups`` or ``time`` is given, they are random, but copies of one row stay together.
    groups : str, optional
        A column, such as a customer's ID, each of whose values stays in one fold. It is not a feature.
    time : str, optional
        A column of numbers or dates. The rows are cut into ``folds + 1`` periods, and each after the first is tested
        on a fit of all before it. It is not a feature. For data in memory, this or ``groups`` may be an array.
    metric : {"log_loss", "roc_auc", "average_precision", "accuracy"}, default="log_loss"
        What the best model is best at.
    pos_label : class, optional
        Of two classes, the one that average precision refers to. It is set on every model.
    max_memory : int or str, default="1GB"
        The most that one copy of the tables of all the running fits may take. Past it, some wait for later passes.
    n_jobs : int, optional
        Threads for data in memory, and for the work between passes; all cores by default.
    progress : bool, default=True
        Whether long passes show a bar, in a terminal or notebook.

    Returns
    -------
    Comparison
        Its ``table`` has a row for each model, best first, and ``best`` is that model, fitted on all the rows.
    """
    estimators = _with_one_positive(_by_name(models), pos_label)
    require(data is not None, "data", "the rows to compare the models on", data)
    require(is_count(folds, 2, MAX_FOLDS), "folds", f"a whole number from 2 to {MAX_FOLDS}", folds)
    require(is_one_of(metric, *METRICS), "metric", f"one of {METRICS}", metric)
    require(parse_size(max_memory) > 0, "max_memory", "a number of bytes or a size such as '1GB'", max_memory)
    check_n_jobs(n_jobs)
    if groups is not None and time is not None:
        raise ValueError("Give groups or time, not both.")
    source, key = _source_for(list(estimators.values()), data, n_jobs), time if groups is None else groups
    label = source.name_of(label) or label
    settings = {name: estimator._settings() for name, estimator in estimators.items()}
    excluded = {name: [] if own.exclude is None else list(own.exclude) for name, own in settings.items()}
    for names in excluded.values():
        require_named(source, names, "excluded")
    taken = [name for name in (label, sample_weight, key) if isinstance(name, str)]
    features = [
        name for name in source.columns if name not in taken and any(name not in own for own in excluded.values())
    ]
    candidates = [
        Candidate(name, estimators[name].model_type, own, _positions(features, without=excluded[name]))
        for name, own in settings.items()
    ]
    validation = CrossValidation(candidates, folds, parse_size(max_memory), effective_n_jobs(n_jobs or -1))
    with showing(progress), at_most(validation.n_threads):
        if key is None:
            rows = dataset_of(source.select(features), label, sample_weight, "compare")
            validated = validation.at_random(rows)
        else:
            role, by_key = ("time", validation.by_time) if groups is None else ("groups", validation.by_groups)
            rows, keys = _with_key(source.select(features), label, sample_weight, key, role)
            validated = by_key(rows, keys)
        result = Comparison.of(validated, list(estimators), metric)
        winner = list(estimators).index(result.table.index[0])
        best = clone(estimators[candidates[winner].name])
        best.model_ = validated.models[winner] or validation.fitted(candidates[winner], rows)
    warn_of_pooling(best.model_.counts)
    warn_of_doubtful_positive(best.model_.settings, best.model_.counts)
    return replace(result, best=best)


def _by_name(models: Any) -> dict[str, BayesClassifier]:
    models = [models] if isinstance(models, BayesClassifier) else models
    if models is None or (isinstance(models, list | tuple | Mapping) and not models):
        models = [estimator_type(model_type(kind))() for kind in USUALLY_COMPARED]
    listed = list(models.values()) if isinstance(models, Mapping) else models
    for model in listed if isinstance(listed, list | tuple) else [listed]:
        if not isinstance(model, BayesClassifier):
            raise TypeError(
                "models must be a list of classifiers such as distbayes.TANClassifier(), which serve on Spark too, "
                f"or None for the usual ones, not of {type(model).__module__}.{type(model).__name__}."
            )
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    named, so_far = {}, Counter[str]()
    for model in models:
        so_far[name := " ".join(repr(clone(model).set_params(n_jobs=None, progress=True)).split())] += 1
        named[name if so_far[name] == 1 else f"{name} #{so_far[name]}"] = model
    return named


def _with_one_positive(estimators: dict[str, BayesClassifier], pos_label: Any) -> dict[str, BayesClassifier]:
    """Figures of different classes could not be compared, so a `pos_label` that only some models have goes for all."""
    named = [own.pos_label for own in estimators.values() if own.pos_label is not None]
    if pos_label is None and any(own != named[0] for own in named):
        raise ValueError("The models differ in their pos_label. Give compare one for them all.")
    pos_label = named[0] if pos_label is None and named else pos_label
    return {name: clone(own).set_params(pos_label=pos_label) for name, own in estimators.items()}


def _source_for(estimators: list[BayesClassifier], data: Any, n_jobs: int | None) -> Source:
    """The classifiers of counts take a matrix as one column, unless they share it with others."""
    others = (estimator for estimator in estimators if not isinstance(estimator, CountClassifier))
    return clone(next(others, estimators[0])).set_params(n_jobs=n_jobs)._training_source(data)


def _positions(features: list[str], without: list[str]) -> tuple[int, ...]:
    return tuple(j for j, name in enumerate(features) if name not in without)


def _with_key(source: Source, label: Any, weight: Any, key: Any, role: str) -> tuple[Dataset, Dataset]:
    """The rows with the key as a last column, and the same rows with that column alone."""
    if isinstance(key, str):
        require_named(source, [key], role)
        if any(isinstance(given, str) and given == key for given in (label, weight)):
            raise ValueError(f"The {role} column {key!r} cannot also be the label or the weight.")
        with_key, alone = (
            dataset_of(source.select(own), label, weight, "compare") for own in ([*source.columns, key], [key])
        )
        return with_key, alone
    rows = dataset_of(source, label, weight, "compare")
    if not isinstance(rows, MemoryDataset) or sparse.issparse(rows.table):
        raise TypeError(f"{role} must be the name of a column, unless the data is a frame or a dense array in memory.")
    keys = to_column(key if hasattr(key, "dtype") or hasattr(key, "type") else np.asarray(key), role)
    if len(keys) != rows.table.shape[0]:
        raise ValueError(f"The data has {rows.table.shape[0]:,} rows, but {role} has {len(keys):,}.")
    table = rows.table if isinstance(rows.table, pa.Table) else pa.table(list(rows.table.T), rows.schema.names)
    tables = table.append_column(f"({role})", keys), pa.table({f"({role})": keys})
    with_key, alone = (replace(rows, schema=replace(rows.schema, features=own.schema), table=own) for own in tables)
    return with_key, alone
