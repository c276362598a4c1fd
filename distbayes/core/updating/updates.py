"""New models from old ones: with rows added, rows forgotten, or another model's rows."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from ..contracts.aggregate import Dataset
from ..data.frames import UNNAMED_LABEL
from ..data.values import canonical, naming, time_kind, value_type, vocabulary
from ..encoding.classes import Classes
from ..encoding.encoders import UNCUT, Categories, Encoder
from ..encoding.policy import Policy
from ..learning.checks import check_rows, warn_of_pooling, warn_of_unlabelled
from ..learning.driver import run
from ..learning.priors import check_class_settings, warn_of_doubtful_positive
from ..models.base import Model
from ..settings.classifiers import Settings
from ..settings.declaration import Shapes, declarations, validated
from . import baselines

Fitted = TypeVar("Fitted", bound=Model)

_FEW_ROWS = 10_000


def fitted(model_type: type[Fitted], settings: Settings, data: Dataset) -> Fitted:
    model = run(data, model_type.learn(data.schema, settings))
    warn_of_pooling(model.counts)
    if settings.threshold is not None:
        warn_of_doubtful_positive(settings, model.counts)
    return model


def with_settings(model: Fitted, values: Mapping[str, Any]) -> Fitted:
    """The model under other values of some settings, or the model itself if they are the same."""
    if all(_same(value, getattr(model.settings, name)) for name, value in values.items()):
        return model
    return replace(model, settings=validated(model.settings_type, vars(model.settings) | dict(values)))


def rescored(model: Fitted, values: Mapping[str, Any]) -> Fitted:
    """As `with_settings`, for a model that is about to score."""
    if (changed := with_settings(model, values)) is not model:
        check_class_settings(changed.settings, changed.counts.classes)
        if changed.settings.threshold is not None:
            warn_of_doubtful_positive(changed.settings, changed.counts)
    return changed


def _same(left: Any, right: Any) -> bool:
    """As objects, since NumPy 2.0 refuses to compare text with a number."""
    return left is right or np.array_equal(np.asarray(left, object), np.asarray(right, object))


def settings_for_update(model: Model, settings: Settings) -> dict[str, Any]:
    """The values of the settings that an update takes up, or an error if any other is not as it was fitted."""
    taken_up = {}
    for name, declaration in declarations(model.settings_type).items():
        value, first = getattr(settings, name), getattr(model.settings, name)
        if declaration.shapes is Shapes.SCORES or declaration.is_limit:
            taken_up[name] = value
        elif not _same(value, first):
            raise ValueError(
                f"An update cannot change {name} from {first!r} to {value!r}, since that shapes the "
                f"{declaration.shapes.value}. Set it back, or call fit."
            )
    return taken_up


def added(model: Fitted, data: Dataset) -> Fitted:
    grown = run(data, baselines.with_rows(model))
    n_first = model.counts.encoding.n_rows or model.counts.totals.rows
    before, after = model.counts.totals, grown.counts.totals
    warn_of_unlabelled(after.unlabelled - before.unlabelled, model.counts.classes.name)
    if not model.has_choices:
        return grown
    if columns := outgrown(grown) - outgrown(model):
        warnings.warn(
            f"Columns {sorted(columns)} keep one category per value, as when first fitted, but a fresh fit would now "
            "cut or pool them. Refit on representative data.",
            stacklevel=2,
        )
    elif (
        n_first < _FEW_ROWS
        and before.rows <= 10 * n_first < after.rows
        and any(map(_was_chosen, model.counts.encoding.encoders))
    ):
        warnings.warn(
            f"The cuts and pooling were chosen by fit on only {n_first:,} rows, and now serve {after.rows:,}. "
            "Refit, or start the stream with partial_fit, which chooses them again as it grows.",
            stacklevel=2,
        )
    return grown


def outgrown(model: Model) -> set[str]:
    """The features that have one category per value, but that a fresh fit would cut or pool."""
    policy = Policy.of(model.schema, model.settings)
    return {
        model.schema.names[j]
        for j, encoder in enumerate(model.counts.encoding.encoders)
        if isinstance(encoder, Categories) and not policy.keeps_literally(j, encoder.values, model.auto_categories)
    }


def _was_chosen(encoder: Encoder) -> bool:
    return encoder.pooled if isinstance(encoder, Categories) else encoder != UNCUT


def with_classes(model: Fitted, labels: pa.Array) -> Fitted:
    """With these classes too, whether or not any row has shown them."""
    with naming("classes"):
        declared = replace(model.counts.classes, categories=Categories(vocabulary(canonical(labels))))
        return with_classes_of(declared, model)


def with_classes_of(classes: Classes, model: Fitted) -> Fitted:
    if (both := model.counts.classes.union(classes)).categories == model.counts.classes.categories:
        return model
    counting = model.counting()
    widened = model.with_counts(counting.merge(model.counts, replace(counting, classes=both).empty()))
    return replace(widened, kept_rows=model.kept_rows)


def forgotten(model: Fitted, data: Dataset) -> Fitted:
    return run(data, baselines.without_rows(model))


def merged(left: Fitted, right: Fitted) -> Fitted:
    require_mergeable(left, right, same_choices=True)
    return baselines.with_model(left, right)


def require_mergeable(left: Model, right: Model, same_choices: bool) -> None:
    if difference := next(_differences(left, right, same_choices), None):
        raise ValueError(f"Cannot merge models with {difference}.")


def _differences(left: Model, right: Model, same_choices: bool) -> Iterator[str]:
    """Whatever keeps the counts of two models from meaning the same."""
    for name, ours in vars(left.settings).items():
        theirs = getattr(right.settings, name)
        may_differ = name in ("max_table_size", "categorical_features", "text_features", "exclude")
        if not may_differ and not _same(ours, theirs):
            yield f"different {name}: {ours!r} and {theirs!r}"
    if len(labels := {left.counts.classes.name, right.counts.classes.name} - {UNNAMED_LABEL}) > 1:
        yield f"different labels: {sorted(labels)}"
    if left.schema.names != right.schema.names:
        yield f"different features: {left.schema.names} and {right.schema.names}"
    bags = [[model.schema.names[j] for j in model.counts.encoding.bags] for model in (left, right)]
    if same_choices and bags[0] != bags[1]:
        yield f"different text features: {bags[0]} and {bags[1]}. Name them in text_features, or use partial_fit"
    for j, name in enumerate(left.schema.names):
        ours, theirs = (value_type(model.schema.features.field(j).type) for model in (left, right))
        if pa.null() not in (ours, theirs) and time_kind(ours) != time_kind(theirs):
            yield f"different types for column {name!r}: {ours} and {theirs}"
        if same_choices and not _treated_alike(left.counts.encoding.encoders[j], right.counts.encoding.encoders[j]):
            yield f"different cuts or pooling of column {name!r}. Use partial_fit instead"
    if same_choices and not np.array_equal(left.scopes, right.scopes):
        yield "different parents. Use partial_fit instead"


def _treated_alike(left: Encoder, right: Encoder) -> bool:
    plain = [isinstance(encoder, Categories) and not encoder.pooled for encoder in (left, right)]
    valueless = any(encoder.size == encoder.missing for encoder in (left, right))
    return all(plain) or valueless or replace(left, missing=False) == replace(right, missing=False)


def checked(model: Fitted) -> Fitted:
    check_rows(replace(model.counts.totals, unlabelled=0), model.counts.classes.name, "fit")
    check_class_settings(model.settings, model.counts.classes)
    return model
