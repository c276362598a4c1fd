"""What `evaluate` returns."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from ..contracts.aggregate import Dataset
from ..data.text import printable
from ..learning.checks import check_rows
from ..models.base import Model
from ..profiling.histogram import Histogram
from .outcomes import CALIBRATION_EDGES, Evaluating

_WIDEST_MATRIX = 12  # classes that are printed in full


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A model's quality on labelled rows. Under weights, every figure is weighted.

    Attributes
    ----------
    n_rows : int
    accuracy, log_loss : float
    roc_auc : float
        One class against the rest, averaged over the classes for which it is defined. Of two, the second's.
    classes : array
        The order of the per-class figures: the model's classes and any others among the labels, sorted.
    precision, recall, class_roc_auc : array
        Precision and recall are 0 where they are undefined, and the AUC is NaN.
    confusion_matrix : array
        True classes by predicted ones.
    calibration : pandas.DataFrame
        For each occupied tenth of the probability scale, its ``rows``, their mean ``predicted`` probability and
        the ``observed`` rate. With two classes that is of the second; with more, of the predicted one.
    unseen : dict
        Each feature's share of values that training never saw. Newcomers to a pooled feature do not count.
    """

    n_rows: int
    accuracy: float
    log_loss: float
    roc_auc: float
    classes: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    class_roc_auc: np.ndarray
    confusion_matrix: np.ndarray
    calibration: pd.DataFrame
    unseen: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        """The attributes as lists, numbers and dictionaries."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["calibration"] = self.calibration.to_dict("records")
        return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()}

    def __repr__(self) -> str:
        names, matrix = [printable(label) for label in self.classes], self.confusion_matrix
        quality = f"accuracy {self.accuracy:.4f}, log-loss {self.log_loss:.4f}, ROC AUC {self.roc_auc:.4f}"
        per_class = pd.DataFrame({"rows": matrix.sum(axis=1), "precision": self.precision}, names)
        per_class["recall"], per_class["ROC AUC"] = self.recall, self.class_roc_auc
        sections = [f"{self.n_rows:,} rows: {quality}", _table(per_class)]
        if len(names) <= _WIDEST_MATRIX:
            confusion = _table(pd.DataFrame(matrix, names, names))
            sections.append(f"Confusion matrix (true classes down, predicted across)\n{confusion}")
        of = f"class {names[1]}" if len(names) == 2 else "the predicted class"
        sections += [f"Calibration of {of}\n{self._calibration_table()}", f"Unseen values: {self._drift()}"]
        return "\n\n".join(sections)

    def _calibration_table(self) -> str:
        ranges = [f"{low:.1f}-{high:.1f}" for low, high in self.calibration[["low", "high"]].to_numpy()]
        return _table(self.calibration.drop(columns=["low", "high"]).set_axis(ranges))

    def _drift(self) -> str:
        drifted = sorted(((share, name) for name, share in self.unseen.items() if share), reverse=True)
        return ", ".join(f"{printable(name)} {share:.2%}" for share, name in drifted) or "none"


def _table(frame: pd.DataFrame) -> str:
    return frame.to_string(float_format="{:.4f}".format, max_rows=60)


def evaluate(model: Model, data: Dataset) -> Evaluation:
    outcomes = data.aggregate(Evaluating(model))
    check_rows(outcomes.totals, outcomes.classes.name, "evaluate")
    confusion, total = outcomes.confusion, outcomes.totals.weight
    counted = np.int64 if (confusion == np.round(confusion)).all() and total < 2**53 else np.float64
    areas, own = np.full(len(outcomes.classes), np.nan), model.counts.classes.codes_in(outcomes.classes)
    for c, histogram in outcomes.log_odds.items():
        areas[own[c]] = _area_under_curve(histogram)
    averaged = areas[1:] if len(areas) == 2 else areas
    weight, probability, event = outcomes.calibration.T
    bins = np.flatnonzero(weight)
    calibration = {
        "low": CALIBRATION_EDGES[bins].round(1),
        "high": CALIBRATION_EDGES[bins + 1].round(1),
        "rows": weight[bins].astype(counted),
        "predicted": probability[bins] / weight[bins],
        "observed": event[bins] / weight[bins],
    }
    precision, recall = (confusion.diagonal() / np.where(n, n, 1) for n in (confusion.sum(0), confusion.sum(1)))
    return Evaluation(
        n_rows=outcomes.totals.rows,
        accuracy=float(confusion.trace() / total),
        log_loss=outcomes.loss / total,
        roc_auc=np.nan if np.isnan(averaged).all() else float(np.nanmean(averaged)),
        classes=outcomes.classes.labels,
        precision=precision,
        recall=recall,
        class_roc_auc=areas,
        confusion_matrix=confusion.astype(counted),
        calibration=pd.DataFrame(calibration),
        unseen=dict(zip(model.schema.names, (outcomes.unseen / total).tolist(), strict=True)),
    )


def _area_under_curve(histogram: Histogram) -> float:
    others, own = histogram.counts[np.argsort(histogram.values)].T
    pairs = others.sum() * own.sum()
    return float(own @ (np.cumsum(others) - others / 2) / pairs) if pairs else np.nan
