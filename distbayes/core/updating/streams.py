"""Streams that start short.

Cuts, pooling and structure that were chosen on a few rows would spoil all the later ones. So a model that
`partial_fit` starts keeps its raw rows, and is fitted afresh whenever they have grown by a quarter. The update that
would pass the limits of `KeptRows` is the last to refit, and the rows are then dropped.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ..contracts.aggregate import Aggregate, Dataset, State, fold_all
from ..contracts.served import served
from ..data.batch import Batch, Totals, column_of
from ..data.kept_rows import KeptRows
from ..data.schema import Schema
from ..learning.checks import looks_like_identifier, warn_of_pooling, warn_of_unlabelled
from ..learning.driver import run, state_of, together
from ..settings.classifiers import Settings
from . import baselines
from .updates import Fitted, added, forgotten, merged, outgrown, require_mergeable, with_classes_of

_GROWTH = 1.25  # between fresh fits, which together then cost five times the last one


class Gathered(NamedTuple):
    rows: KeptRows | None  # None once they pass the limits
    n_unlabelled: int


@dataclass(frozen=True)
class Gathering:
    """Collects the rows themselves."""

    def empty(self) -> Gathered:
        return Gathered(KeptRows(), 0)

    def fold(self, state: Gathered, batch: Batch) -> Gathered:
        rows = None if state.rows is None else state.rows.plus([batch])
        return Gathered(rows, state.n_unlabelled + batch.totals.unlabelled)

    def merge(self, left: Gathered, right: Gathered) -> Gathered:
        rows = None if left.rows is None or right.rows is None else left.rows.plus(right.rows.parts)
        return Gathered(rows, left.n_unlabelled + right.n_unlabelled)


@dataclass(frozen=True)
class _Rows:
    """Kept rows as a data set, perhaps taken_up by `more`."""

    schema: Schema
    kept: KeptRows
    more: Dataset | None = None

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        state = fold_all(aggregate, self.kept.parts)
        return state if self.more is None else aggregate.merge(state, self.more.aggregate(aggregate))


def started(model_type: type[Fitted], settings: Settings, data: Dataset) -> Fitted:
    """The model of a stream's first rows."""
    learner = model_type.learn(data.schema, _without_classes(settings))
    if not model_type.has_choices:
        return run(data, learner)
    model, (rows, _) = run(data, together(learner, state_of(Gathering())))
    warn_of_pooling(model.counts)
    return replace(model, kept_rows=rows and replace(rows, n_fitted=len(rows)))


def continued(model: Fitted, data: Dataset) -> Fitted:
    """The model with more rows."""
    if (kept := model.kept_rows) is None:
        return added(model, data)
    new, unlabelled = data.aggregate(Gathering())
    for batch in new.parts if new else ():  # which refuses values of another kind than those fitted
        model.counts.encoding.encode(batch.features), model.counts.classes.encode(batch.labels)
    schema = _schema_of_both(model.schema, kept, data.schema)
    if new is None or (rows := kept.plus(new.parts)) is None:
        return _refitted(model, _Rows(schema, kept, more=data))
    warn_of_unlabelled(unlabelled, model.counts.classes.name)
    classes = model.counts.classes
    for batch in new.parts:
        classes, _ = classes.absorb(batch)
    can_fit = not looks_like_identifier(len(classes), Totals(len(rows)))  # as many classes do at first
    if (len(rows) < _GROWTH * rows.n_fitted and schema == model.schema) or not can_fit:
        grown = run(_Rows(schema, new), baselines.with_rows(model))
        if not (outgrown(grown) and can_fit):
            return replace(grown, kept_rows=rows)
    return _refitted_and_kept(model, schema, rows)


def shortened(model: Fitted, data: Dataset) -> Fitted:
    """The model without some rows. One that keeps its rows drops them there too, and is fitted afresh."""
    fewer = forgotten(model, data)
    if model.kept_rows is None or fewer is model:
        return fewer
    removed, _ = data.aggregate(Gathering())
    if removed is None or not (rows := model.kept_rows.minus(removed)):
        raise ValueError("Cannot forget more than was counted: some of these rows were never added.")
    if looks_like_identifier(len(fewer.counts.classes), Totals(len(rows))):
        return replace(fewer, kept_rows=rows)
    return _refitted_and_kept(fewer, model.schema, rows)


def joined(left: Fitted, right: Fitted) -> Fitted:
    """The model of the rows of both. If both keep their rows, they need not have made the same choices."""
    if left.kept_rows is None or right.kept_rows is None:
        return replace(merged(left, right), kept_rows=None)
    require_mergeable(left, right, same_choices=False)
    rows = served(_Rows(right.schema, right.kept_rows), left.schema)
    return with_classes_of(right.counts.classes, continued(left, rows))


def _without_classes(settings: Settings) -> Settings:
    """Settings that name classes can be checked only once the declared classes have joined those of the rows."""
    return replace(settings, class_prior=None, class_weight=None)


def _refitted(model: Fitted, data: Dataset) -> Fitted:
    fresh = run(data, type(model).learn(data.schema, _without_classes(model.settings)))
    warn_of_pooling(fresh.counts, already=model.counts)
    return replace(with_classes_of(model.counts.classes, fresh), settings=model.settings)


def _refitted_and_kept(model: Fitted, schema: Schema, rows: KeptRows) -> Fitted:
    return replace(_refitted(model, _Rows(schema, rows)), kept_rows=replace(rows, n_fitted=len(rows)))


def _schema_of_both(fitted: Schema, kept: KeptRows, new: Schema) -> Schema:
    """A column that has been all missing so far takes its type from the new rows.

    The encoders cannot say which those are, since to them a text feature is always missing.
    """
    features = fitted.features
    for j in range(len(features)):
        if all(column_of(part.features, j).null_count == len(part) for part in kept.parts):
            features = features.set(j, features.field(j).with_type(new.features.field(j).type))
    return replace(fitted, features=features)
