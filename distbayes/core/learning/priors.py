"""The settings that speak of classes: `class_prior`, `class_weight`, `pos_label` and `threshold`."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from ..counting.counts import Counts
from ..data.values import canonical, holds_text
from ..encoding.classes import Classes
from ..settings.classifiers import Settings

_NAMED_IN_ERRORS = 10
_PLAINLY_POSITIVE = {"1", "positive", "t", "true", "y", "yes"}


def check_class_settings(settings: Settings, classes: Classes) -> None:
    if settings.class_prior is not None and len(settings.class_prior) != len(classes):
        raise ValueError(f"class_prior has {len(settings.class_prior)} entries, but there are {len(classes)} classes.")
    if settings.threshold is not None and len(classes) > 2:
        raise ValueError(f"threshold is for two classes, but there are {len(classes):,}. Use class_weight instead.")
    if settings.pos_label is not None and len(classes) > 2:
        raise ValueError(f"pos_label is for two classes, but there are {len(classes):,}.")
    positive_class(settings, classes)
    if isinstance(settings.class_weight, Mapping):
        prior = 1.0 if settings.class_prior is None else np.asarray(settings.class_prior, np.float64)
        if not (prior * _weight_of_each(settings.class_weight, classes)).any():
            raise ValueError("class_weight rules out every class. Give one of them a weight above 0.")


def positive_class(settings: Settings, classes: Classes) -> int | None:
    """Its position, or None unless there are two classes."""
    if len(classes) != 2:
        return None
    return 1 if settings.pos_label is None else class_index(settings.pos_label, classes, "pos_label")


def warn_of_doubtful_positive(settings: Settings, counts: Counts) -> None:
    """Sorting makes "legit" the positive class beside "fraud", though it is nearly always the rarer that is meant."""
    if settings.pos_label is None and len(counts.classes) == 2:
        (first, second), (n_first, n_second) = counts.classes.labels.tolist(), counts.class_counts()
        if isinstance(second, str) and second.lower() not in _PLAINLY_POSITIVE and n_second > n_first:
            warnings.warn(
                f"Thresholds, curves and average precision refer to {second!r}, which sorts last but is the commoner "
                f"class. Set pos_label to {first!r} to flag that class instead, or to {second!r} to confirm it.",
                stacklevel=2,
            )


def prior_shift(
    settings: Settings, classes: Classes, class_counts: np.ndarray, log_prior: np.ndarray
) -> np.ndarray | None:
    """Per class, the log of the prior that the settings ask for over the model's own. None if they ask for none."""
    if settings.class_prior is None and settings.class_weight is None:
        return None
    with np.errstate(divide="ignore"):
        wanted = log_prior if settings.class_prior is None else np.log(np.asarray(settings.class_prior, np.float64))
        if isinstance(settings.class_weight, Mapping):
            wanted = wanted + np.log(_weight_of_each(settings.class_weight, classes))
        elif settings.class_weight == "balanced":  # but a class with no rows yet stays as unlikely as it was
            wanted = np.where(class_counts > 0, -np.log(np.count_nonzero(class_counts)), wanted)
    return wanted - log_prior


def class_index(label: Any, classes: Classes, role: str) -> int:
    """The position of a class. It may be given as text, since JSON keys and command lines hold nothing else."""
    labels = classes.labels.tolist()
    for spelling in (label, label.encode(errors="surrogateescape") if isinstance(label, str) else label):
        if spelling in labels:
            return labels.index(spelling)
    is_number = pa.types.is_integer(classes.type) or pa.types.is_floating(classes.type)
    for type_ in (classes.type, pa.float64()) if is_number else (classes.type,):
        with suppress(pa.ArrowException):
            parsed = canonical(pa.array([str(label)]).cast(type_))
            if not holds_text(parsed) and (code := int(classes.encode(parsed)[0])) < len(classes):
                return code
    listed = ", ".join(map(repr, labels[:_NAMED_IN_ERRORS])) + ", ..." * (len(labels) > _NAMED_IN_ERRORS)
    raise ValueError(f"{role} names {label!r}, which is not a class of {classes.name!r}. The classes are {listed}.")


def _weight_of_each(class_weight: Mapping[Any, float], classes: Classes) -> np.ndarray:
    weights = np.ones(len(classes))
    for label, weight in class_weight.items():
        weights[class_index(label, classes, "class_weight")] = weight
    return weights
