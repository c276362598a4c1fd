"""Explaining a fitted estimator's predictions, and measuring them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.analysis.outcomes import Accuracy
from ..core.contracts.aggregate import Dataset
from ..core.data.frames import is_pandas
from ..core.predicting.explanations import Explanations
from ..display.progress import showing
from .inputs import dataset_of, source_of
from .predicting import Predicting

if TYPE_CHECKING:
    from ..core.analysis.evaluation import Evaluation


class Analysing(Predicting):
    progress: bool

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
