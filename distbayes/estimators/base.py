"""What all the scikit-learn estimators share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags

from ..core.analysis.outcomes import Accuracy
from ..core.analysis.summary import summarise
from ..core.contracts.aggregate import Dataset
from ..core.contracts.output import Output
from ..core.data.frames import is_pandas, to_column
from ..core.data.schema import as_names
from ..core.learning.driver import run
from ..core.models.base import Model
from ..core.predicting.explanations import Explanations
from ..core.predicting.predictions import Labels, Probabilities
from ..core.settings.classifiers import Settings
from ..core.settings.declaration import Shapes, declarations, validated
from ..core.settings.values import is_count, require
from ..core.storage.model_file import Path, save
from ..core.updating import updates
from ..display.html import summary_html
from ..display.progress import showing
from .attributes import FittedAttributes
from .inputs import dataset_of, features_of, require_named, source_of

if TYPE_CHECKING:
    from ..core.analysis.evaluation import Evaluation

_RUNNING = """n_jobs : int, optional
        Threads for data in memory; all cores by default. Dask's scheduler runs everything else.
    progress : bool, default=True
        Whether long passes show a bar, in a terminal or notebook."""


@dataclass(kw_only=True, eq=False, repr=False)
class BayesClassifier(FittedAttributes, ClassifierMixin, BaseEstimator):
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

    def predict(self, X: Any, *, keep: list[str] | None = None) -> Any:
        """The likeliest class of each row.

        Data in memory gives a NumPy array. Dask collections and parquet give a lazy Dask
        collection, which also holds the columns named in ``keep``.
        """
        return self._map(Labels(self._model), X, keep)

    def predict_proba(self, X: Any, *, keep: list[str] | None = None) -> Any:
        """The probability of each class, in the order of ``classes_``. Lazy where `predict` is."""
        return self._map(Probabilities(self._model), X, keep)

    def predict_log_proba(self, X: Any, *, keep: list[str] | None = None) -> Any:
        """The logarithms of `predict_proba`, which stay finite where it underflows."""
        return self._map(Probabilities(self._model, logarithms=True), X, keep)

    def explain(self, X: Any, *, keep: list[str] | None = None) -> Any:
        """Why each row got its prediction: a frame of one signed term per feature, and a last, base term.

        A row sums to the log-odds of the predicted class against the runner-up. Lazy where `predict` is.
        """
        import pandas as pd

        output = Explanations(self._model)
        terms = self._map(output, X, keep)
        if not isinstance(terms, np.ndarray):
            return terms
        return pd.DataFrame(terms, X.index if is_pandas(X) else None, output.fields.names, copy=False)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label, in one pass. Takes what `fit` takes."""
        with showing(self.progress):
            accuracy = Accuracy(self._model)
            correct, total = self._rows(X, y, sample_weight).aggregate(accuracy)
        if not total:
            raise ValueError("There are no rows to score: none has both a label and a weight above zero.")
        return float(correct / total)

    def evaluate(self, data: Any, label: Any = None, sample_weight: Any = None) -> "Evaluation":
        """Accuracy, log-loss, ROC AUC, calibration, drift and more, in one pass on any engine.

        Takes what `fit` takes. ``label`` defaults to the column that was fitted.
        """
        from ..core.analysis.evaluation import evaluate  # which needs pandas

        with showing(self.progress):
            return evaluate(self._model, self._rows(data, label, sample_weight))

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        """Labelled rows with the fitted features."""
        model, source = self.model_, source_of(X, self.n_jobs)
        if y is None and source.named and model.counts.classes.name in source.all_columns:
            y = model.counts.classes.name
        return dataset_of(source, y, sample_weight, type(self).__name__, model.schema)

    def save(self, path: Path, *, storage_options: Mapping[str, Any] | None = None) -> None:
        """Write the model to one file, local or at an fsspec URL, which `distbayes.load` opens on any engine.

        If this fails, any file already at ``path`` stays whole.
        """
        save(self._model, path, storage_options)

    def _map(self, output: Output, X: Any, keep: list[str] | None) -> Any:
        source = source_of(X, self.n_jobs)
        kept = [] if keep is None else as_names(keep)
        if kept:
            require_named(source, kept, "keep")
        return source.map(output, features_of(source, type(self).__name__, output.schema, []), kept)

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
