"""What `evaluate` returns."""

import reprlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..contracts.aggregate import Dataset
from ..data.text import printable
from ..learning.checks import check_rows
from ..learning.priors import positive_class, warn_of_doubtful_positive
from ..models.base import Model
from ..settings.values import is_one_of, require
from . import thresholds
from .outcomes import CALIBRATION_EDGES, Evaluating, Outcomes
from .ranking import Curve

_WIDEST_MATRIX = 12  # classes that are printed in full
_PLAIN_POINTS = 100  # of each curve, in `to_dict`


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A model's quality on labelled rows. Under weights, every figure is weighted.

    Attributes
    ----------
    n_rows : int
    accuracy, log_loss : float
    brier : float
        The mean squared error of the probabilities: of the positive class of two, or else summed over them all.
    roc_auc, average_precision : float
        One class against the rest, averaged over the classes for which it is defined. Of two, the positive one's.
    classes : array
        The order of the per-class figures: the model's classes and any others among the labels, sorted.
    positive : int or None
        Of two classes, the position of the positive one, which the model's ``pos_label`` chooses.
    precision, recall, class_roc_auc, class_average_precision : array
        Precision and recall are 0 where they are undefined, and the other two are NaN.
    confusion_matrix : array
        True classes by predicted ones.
    calibration : pandas.DataFrame
        For each occupied tenth of the probability scale, its ``rows``, their mean ``predicted`` probability and
        the ``observed`` rate. With two classes that is of the positive one; with more, of the predicted one.
    unseen : dict
        Each feature's share of values that training never saw. Newcomers to a pooled feature do not count.
        `drift` looks further.
    """

    n_rows: int
    accuracy: float
    log_loss: float
    brier: float
    roc_auc: float
    average_precision: float
    classes: np.ndarray
    positive: int | None
    precision: np.ndarray
    recall: np.ndarray
    class_roc_auc: np.ndarray
    class_average_precision: np.ndarray
    confusion_matrix: np.ndarray
    calibration: pd.DataFrame
    unseen: dict[str, float]
    _curves: dict[int, Curve]  # by the position of the class

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The ROC, precision-recall and lift curves of each ``class`` against the rest. Of two, the positive one's.

        For each ``threshold``, from the highest down, it has the share of the rows that is ``flagged``, and the
        ``precision``, ``recall``, ``false_positive_rate`` and ``lift`` (precision over the base rate).
        """
        return pd.concat([self._curve_table(c) for c in self._curves], ignore_index=True)

    def _curve_table(self, c: int) -> pd.DataFrame:
        curve = self._curves[c]
        return pd.DataFrame({"class": self.classes[[c]].repeat(len(curve.thresholds))} | curve.columns())

    def best_threshold(
        self,
        goal: Literal["f1"] | None = None,
        *,
        precision: float | None = None,
        recall: float | None = None,
        costs: Sequence[float] | None = None,
    ) -> float:
        """The value for a two-class model's ``threshold`` that does best on these rows. Give at most one goal.

        Parameters
        ----------
        goal : "f1"
            The highest F1, which is the default.
        precision : float
            The most recall at this precision or more.
        recall : float
            The most precision at this recall or more.
        costs : (float, float)
            The least total cost, given that of a false positive and that of a false negative.
        """
        require(is_one_of(goal, "f1", None), "goal", "'f1' (or give precision=, recall= or costs=)", goal)
        if sum(given is not None for given in (goal, precision, recall, costs)) > 1:
            raise ValueError("Give only one of 'f1', precision, recall and costs.")
        if self.positive is None:
            raise ValueError(f"A threshold is for two classes, but there are {len(self.classes):,}.")
        if np.isnan(self.roc_auc):
            raise ValueError("A threshold cannot be chosen unless the model and the rows both have both classes.")
        curve = self._curves[self.positive]
        if precision is not None:
            return thresholds.for_precision(curve, precision)
        if recall is not None:
            return thresholds.for_recall(curve, recall)
        return thresholds.for_f1(curve) if costs is None else thresholds.for_costs(curve, costs)

    def to_dict(self) -> dict[str, Any]:
        """The attributes as lists, numbers and dictionaries. Each curve is thinned to about a hundred points."""
        values = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "_curves"}
        values["curves"] = [row for c in self._curves for row in _thinned(self._curve_table(c)).to_dict("records")]
        values["calibration"] = self.calibration.to_dict("records")
        return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()}

    def __repr__(self) -> str:
        names, matrix = [printable(label) for label in self.classes], self.confusion_matrix
        of = "the predicted class" if self.positive is None else f"class {names[self.positive]}"
        of_positive = "" if self.positive is None else f" (of {of})"
        quality = (
            f"accuracy {self.accuracy:.4f}, log-loss {self.log_loss:.4f}, ROC AUC {self.roc_auc:.4f}, "
            f"average precision {self.average_precision:.4f}{of_positive}, Brier {self.brier:.4f}"
        )
        per_class = pd.DataFrame({"rows": matrix.sum(axis=1), "precision": self.precision}, names)
        per_class["recall"], per_class["ROC AUC"] = self.recall, self.class_roc_auc
        per_class["average precision"] = self.class_average_precision
        sections = [f"{self.n_rows:,} rows: {quality}", _table(per_class)]
        if len(names) <= _WIDEST_MATRIX:
            confusion = _table(pd.DataFrame(matrix, names, names))
            sections.append(f"Confusion matrix (true classes down, predicted across)\n{confusion}")
        sections += [f"Calibration of {of}\n{self._calibration_table()}", f"Unseen values: {self._unseen()}"]
        return "\n\n".join(sections)

    def _calibration_table(self) -> str:
        ranges = [f"{low:.1f}-{high:.1f}" for low, high in self.calibration[["low", "high"]].to_numpy()]
        return _table(self.calibration.drop(columns=["low", "high"]).set_axis(ranges))

    def _unseen(self) -> str:
        drifted = sorted(((share, name) for name, share in self.unseen.items() if share), reverse=True)
        return ", ".join(f"{printable(name)} {share:.2%}" for share, name in drifted) or "none"


def _table(frame: pd.DataFrame) -> str:
    return frame.to_string(float_format="{:.4f}".format, max_rows=60)


def _thinned(curve: pd.DataFrame) -> pd.DataFrame:
    """Points at even steps along the curve."""
    along = (curve["flagged"] + curve["recall"].fillna(0)).to_numpy()
    return curve.iloc[np.unique(np.searchsorted(along, np.linspace(0, along[-1], _PLAIN_POINTS + 1)))]


def evaluate(model: Model, data: Dataset) -> Evaluation:
    evaluation = evaluation_of(model, data.aggregate(Evaluating(model)))
    warn_of_doubtful_positive(model.settings, model.counts)
    known = set(model.counts.classes.labels.tolist())
    if strangers := [label for label in evaluation.classes.tolist() if label not in known]:
        warnings.warn(
            f"The labels include {reprlib.repr(strangers)}, which the model never saw. Those rows count as mistakes, "
            "and their labels as classes of their own. Check their spelling.",
            stacklevel=2,
        )
    return evaluation


def evaluation_of(model: Model, outcomes: Outcomes) -> Evaluation:
    check_rows(outcomes.totals, outcomes.classes.name, "evaluate")
    confusion, total = outcomes.confusion, outcomes.totals.weight
    counted = np.int64 if (confusion == np.round(confusion)).all() and total < 2**53 else np.float64
    n_classes, own = len(outcomes.classes), model.counts.classes.codes_in(outcomes.classes).tolist()
    curves = {c: ranking.curve() for c, ranking in zip(own, outcomes.rankings, strict=True)}
    positive = positive_class(model.settings, outcomes.classes)
    areas, average_precisions = np.full((2, n_classes), np.nan)
    for c, curve in curves.items():
        areas[c], average_precisions[c] = curve.roc_auc, curve.average_precision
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
        brier=outcomes.squared_error / total / (2 if n_classes == 2 else 1),
        roc_auc=_over_classes(areas, positive),
        average_precision=_over_classes(average_precisions, positive),
        classes=outcomes.classes.labels,
        positive=positive,
        precision=precision,
        recall=recall,
        class_roc_auc=areas,
        class_average_precision=average_precisions,
        confusion_matrix=confusion.astype(counted),
        calibration=pd.DataFrame(calibration),
        unseen=dict(zip(model.schema.names, (outcomes.unseen / total).tolist(), strict=True)),
        _curves={positive: curves[positive]} if positive is not None and len(curves) == 2 else curves,
    )


def _over_classes(figures: np.ndarray, positive: int | None) -> float:
    averaged = figures if positive is None else figures[[positive]]
    return np.nan if np.isnan(averaged).all() else float(np.nanmean(averaged))
