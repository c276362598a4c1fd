"""Predicting with a fitted estimator, and saving it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..core.contracts.output import Output
from ..core.data.schema import as_names
from ..core.predicting.predictions import Labels, Probabilities
from ..core.storage.model_file import Path, save
from .attributes import FittedAttributes
from .inputs import features_of, require_named, source_of

if TYPE_CHECKING:
    pass


class Predicting(FittedAttributes):
    n_jobs: int | None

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
