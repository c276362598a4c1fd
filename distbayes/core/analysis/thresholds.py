"""The threshold that best serves a goal. Of equally good ones, the highest."""

from collections.abc import Sequence

import numpy as np

from ..settings.values import is_list, is_number, require
from .ranking import Curve


def for_f1(curve: Curve) -> float:
    return _best(curve, curve.true_positives / (curve.flagged + curve.positives))


def for_precision(curve: Curve, wanted: float) -> float:
    """The most recall at this precision or more."""
    require(is_number(wanted, 0, 1), "precision", "from 0 to 1", wanted)
    if not (reaches := curve.precision >= wanted).any():
        raise ValueError(f"No threshold has a precision of {wanted}. The highest is {np.nanmax(curve.precision):.4g}.")
    return _best(curve, np.where(reaches, curve.true_positives, -np.inf))


def for_recall(curve: Curve, wanted: float) -> float:
    """The most precision at this recall or more."""
    require(is_number(wanted, 0, 1), "recall", "from 0 to 1", wanted)
    return _best(curve, np.where((curve.recall >= wanted) & (curve.flagged > 0), curve.precision, -np.inf))


def for_costs(curve: Curve, costs: Sequence[float]) -> float:
    is_valid = is_list(costs) and len(costs) == 2 and all(is_number(cost, 0) for cost in costs)
    require(is_valid, "costs", "two numbers of 0 or more: for a false positive, and for a false negative", costs)
    false_positive, false_negative = costs
    missed = curve.positives - curve.true_positives
    return _best(curve, -(false_positive * curve.false_positives + false_negative * missed))


def _best(curve: Curve, merit: np.ndarray) -> float:
    return float(curve.thresholds[np.argmax(np.where(curve.thresholds <= 1, merit, -np.inf))])
