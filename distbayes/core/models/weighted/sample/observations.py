"""What counts as one observation, and so what must be left out of the counts to predict a row honestly.

A row may occur many times, or have a large weight, for two reasons. It may have been observed that often, as rows of
a few discrete columns are. Then new rows will be like it, and only one occurrence is left out. Or it was observed
once and then copied or weighted up. Then the copies would give its label away, and all of them are left out.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ....data.values import all_whole

_RESOLUTION = 2.0**-20  # amounts are multiples of this, so that their sums are exact in any order
_MOST = 2.0**32  # observations that one row may weigh
_EVIDENCE = 16  # rows, from which a common divisor of their amounts is no accident
_DISAGREEMENT = 0.15  # among real recurrences, at least this share of what unrelated labels would show
_MOST_COPIES = 3  # times the usual number. A row that occurs more often than that truly recurs.


def amounts_of(weights: np.ndarray, labels: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Weights in observations, given the weight of one observation of each class."""
    with np.errstate(over="ignore"):
        return np.round(np.clip(weights / units[labels], _RESOLUTION, _MOST) / _RESOLUTION) * _RESOLUTION


@dataclass(frozen=True, eq=False)
class SampleRows:
    """The distinct rows of the sample, in an order that depends on their codes alone."""

    codes: np.ndarray  # per column and row
    labels: np.ndarray
    weights: np.ndarray
    copies: np.ndarray
    inclusion_probabilities: np.ndarray  # of each being drawn into the sample
    groups: np.ndarray  # rows with the same raw features have the same number; the numbers follow the rows' order
    n_classes: int
    texts: np.ndarray  # per text feature and row, the raw value

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def masses(self) -> np.ndarray:
        return self.weights * self.copies

    @cached_property
    def _by_class(self) -> list[np.ndarray]:
        ends = np.cumsum(np.bincount(self.labels, minlength=self.n_classes))
        return np.split(np.argsort(self.labels, kind="stable"), ends[:-1])

    def class_medians(self, values: np.ndarray) -> np.ndarray:
        """The upper median within each class, or 1 for a class with no rows."""
        parts = (values[own] for own in self._by_class)
        return np.array([np.partition(own, len(own) // 2)[len(own) // 2] if len(own) else 1.0 for own in parts])

    def class_divisors(self, integers: np.ndarray) -> np.ndarray:
        """The greatest common divisor within each class, or within all of them for a class of few rows."""
        overall = np.gcd.reduce(integers) if len(integers) >= 2 * _EVIDENCE else 1
        return np.array([np.gcd.reduce(integers[own]) if len(own) >= _EVIDENCE else overall for own in self._by_class])


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows in units of independent observations."""

    rows: SampleRows
    units: np.ndarray  # per class, the weight of one observation
    amounts: np.ndarray  # what each row adds to the counts
    left_out: np.ndarray  # per row, what is taken from the count of its own class to predict it
    companions: np.ndarray | None  # sorted keys, group * n_classes + class, whose amounts are left out with it too
    companion_amounts: np.ndarray | None

    @classmethod
    def of(cls, rows: SampleRows, sizes: np.ndarray, units: np.ndarray | None = None) -> Self:
        """`sizes` holds the number of codes of each feature. An update passes the `units` of the first fit."""
        if (
            units is None
            and (rows.weights == 1).all()
            and (rows.copies == 1).all()
            and rows.groups[-1] + 1 == len(rows)
        ):
            return cls(rows, np.ones(rows.n_classes), np.ones(len(rows)), np.ones(len(rows)), None, None)
        least = _least_masses(rows)
        if _truly_recur(rows, np.round(rows.masses / least), sizes):
            units = rows.class_medians(least) if units is None else units
            amounts = amounts_of(rows.weights, rows.labels, units) * rows.copies
            return cls(rows, units, amounts, amounts * (least / rows.masses), None, None)
        units = rows.class_medians(rows.masses) if units is None else units
        amounts = amounts_of(rows.weights, rows.labels, units) * rows.copies
        keys, inverse = np.unique(rows.groups * rows.n_classes + rows.labels, return_inverse=True)
        most_copies = _MOST_COPIES * rows.class_medians(rows.copies)[keys % rows.n_classes]
        left_out = np.bincount(inverse, amounts) * np.minimum(1, most_copies / np.bincount(inverse, rows.copies))
        if len(keys) == rows.groups.max() + 1:
            return cls(rows, units, amounts, left_out[inverse], None, None)
        return cls(rows, units, amounts, left_out[inverse], keys, left_out)

    @cached_property
    def n_independent(self) -> np.ndarray:
        """How many independent observations each row stands for."""
        return np.maximum(np.round(self.amounts / self.left_out), 1)

    def left_out_of(self, chosen: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the chosen rows take from the counts of `classes`, the first of which is their own, and of all."""
        amounts = np.zeros(classes.shape)
        if self.companions is None or self.companion_amounts is None:
            amounts[0] = self.left_out[chosen]
            return amounts, amounts[0]
        groups, n_classes = self.rows.groups[chosen], self.rows.n_classes
        totals = np.bincount(self.companions // n_classes, self.companion_amounts)[groups]
        amounts[0] = self.left_out[chosen]
        mixed = np.flatnonzero(totals > amounts[0])
        wanted = groups[mixed] * n_classes + classes[:, mixed]
        places = np.minimum(np.searchsorted(self.companions, wanted), len(self.companions) - 1)
        amounts[:, mixed] = self.companion_amounts[places] * (self.companions[places] == wanted)
        return amounts, totals


def _least_masses(rows: SampleRows) -> np.ndarray:
    """For each row, the least weight that one observation of it can have. Only whole weights can be frequencies."""
    if all_whole(rows.weights) and rows.masses.max() < 2**53:
        return rows.class_divisors(rows.masses.astype(np.int64))[rows.labels].astype(np.float64)
    return rows.weights * rows.class_divisors(rows.copies)[rows.labels]


def _truly_recur(rows: SampleRows, occurrences: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether rows with the same features look like separate observations, rather than copies of one."""
    totals = np.bincount(rows.groups, occurrences)
    if not (is_repeated := totals > 1).any():
        return False
    keys = np.sort(rows.groups * rows.n_classes + rows.labels)
    n_labels = np.bincount(keys[np.diff(keys, prepend=-1) > 0] // rows.n_classes)
    if len(totals) >= _EVIDENCE and is_repeated.mean() > 0.5 and (n_labels == totals).all():
        return False  # each row was listed once under several labels, with its share of each as the weight
    n_mixed = (n_labels > 1).sum()
    return bool(
        n_mixed >= max(1, _DISAGREEMENT * _expected_mixed(rows, occurrences, totals[is_repeated]))
        or (not len(rows.texts) and _recur_by_chance(rows, occurrences, totals, sizes))  # which knows only codes
        or (len(totals) <= max(64, 2 * sizes.max()) and np.median(rows.copies) >= 4 * np.gcd.reduce(rows.copies))
        or len(totals) < _EVIDENCE
    )


def _expected_mixed(rows: SampleRows, occurrences: np.ndarray, totals: np.ndarray) -> float:
    """How many groups of these sizes would hold several labels, if the labels had nothing to do with the features."""
    shares = np.bincount(rows.labels, occurrences) / occurrences.sum()
    group_sizes, n_groups = np.unique(np.minimum(totals, 1000), return_counts=True)
    return float(n_groups @ (1 - (shares ** group_sizes[:, None]).sum(axis=1)))


def _recur_by_chance(rows: SampleRows, occurrences: np.ndarray, totals: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether independent features would repeat most of the repeated rows about as often."""
    judged = np.flatnonzero(totals[rows.groups] > 1)
    judged, n_observed = judged[:: 1 + len(judged) // 1000], occurrences / rows.inclusion_probabilities
    expected = np.full(len(judged), n_observed.sum())
    for column in rows.codes[: len(sizes)]:
        expected *= np.bincount(column, n_observed)[column[judged]] / n_observed.sum()
        if (expected >= totals[rows.groups[judged]] / 2).mean() < 0.5:
            return False
    return True
