"""The passes that turn raw rows into count tables."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..contracts.aggregate import Dataset
from ..counting.counts import Counting, Counts
from ..counting.layout import Shape, all_scopes
from ..encoding.choice import Column, describe_columns
from ..encoding.encoding import Encoding
from ..encoding.policy import Policy
from ..settings import AUTO_CATEGORIES, Settings
from .checks import check_labels, check_rows
from .profile import Focus, Profile, Profiling
from .survey import Survey


class Passes:
    """Surveys a data set, then counts it into whichever tables a learner asks for."""

    def __init__(self, data: Dataset, settings: Settings, arity: int, refine_cuts: bool = True) -> None:
        """The survey already counts every set of `arity` features, if no column needs cutting or pooling.

        Without `refine_cuts`, no pass is spent on the rank error of cuts.
        """
        self._scopes = all_scopes(len(data.schema.names), arity)
        self._refine_cuts = refine_cuts
        self._data, self._policy, self._cap = data, Policy.of(data.schema, settings), AUTO_CATEGORIES
        self._survey = Survey(self._policy, self._scopes)
        self._surveyed = data.aggregate(self._survey)
        check_rows(self._surveyed.totals, self._surveyed.classes.name, "fit")
        check_labels(self._surveyed.classes, self._surveyed.totals, settings.class_prior)

    def count_all(self) -> Counts:
        return self._surveyed if isinstance(self._surveyed, Counts) else self.count(self._scopes)

    def count(self, scopes: np.ndarray) -> Counts:
        return self.recount(self._data, self._fitting_encoding(scopes), scopes)

    def recount(self, data: Dataset, encoding: Encoding, scopes: np.ndarray) -> Counts:
        """One more pass over `data`, which must hold the rows that were surveyed."""
        counts = data.aggregate(Counting(encoding, self._surveyed.classes, scopes, self._policy.budget))
        self._require_same_rows(counts, counts.encoding == encoding)
        return counts

    def _fitting_encoding(self, scopes: np.ndarray) -> Encoding:
        """Halve the cap on the settings left on "auto" until the tables fit."""
        n_rows, budget = self._surveyed.totals.rows, self._policy.budget
        while True:
            encoding = self._encoding()
            shape = Shape(scopes, encoding.sizes, len(self._surveyed.classes))
            if shape.fits(n_rows, budget):
                return encoding
            if self._cap <= 2:
                raise shape.refusal(n_rows, budget, encoding.schema.names)
            self._cap //= 2

    def _encoding(self) -> Encoding:
        if self._cap == AUTO_CATEGORIES:
            return self._full_encoding
        encoding = self._encoding_under(self._cap)
        pairs = enumerate(zip(encoding.encoders, self._full_encoding.encoders, strict=True))
        return replace(encoding, coarsened=tuple(j for j, (capped, full) in pairs if capped != full))

    @cached_property
    def _full_encoding(self) -> Encoding:
        return self._surveyed.encoding if isinstance(self._surveyed, Counts) else self._encoding_under(AUTO_CATEGORIES)

    def _encoding_under(self, cap: int) -> Encoding:
        encoders = tuple(column.encoder(self._policy, j, cap) for j, column in enumerate(self._columns))
        return Encoding(self._policy.schema, encoders)

    @cached_property
    def _columns(self) -> list[Column]:
        profile, n_features = self._survey.profile(self._surveyed), len(self._policy.schema.names)
        return describe_columns(profile, n_features, self._look_closer, self._refine_cuts)

    def _look_closer(self, focus: dict[int, Focus]) -> Profile:
        profile = self._data.aggregate(Profiling(self._policy, focus))
        self._require_same_rows(profile)
        return profile

    def _require_same_rows(self, later: Counts | Profile, same_values: bool = True) -> None:
        before, now = self._surveyed.totals.rows, later.totals.rows
        if not (same_values and now == before and later.classes == self._surveyed.classes):
            raise ValueError(
                f"The data changed between passes: {before:,} rows, then "
                f"{'others' if now == before else format(now, ',')}. Seed any sampling, or persist the data first."
            )
