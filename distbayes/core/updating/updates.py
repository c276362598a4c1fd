"""New models from old ones: with rows added, rows forgotten, or another model's rows."""

import warnings
from collections.abc import Iterator, Mapping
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
from ..learning.driver import run
from ..models.base import Model
from ..settings.declaration import validated

Fitted = TypeVar("Fitted", bound=Model)


def with_settings(model: Fitted, values: Mapping[str, Any]) -> Fitted:
    """The model under other values of some settings, or the model itself if they are the same."""
    if all(_same(value, getattr(model.settings, name)) for name, value in values.items()):
        return model
    return replace(model, settings=validated(model.settings_type, vars(model.settings) | dict(values)))


def rescored(model: Fitted, values: Mapping[str, Any]) -> Fitted:
    """As `with_settings`, for a model that is about to score."""
    if (changed := with_settings(model, values)) is not model:
        check_prior(changed.settings.class_prior, changed.counts.classes)
    return changed


def _same(left: Any, right: Any) -> bool:
    return left is right or np.array_equal(left, right)


def added(model: Fitted, data: Dataset) -> Fitted:
    grown = run(data, model.with_rows())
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
    return checked(run(data, model.without_rows()))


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
