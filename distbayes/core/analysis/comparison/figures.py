"""What is kept of a fold once it has been evaluated."""

from typing import NamedTuple

import numpy as np

from ...counting.counts import Counts
from ..evaluation import Evaluation

METRICS = ("log_loss", "roc_auc", "average_precision", "accuracy")


class FoldFigures(NamedTuple):
    training_rows: int
    test_rows: int
    metrics: dict[str, float]
    base_rate: dict[str, float]  # the metrics of giving every row the class shares of training


def figures_of(evaluation: Evaluation, training: Counts) -> FoldFigures:
    metrics = {name: getattr(evaluation, name) for name in METRICS}
    return FoldFigures(training.totals.rows, evaluation.n_rows, metrics, _base_rate(evaluation, training))


def _base_rate(evaluation: Evaluation, training: Counts) -> dict[str, float]:
    fitted = dict(zip(training.classes.labels.tolist(), training.class_counts() / training.totals.weight, strict=True))
    predicted = np.array([fitted.get(label, 0) for label in evaluation.classes.tolist()])
    actual = evaluation.confusion_matrix.sum(axis=1) / evaluation.confusion_matrix.sum()
    is_ranked = ~np.isnan(evaluation.class_average_precision)
    if evaluation.positive is not None:
        is_ranked[1 - evaluation.positive] = False
    return {
        "log_loss": float(-actual @ np.log(np.maximum(predicted, np.finfo(float).eps))),
        "roc_auc": np.nan if np.isnan(evaluation.roc_auc) else 0.5,
        "average_precision": float(actual[is_ranked].mean()) if is_ranked.any() else np.nan,
        "accuracy": float(actual[predicted.argmax()]),
    }
