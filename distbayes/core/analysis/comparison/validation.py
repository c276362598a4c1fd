"""Cross-validation: choosing the folds, and fitting and evaluating every candidate on each."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...contracts.aggregate import Dataset, Learner
from ...data.schema import Schema
from ...learning.checks import check_rows
from ...learning.driver import run, together
from ...models.base import Model
from ...settings.classifiers import Settings
from ..evaluation import evaluation_of
from ..outcomes import Evaluating
from .census import CensusTaking, DistinctRows
from .figures import FoldFigures, figures_of
from .repeats import DealtRows, repeats_are_natural
from .scheduling import Job, Scheduler
from .sharing import Request
from .splits import Blocks, ByColumn, ByHash, ByTable, ByTime, Fold, Splitter, TimeCounting, Whole


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    model_type: type[Model]
    settings: Settings
    features: tuple[int, ...]  # its own, among those of the data

    def fit(self, schema: Schema, blocks: Blocks) -> Generator[Request, Any, Model]:
        own = replace(schema, features=pa.schema(map(schema.features.field, self.features)))
        learner, state = self.model_type.learn(own, self.settings), None
        while True:
            try:
                aggregate = learner.send(state)
            except StopIteration as finished:
                return finished.value
            except ValueError as error:
                raise ValueError(f"{self.name} could not be fitted on a fold. {error}") from error
            state = yield Request(aggregate, self.features, blocks)

    def validate(self, schema: Schema, fold: Fold) -> Generator[Request, Any, FoldFigures]:
        model = yield from self.fit(schema, fold.training)
        _ = model.scorer  # built once here, rather than by each thread of the pass
        outcomes = yield Request(Evaluating(model), self.features, fold.test)
        return figures_of(evaluation_of(model, outcomes), model.counts)


class Validated(NamedTuple):
    method: str  # how the folds were made, in words
    splitter: Splitter
    figures: list[list[FoldFigures]]  # by candidate and fold
    models: list[Model | None]  # each candidate fitted on all rows, where that came with no further pass


class _FewDistinctRows(Exception):
    def __init__(self, rows: DistinctRows) -> None:
        self.rows = rows


@dataclass(frozen=True)
class CrossValidation:
    """With groups or times, the data has their column last, and `keys` has the same rows with that column alone."""

    candidates: list[Candidate]
    n_folds: int
    budget: int
    n_threads: int

    def at_random(self, data: Dataset) -> Validated:
        """Folds are hashed from the start. If the first pass finds few distinct rows, better ones take over."""
        schema, method = data.schema, "at random, with identical rows kept together"
        columns = tuple(np.argsort(schema.names).tolist())  # by name, whatever their order in the data
        try:
            hashed = self._validating(schema, ByHash(self.n_folds, columns), method)
            return run(data, together(_requiring_many_distinct_rows(schema, columns), hashed))[1]
        except _FewDistinctRows as few:
            rows = few.rows
        if not repeats_are_natural(rows, columns):
            return run(data, self._validating(schema, self._balanced(rows, columns, "distinct rows"), method))
        self._require_enough(rows.copies.sum(), "rows")
        splitter = ByColumn(self.n_folds, column=len(columns))
        return run(
            DealtRows.of(schema, rows, self.n_folds), self._validating(schema, splitter, "at random", refit=False)
        )

    def by_groups(self, data: Dataset, keys: Dataset) -> Validated:
        name, column = data.schema.names[-1], len(data.schema.names) - 1
        census = keys.aggregate(CensusTaking(columns=(0,)))
        check_rows(census.totals, data.schema.label.name, "compare on")
        splitter: Splitter = ByHash(self.n_folds, (column,))
        if census.distinct is not None:
            splitter = replace(self._balanced(census.distinct, (0,), f"values of {name!r}"), columns=(column,))
        return run(data, self._validating(data.schema, splitter, f"by groups of {name}"))

    def by_time(self, data: Dataset, keys: Dataset) -> Validated:
        name, column = data.schema.names[-1], len(data.schema.names) - 1
        times = keys.aggregate(TimeCounting(name))
        check_rows(times.totals, data.schema.label.name, "compare on")
        if not len(starts := times.period_starts(self.n_folds + 1)):
            raise ValueError(f"Column {name!r} holds a single time, so there is no past to train on.")
        splitter = ByTime(len(starts) + 1, column, starts)
        return run(data, self._validating(data.schema, splitter, f"by {name}, each trained on all earlier rows"))

    def fitted(self, candidate: Candidate, data: Dataset) -> Model:
        """The candidate, fitted on all the rows."""
        splitter = Whole()
        job = Job(candidate.fit(data.schema, splitter.all_blocks))
        run(data, Scheduler(splitter, self.budget, self.n_threads).run([job]))
        return job.result

    def _balanced(self, rows: DistinctRows, columns: tuple[int, ...], what: str) -> ByTable:
        keys, blocks = rows.balanced_split(columns, self.n_folds)
        self._require_enough(len(keys), what)
        return ByTable(self.n_folds, columns, keys, blocks)

    def _require_enough(self, number: int, what: str) -> None:
        if number < self.n_folds:
            raise ValueError(f"There are only {number} {what}, too few for {self.n_folds} folds. Ask for fewer folds.")

    def _validating(self, schema: Schema, splitter: Splitter, method: str, refit: bool = True) -> Learner[Validated]:
        """With `refit`, every candidate is also fitted on all rows, so that the winner needs no passes of its own."""
        by_fold = [[Job(own.validate(schema, fold)) for own in self.candidates] for fold in splitter.folds]
        finals = [Job(own.fit(schema, splitter.all_blocks), is_optional=True) for own in self.candidates]
        jobs = [job for own in by_fold for job in own] + finals * refit
        yield from Scheduler(splitter, self.budget, self.n_threads).run(jobs)
        figures = [[job.result for job in own] for own in zip(*by_fold, strict=True)]
        return Validated(method, splitter, figures, [job.result for job in finals])


def _requiring_many_distinct_rows(schema: Schema, columns: tuple[int, ...]) -> Learner[None]:
    census = yield CensusTaking(columns)
    check_rows(census.totals, schema.label.name, "compare on")
    if census.distinct is not None:
        raise _FewDistinctRows(census.distinct)
