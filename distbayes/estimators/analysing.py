"""Explaining a fitted estimator's predictions, and measuring them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ..core.analysis.outcomes import Accuracy
from ..core.contracts.aggregate import Dataset
from ..core.contracts.output import Output
from ..core.data.frames import is_pandas, select
from ..core.data.records import is_records
from ..core.learning.priors import class_index
from ..core.predicting.explanations import Explanations
from ..core.predicting.kept import names_to_keep, refuse_clashes
from ..core.predicting.reasons import Reasons
from ..core.predicting.wording import without_views
from ..display.progress import showing
from ..memory import MemorySource
from .inputs import dataset_of, require_named, unlabelled_dataset_of
from .predicting import Predicting

if TYPE_CHECKING:
    from ..core.analysis.drift.report import Drift
    from ..core.analysis.evaluation import Evaluation


class Analysing(Predicting):
    progress: bool

    def explain(self, X: Any, *, toward: Any = None, keep: list[str] | None = None) -> Any:
        """Why each row got its prediction: a frame of one signed term per feature, and a last, base term.

        A row sums to the log-odds of a class against its strongest rival. Lazy where `predict` is.

        Parameters
        ----------
        toward : class, optional
            The class that positive terms speak for, in every row. By default, each row's predicted class.
        keep : list of str, optional
            Columns of ``X`` to put first. If one is a feature, its term is named ``"NAME (term)"``.
        """
        kept = names_to_keep(keep)
        return self._frame_of(Explanations(self._model, self._class_to_explain(toward), tuple(kept)), X, kept)

    def reasons(self, X: Any, top: int = 3, *, toward: Any = None, keep: list[str] | None = None) -> Any:
        """A frame of each row's ``prediction``, its ``probability``, and the features that speak most for it.

        The strongest is named in ``reason_1``, with its ``value_1`` as text and its term of `explain` as
        ``strength_1``, and so on. Where fewer features speak for the class, the rest are null. Lazy where `predict` is.
        The value of a text feature is the words that mattered most, each with its part of the term.

        Parameters
        ----------
        top : int, default=3
            How many reasons to give.
        toward : class, optional
            Give the reasons for this class in every row, and its probability as ``probability_CLASS``.
        keep : list of str, optional
            Columns of ``X`` to put first.
        """
        output = Reasons(self._model, self._class_to_explain(toward), top)
        return self._frame_of(output, X, names_to_keep(keep))

    def _class_to_explain(self, label: Any) -> int | None:
        return None if label is None else class_index(label, self._model.counts.classes, "toward")

    def _frame_of(self, output: Output, X: Any, kept: list[str]) -> Any:
        """As `_map`, but rows in memory too give a frame, with their own index and the `kept` columns."""
        import pandas as pd

        if is_records(X):
            return self._frame_of_records(output, X, kept)
        if not isinstance(source := self._source(X), MemorySource):
            return self._map(output, source, kept)
        require_named(source, kept, "keep")
        results = self._results_in_memory(output, source, kept)
        rows = X if is_pandas(X) else source.data
        if is_pandas(rows):
            results.index, kept_columns = rows.index, rows.iloc[:, [*map(source.columns.index, kept)]]
        elif kept:
            kept_columns = pa.table([*map(without_views, select(rows, kept).columns)], kept).to_pandas(
                types_mapper=pd.ArrowDtype
            )
        return pd.concat([kept_columns, results], axis=1) if kept else results

    def _frame_of_records(self, output: Output, X: Any, kept: list[str]) -> Any:
        results = self._results_in_memory(output, X, kept)
        for position, name in enumerate(kept):
            results.insert(position, name, [record.get(name) for record in ([X] if isinstance(X, Mapping) else X)])
        return results

    def _results_in_memory(self, output: Output, X: Any, kept: list[str]) -> Any:
        """As a frame, to which the `kept` columns are yet to be added."""
        import pandas as pd

        refuse_clashes(kept, output.fields.names)
        return pd.DataFrame(self._map(output, X, None), columns=output.fields.names, copy=False)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label, in one pass. Takes what `fit` takes."""
        with showing(self.progress):
            accuracy = Accuracy(self._model)
            correct, total = self._rows(X, y, sample_weight).aggregate(accuracy)
        if not total:
            raise ValueError("There are no rows to score: none has both a label and a weight above zero.")
        return float(correct / total)

    def evaluate(self, data: Any, label: Any = None, sample_weight: Any = None) -> "Evaluation":
        """Accuracy, log-loss, ROC AUC, average precision, curves, calibration and more, in one pass on any engine.

        Takes what `fit` takes. ``label`` defaults to the column that was fitted.
        """
        from ..core.analysis.evaluation import evaluate  # which needs pandas

        with showing(self.progress):
            return evaluate(self._model, self._rows(data, label, sample_weight))

    def drift(self, data: Any, sample_weight: Any = None) -> "Drift":
        """How far each feature has moved since training, in one pass on any engine. It needs no labels.

        Takes what `predict` takes. If the model was fitted with weights, give these rows theirs too.
        """
        from ..core.analysis.drift.report import drift  # which needs pandas

        model = self._model
        rows = unlabelled_dataset_of(self._source(data), sample_weight, type(self).__name__, model.schema)
        with showing(self.progress):
            return drift(model, rows, is_weighted=sample_weight is not None)

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        """Labelled rows with the fitted features."""
        model, source = self.model_, self._source(X)
        if y is None and source.named and model.counts.classes.name in source.all_columns:
            y = model.counts.classes.name
        return dataset_of(source, y, sample_weight, type(self).__name__, model.schema)
