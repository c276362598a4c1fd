"""What all the scikit-learn estimators share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags

from ..core.analysis.summary import summarise
from ..core.contracts.aggregate import Dataset
from ..core.contracts.source import Source
from ..core.data.frames import to_column
from ..core.models.base import Model
from ..core.settings.classifiers import Settings
from ..core.settings.declaration import declarations, validated
from ..core.updating import streams, updates
from ..display.html import summary_html
from ..display.progress import showing
from .analysing import Analysing
from .inputs import check_n_jobs, dataset_of, refuse_wide_sparse, source_of

_RUNNING = """n_jobs : int, optional
        Threads for data in memory; all cores by default. Dask's scheduler runs everything else.
    progress : bool, default=True
        Whether long passes show a bar, in a terminal or notebook."""


@dataclass(kw_only=True, eq=False, repr=False)
class BayesClassifier(Analysing, ClassifierMixin, BaseEstimator):
    """What every classifier can do, and what it shows once it is fitted."""

    n_jobs: int | None = None
    progress: bool = True

    model_type: ClassVar[type[Model]]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__doc__ and "{parameters}" in cls.__doc__:
            cls.__doc__ = cls.__doc__.replace("{parameters}", _documented(cls.model_type.settings_type))

    def _settings(self) -> Settings:
        settings_type = self.model_type.settings_type
        return validated(settings_type, {name: getattr(self, name) for name in declarations(settings_type)})

    def _training_source(self, X: Any) -> Source:
        refuse_wide_sparse(X, type(self).__name__)
        return source_of(X, self.n_jobs)

    def _training_rows(self, X: Any, y: Any, sample_weight: Any, settings: Settings) -> Dataset:
        check_n_jobs(self.n_jobs)
        return dataset_of(self._training_source(X), y, sample_weight, type(self).__name__, exclude=settings.exclude)

    def _to_update(self, model: Model) -> Model:
        """The model under this estimator's present settings, or an error if they differ in a way that needs a refit."""
        return updates.with_settings(model, updates.settings_for_update(model, self._settings()))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from raw columns. If this fails, the estimator stays as it was.

        Parameters
        ----------
        X : array, data frame, Dask collection, scan, or the path of parquet, CSV or a Delta table
            Strings, numbers and dates, with or without missing values.
        y : str or array
            One label per row, or the name of the column of ``X`` that holds them and so is not a feature.
        sample_weight : str or array, optional
            Likewise. Weights are frequencies: 2 counts a row twice and 0 leaves it out. If their mean is below 1,
            they are relative to it.
        """
        settings = self._settings()
        with showing(self.progress):
            self.model_ = updates.fitted(self.model_type, settings, self._training_rows(X, y, sample_weight, settings))
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows, new categories and classes included. If this fails, nothing changes.

        On an unfitted estimator this starts a stream, which keeps its first raw rows (``n_kept_rows_``) and chooses
        its cuts, pooling and structure again as they grow. After that, or after `fit`, those choices stay, and an
        update is one pass, or two for weighted KDB. ``classes`` declares classes that no row has shown yet.
        """
        settings = self._settings()
        with showing(self.progress):
            if self._is_fitted:
                model = streams.continued(self._to_update(self.model_), self._rows(X, y, sample_weight))
            else:
                model = streams.started(self.model_type, settings, self._training_rows(X, y, sample_weight, settings))
        if classes is not None:
            model = updates.with_classes(model, to_column(np.asarray(classes), "classes"))
        self.model_ = updates.checked(self._to_update(model))
        return self

    def forget(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take away rows that were fitted or added. Categories and classes left empty disappear.

        Counts do not remember rows, so pass only rows that the model has. It can tell, and then changes nothing,
        only if a value was never seen or a count would fall below zero.
        """
        model = self._to_update(self._model)
        with showing(self.progress):
            self.model_ = updates.checked(streams.shortened(model, self._rows(X, y, sample_weight)))
        return self

    def drop_kept_rows(self) -> Self:
        """Drop the raw rows of a short stream, as before sharing its file. Its cuts and structure then stay."""
        self.model_ = replace(self._model, kept_rows=None)
        return self

    def merge(self, other: Self) -> Self:
        """A new estimator of the rows of both. They need the same parameters, cuts, pooling and parents."""
        if type(other) is not type(self):
            raise ValueError(f"Cannot merge a {type(self).__name__} with a {type(other).__name__}.")
        merged = clone(self)
        merged.model_ = updates.checked(streams.joined(self._to_update(self._model), other._to_update(other._model)))
        return merged

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if not self._is_fitted:
            return super()._repr_mimebundle_(**kwargs)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """Once fitted, a summary of the model in place of scikit-learn's diagram."""
        if not self._is_fitted:
            return super()._repr_html_
        return lambda: summary_html(repr(self), summarise(self._model))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _documented(settings_type: type[Settings]) -> str:
    """The "Parameters" section of a docstring."""
    entries = (
        f"{name} : {own.accepts}, default={own.default!r}\n        {own.help}\n    "
        for name, own in declarations(settings_type).items()
    )
    return "".join(entries) + _RUNNING


def not_offered(reason: str) -> Any:
    """Stands in for a method that a classifier lacks, and says why."""

    def refuse(estimator: BayesClassifier) -> None:
        raise AttributeError(reason)

    return property(refuse, doc=reason)
