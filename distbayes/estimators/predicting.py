"""Predicting with a fitted estimator."""

from typing import Any

from ..core.contracts.output import Output
from ..core.data.records import is_records
from ..core.predicting.kept import names_to_keep
from ..core.predicting.predictions import Labels, Probabilities
from ..memory import map_records
from .inputs import features_of, require_named, source_of
from .records import table_of_records
from .saving import Saving


class Predicting(Saving):
    def predict(self, X: Any, *, keep: list[str] | None = None) -> Any:
        """The likeliest class of each row or, if ``threshold`` is set, the class that it chooses.

        Data in memory gives a NumPy array. That includes a list of dicts, and one dict, which is one row.
        Dask collections and files give a lazy Dask collection, which also holds the columns named in ``keep``.
        """
        return self._map(Labels(self._model), X, keep)

    def predict_proba(self, X: Any, *, keep: list[str] | None = None) -> Any:
        """The probability of each class, in the order of ``classes_``. Lazy where `predict` is."""
        return self._map(Probabilities(self._model), X, keep)

    def predict_log_proba(self, X: Any, *, keep: list[str] | None = None) -> Any:
        """The logarithms of `predict_proba`, which stay finite where it underflows."""
        return self._map(Probabilities(self._model, logarithms=True), X, keep)

    def _map(self, output: Output, X: Any, keep: list[str] | None) -> Any:
        kept = names_to_keep(keep)
        if is_records(X):
            if (table := table_of_records(X, output.schema.features)) is not None:
                return source_of(table, self.n_jobs).map(output, table.column_names, kept)
            return map_records(output, self.model_.counts.encoding.for_records.reader.read(X), kept)
        source = self._source(X)
        if kept:
            require_named(source, kept, "keep")
        return source.map(output, features_of(source, type(self).__name__, output.schema, []), kept)
