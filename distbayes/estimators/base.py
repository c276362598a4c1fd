"""What all the scikit-learn estimators share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags

from ..core.analysis.summary import summarise
from ..core.data.frames import to_column
from ..core.learning.driver import run
from ..core.models.base import Model
from ..core.settings.classifiers import Settings
from ..core.settings.declaration import Shapes, declarations, validated
from ..core.settings.values import is_count, require
from ..core.updating import updates
from ..display.html import summary_html
from ..display.progress import showing
from .analysing import Analysing
from .inputs import dataset_of, source_of

if TYPE_CHECKING:
    pass

_RUNNING = """n_jobs : int, optional
        Threads for data in memory; all cores by default. Dask's scheduler runs everything else.
    progress : bool, default=True
        Whether long passes show a bar, in a terminal or notebook."""


@dataclass(kw_only=True, eq=False, repr=False)
class BayesClassifier(Analysing, ClassifierMixin, BaseEstimator):
    """The base of the classifiers."""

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

    def _followed_by_updates(self) -> dict[str, Any]:
        """The settings that an update takes up. The first fit settled the others for good."""
        declared = declarations(self.model_type.settings_type).items()
        values = vars(self._settings())
        return {name: values[name] for name, own in declared if own.shapes is Shapes.SCORES or own.is_limit}

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from raw columns. If this fails, the estimator stays as it was.

        Parameters
        ----------
        X : array, data frame, Dask collection, parquet path or scan
            Strings, numbers and dates, with or without missing values.
        y : str or array
            One label per row, or the name of the column of ``X`` that holds them and so is not a feature.
        sample_weight : str or array, optional
            Likewise. Weights are frequencies: 2 counts a row twice and 0 leaves it out.
        """
        is_valid = self.n_jobs is None or (is_count(self.n_jobs, -(2**31)) and self.n_jobs != 0)
        require(is_valid, "n_jobs", "None or a non-zero integer", self.n_jobs)
        settings = self._settings()
        data = dataset_of(source_of(X, self.n_jobs), y, sample_weight, type(self).__name__)
        with showing(self.progress):
            self.model_ = run(data, self.model_type.learn(data.schema, settings))
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows in one pass, new categories and classes included. An unfitted estimator is fitted.

        Cuts, pooling, KDB's parents and weighted KDB's weights stay as the first fit chose them.
        ``classes`` declares classes that no row has shown yet. If this fails, nothing changes.
        """
        settings = self._followed_by_updates()
        if self._is_fitted:
            with showing(self.progress):
                model = updates.added(updates.with_settings(self.model_, settings), self._rows(X, y, sample_weight))
        else:  # the prior can be checked only once all the classes are in
            model = clone(self).set_params(class_prior=None).fit(X, y, sample_weight).model_
        if classes is not None:
            model = updates.with_classes(model, to_column(np.asarray(classes), "classes"))
        self.model_ = updates.checked(updates.with_settings(model, settings))
        return self

    def forget(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take away rows that were fitted or added, in one pass. Categories and classes left empty disappear.

        If this fails, as it does for rows that were never counted, nothing changes.
        """
        model = updates.with_settings(self._model, self._followed_by_updates())
        with showing(self.progress):
            self.model_ = updates.forgotten(model, self._rows(X, y, sample_weight))
        return self

    def merge(self, other: Self) -> Self:
        """A new estimator of the rows of both. They need the same parameters, cuts, pooling and parents."""
        if type(other) is not type(self):
            raise ValueError(f"Cannot merge a {type(self).__name__} with a {type(other).__name__}.")
        merged = clone(self)
        merged.model_ = updates.merged(self._model, other._model)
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
