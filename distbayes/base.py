"""What all the scikit-learn estimators share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from .core.aggregate import Dataset, Scorer
from .core.encoding.encoders import UNCUT, Categories, Intervals
from .core.evaluation.aggregates import Accuracy
from .core.models.model import Model
from .core.predictions import Labels, Probabilities
from .core.settings import is_count, require
from .core.storage.model_file import Path, save
from .inputs import dataset_of, features_of, require_named, source_of

if TYPE_CHECKING:
    from .core.evaluation.report import Evaluation

_N_BINS = """n_bins : int, "auto" or None, default="auto"
        How numeric columns are cut: where the class changes (MDL), into this many quantiles, or not at all."""
_PARAMETERS = """alpha : float, default=1.0
        Additive smoothing; above 0.
    class_prior : list of float, optional
        Rescales the posterior to this prior, given in the order of ``classes_``.
    categorical_features : list of str or int, optional
        Names or positions of numeric columns to take as categories.
    max_categories : int, "auto" or None, default="auto"
        How many of a column's most frequent values to keep; the rest are pooled. "auto" is 256.
    handle_unknown : {"ignore", "smooth", "error"}, default="ignore"
        Whether a value not seen in training is left out of the score, scored as a count of zero, or refused.
    max_table_size : int or str, default="512MB"
        The most memory that one copy of the counts may take. Settings on "auto" shrink to fit it.
    n_jobs : int, optional
        Threads for data in memory; all cores by default. Dask's scheduler runs everything else."""


@dataclass(kw_only=True, eq=False, repr=False)
class BayesClassifier(ClassifierMixin, BaseEstimator):
    """The base of the classifiers. All that a fit learns is one immutable core model, `model_`."""

    n_jobs: int | None = None

    model_type: ClassVar[type[Model]]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{n_bins}", _N_BINS).replace("{parameters}", _PARAMETERS)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from raw columns. If this fails, the estimator stays as it was.

        Parameters
        ----------
        X : array, data frame, Dask collection, parquet path or scan
            Strings, numbers and dates, with or without missing values.
        y : str or array
            The name of a column of ``X``, which is then no feature, or one label per row.
        sample_weight : str or array, optional
            Likewise. Weights are frequencies: 2 counts a row twice and 0 leaves it out.
        """
        n_jobs = self.n_jobs
        require(
            n_jobs is None or (is_count(n_jobs, -(2**31)) and n_jobs != 0),
            "n_jobs",
            "None or a non-zero integer",
            n_jobs,
        )
        settings = self.model_type.settings_from(self)
        data = dataset_of(source_of(X, n_jobs), y, sample_weight, type(self).__name__)
        self.model_ = self.model_type.learn(data, settings)
        return self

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

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label, in one pass. Takes what `fit` takes."""
        correct, total = self._rows(X, y, sample_weight).aggregate(Accuracy(self._model))
        if not total:
            raise ValueError("There are no rows to score: none has both a label and a weight above zero.")
        return float(correct / total)

    def evaluate(self, data: Any, label: Any = None, sample_weight: Any = None) -> "Evaluation":
        """Accuracy, log-loss, ROC AUC, calibration, drift and more, in one pass on any engine.

        Takes what `fit` takes. ``label`` defaults to the column that was fitted.
        """
        from .core.evaluation.report import evaluate  # which needs pandas

        return evaluate(self._model, self._rows(data, label, sample_weight))

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        """Labelled rows with the fitted features."""
        model, source = self._model, source_of(X, self.n_jobs)
        if y is None and source.named and model.counts.classes.name in source.all_columns:
            y = model.counts.classes.name
        return dataset_of(source, y, sample_weight, type(self).__name__, model.schema)

    def save(self, path: Path, *, storage_options: Mapping[str, Any] | None = None) -> None:
        """Write the model to one file, local or at an fsspec URL, which `distbayes.load` opens on any engine.

        If this fails, any file already at ``path`` stays whole.
        """
        save(self._model, path, storage_options)

    def _map(self, scorer: Scorer, X: Any, keep: list[str] | None) -> Any:
        source = source_of(X, self.n_jobs)
        keep = [] if keep is None else [keep] if isinstance(keep, str) else list(dict.fromkeys(keep))
        if keep:
            require_named(source, keep, "keep")
        return source.map(scorer, features_of(source, type(self).__name__, scorer.schema, []), keep)

    @property
    def _model(self) -> Any:
        if "model_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    @property
    def classes_(self) -> np.ndarray:
        """The sorted classes, in the label's own type."""
        return self._model.counts.classes.labels

    @property
    def n_features_in_(self) -> int:
        return len(self._model.schema.names)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self._model.schema.named:
            raise AttributeError("feature_names_in_ is set only by a fit on named columns.")
        return np.array(self._model.schema.names, object)

    @property
    def n_categories_(self) -> np.ndarray:
        """Per feature, its categories or bins, with one for missing if seen and one for unseen values."""
        return self._model.counts.encoding.sizes + 1

    @property
    def categories_(self) -> dict[str, np.ndarray]:
        """The values that have a category of their own, by feature. Dates are in microseconds."""
        return {name: e.values.copy() for name, e in self._encoders.items() if isinstance(e, Categories)}

    @property
    def cuts_(self) -> dict[str, np.ndarray]:
        """The cuts of the features that were binned. A value on a cut lies in the upper bin."""
        return {name: e.cuts.copy() for name, e in self._encoders.items() if isinstance(e, Intervals) and e != UNCUT}

    @property
    def pooled_features_(self) -> list[str]:
        """The features whose rarer values share one category."""
        return [name for name, e in self._encoders.items() if isinstance(e, Categories) and e.pooled]

    @property
    def coarsened_features_(self) -> list[str]:
        """The features that were given fewer bins or categories, to fit ``max_table_size``."""
        return [self._model.schema.names[j] for j in self._model.coarsened]

    @property
    def table_size_(self) -> int:
        """The bytes that the counts take."""
        return int(self._model.nbytes)

    @property
    def _encoders(self) -> dict[str, Any]:
        return dict(zip(self._model.schema.names, self._model.counts.encoding.encoders, strict=True))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
