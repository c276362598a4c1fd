"""New models from old ones: with rows added, rows forgotten, or another model's rows."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from ..contracts.aggregate import Dataset
from ..data.frames import UNNAMED_LABEL
from ..data.values import canonical, naming, union, value_type, vocabulary
from ..encoding.encoders import Categories, Encoder
from ..encoding.policy import Policy
from ..learning.checks import check_prior, check_rows, warn_of_unlabelled
from ..models.base import Model
from ..settings import Settings, parse_size
from .subtraction import subtract

Fitted = TypeVar("Fitted", bound=Model)

_TREATMENT = ("categorical_features", "max_categories", "n_bins", "k")  # what the first fit settles for good


def with_settings(model: Fitted, settings: Settings) -> Fitted:
    first: dict[str, Any] = {name: value for name, value in vars(model.settings).items() if name in _TREATMENT}
    return replace(model, settings=replace(settings, **first))


def added(model: Fitted, data: Dataset) -> Fitted:
    grown = model.with_rows(data)
    warn_of_unlabelled(grown.counts.totals.unlabelled - model.counts.totals.unlabelled, model.counts.classes.name)
    if outgrown := _outgrown(grown) - _outgrown(model):
        warnings.warn(
            f"Columns {sorted(outgrown)} keep one category per value, as when first fitted, but a fresh fit would now "
            "cut or pool them. Refit on representative data.",
            stacklevel=2,
        )
    return grown


def _outgrown(model: Model) -> set[str]:
    policy = Policy.of(model.schema, model.settings)
    return {
        model.schema.names[j]
        for j, encoder in enumerate(model.counts.encoding.encoders)
        if isinstance(encoder, Categories) and not policy.keeps_literally(j, encoder.values)
    }


def with_classes(model: Fitted, labels: pa.Array) -> Fitted:
    """With these classes too, whether or not any row has shown them."""
    own = model.counts.classes
    with naming("classes"):
        classes = replace(own, categories=Categories(union(own.categories.values, vocabulary(canonical(labels)))))
    return model.with_counts(model.counting().merge(model.counts, replace(model.counting(), classes=classes).empty()))


def forgotten(model: Fitted, data: Dataset) -> Fitted:
    removed = data.aggregate(model.counting())
    warn_of_unlabelled(removed.totals.unlabelled, model.counts.classes.name)
    if not removed.totals.rows:
        return model
    budget, has_prior = parse_size(model.settings.max_table_size), model.settings.class_prior is not None
    return checked(model.with_counts(subtract(model.counts, removed, budget, keep_classes=has_prior)))


def merged(left: Fitted, right: Fitted) -> Fitted:
    if difference := next(_differences(left, right), None):
        raise ValueError(f"Cannot merge models with {difference}.")
    return checked(left.with_model(right))


def _differences(left: Model, right: Model) -> Iterator[str]:
    """Whatever keeps the counts of two models from meaning the same."""
    for name, ours in vars(left.settings).items():
        theirs = getattr(right.settings, name)
        if name not in ("max_table_size", "categorical_features") and not np.array_equal(ours, theirs):
            yield f"different {name}: {ours!r} and {theirs!r}"
    if len(labels := {left.counts.classes.name, right.counts.classes.name} - {UNNAMED_LABEL}) > 1:
        yield f"different labels: {sorted(labels)}"
    if left.schema.names != right.schema.names:
        yield f"different features: {left.schema.names} and {right.schema.names}"
    for j, name in enumerate(left.schema.names):
        ours, theirs = (value_type(model.schema.features.field(j).type) for model in (left, right))
        if pa.null() not in (ours, theirs) and pa.types.is_temporal(ours) != pa.types.is_temporal(theirs):
            yield f"different types for column {name!r}: {ours} and {theirs}"
        if not _treated_alike(left.counts.encoding.encoders[j], right.counts.encoding.encoders[j]):
            yield f"different cuts or pooling of column {name!r}. Use partial_fit instead"
    if not np.array_equal(left.scopes, right.scopes):
        yield "different parents. Use partial_fit instead"


def _treated_alike(left: Encoder, right: Encoder) -> bool:
    plain = [isinstance(encoder, Categories) and not encoder.pooled for encoder in (left, right)]
    valueless = any(encoder.size == encoder.missing for encoder in (left, right))
    return all(plain) or valueless or replace(left, missing=False) == replace(right, missing=False)


def checked(model: Fitted) -> Fitted:
    check_rows(replace(model.counts.totals, unlabelled=0), model.counts.classes.name, "fit")
    check_prior(model.settings.class_prior, model.counts.classes)
    return model
