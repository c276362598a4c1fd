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
_ENOUGH_ROWS = 16  # from this many on, a pattern such as a common divisor of their weights is no accident
_DISAGREEMENT = 0.15  # separate observations differ in their labels at least this share as often as random labels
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
    weights: np.ndarray  # of one copy
    copies: np.ndarray
    inclusion_probabilities: np.ndarray  # of each being drawn into the sample
    groups: np.ndarray  # rows with the same raw features have the same number; the numbers follow the rows' order
    n_classes: int
    texts: np.ndarray  # per text feature and row, the raw value

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def total_weights(self) -> np.ndarray:
        """The weight of all the copies of each row."""
        return self.weights * self.copies

    @cached_property
    def _by_class(self) -> list[np.ndarray]:
        ends = np.cumsum(np.bincount(self.labels, minlength=self.n_classes))
        return np.split(np.argsort(self.labels, kind="stable"), ends[:-1])

    def class_medians(self, values: np.ndarray) -> np.ndarray:
        """The upper median within each class, or 1 for a class with no rows."""
        parts = (values[rows] for rows in self._by_class)
        return np.array([np.partition(part, len(part) // 2)[len(part) // 2] if len(part) else 1.0 for part in parts])

    def class_divisors(self, integers: np.ndarray) -> np.ndarray:
        """The greatest common divisor within each class, or within all of them for a class of few rows."""
        overall = np.gcd.reduce(integers) if len(integers) >= 2 * _ENOUGH_ROWS else 1
        return np.array(
            [np.gcd.reduce(integers[rows]) if len(rows) >= _ENOUGH_ROWS else overall for rows in self._by_class]
        )


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows in units of independent observations."""

    rows: SampleRows
    units: np.ndarray  # per class, the weight of one observation
    amounts: np.ndarray  # what each row adds to the counts
    left_out: np.ndarray  # per row, what is taken from the count of its own class to predict it
    # Where copies of one row carry different labels, all of them are left out together.
    group_keys: np.ndarray | None = None  # sorted, as `group * n_classes + class`
    group_amounts: np.ndarray | None = None  # to leave out, for each of those keys

    @classmethod
    def of(cls, rows: SampleRows, sizes: np.ndarray, units: np.ndarray | None = None) -> Self:
        """`sizes` holds the number of codes of each feature. An update passes the `units` of the first fit."""
        are_distinct = (rows.copies == 1).all() and rows.groups[-1] + 1 == len(rows)
        if units is None and are_distinct and (rows.weights == 1).all():
            return cls(rows, units=np.ones(rows.n_classes), amounts=np.ones(len(rows)), left_out=np.ones(len(rows)))
        least = _least_weights(rows)
        if _are_separate_observations(rows, np.round(rows.total_weights / least), sizes):
            units = rows.class_medians(least) if units is None else units
            amounts = amounts_of(rows.weights, rows.labels, units) * rows.copies
            return cls(rows, units, amounts, left_out=amounts * (least / rows.total_weights))
        units = rows.class_medians(rows.total_weights) if units is None else units
        amounts = amounts_of(rows.weights, rows.labels, units) * rows.copies
        keys, inverse = np.unique(rows.groups * rows.n_classes + rows.labels, return_inverse=True)
        most_copies = _MOST_COPIES * rows.class_medians(rows.copies)[keys % rows.n_classes]
        left_out = np.bincount(inverse, amounts) * np.minimum(1, most_copies / np.bincount(inverse, rows.copies))
        if len(keys) == rows.groups.max() + 1:
            return cls(rows, units, amounts, left_out=left_out[inverse])
        return cls(rows, units, amounts, left_out=left_out[inverse], group_keys=keys, group_amounts=left_out)

    @cached_property
    def n_independent(self) -> np.ndarray:
        """How many independent observations each row stands for."""
        return np.maximum(np.round(self.amounts / self.left_out), 1)

    def left_out_of(self, chosen: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to leave out for the chosen rows: from each of `classes`, whose first is their own, and in total."""
        amounts = np.zeros(classes.shape)
        amounts[0] = self.left_out[chosen]
        if self.group_keys is None or self.group_amounts is None:
            return amounts, amounts[0]
        groups, n_classes = self.rows.groups[chosen], self.rows.n_classes
        totals = np.bincount(self.group_keys // n_classes, self.group_amounts)[groups]
        mixed = np.flatnonzero(totals > amounts[0])
        wanted = groups[mixed] * n_classes + classes[:, mixed]
        places = np.minimum(np.searchsorted(self.group_keys, wanted), len(self.group_keys) - 1)
        amounts[:, mixed] = self.group_amounts[places] * (self.group_keys[places] == wanted)
        return amounts, totals


def _least_weights(rows: SampleRows) -> np.ndarray:
    """For each row, the least weight that one observation of it can have. Only whole weights can be frequencies."""
    if all_whole(rows.weights) and rows.total_weights.max() < 2**53:
        return rows.class_divisors(rows.total_weights.astype(np.int64))[rows.labels].astype(np.float64)
    return rows.weights * rows.class_divisors(rows.copies)[rows.labels]


def _are_separate_observations(rows: SampleRows, occurrences: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether rows with the same features look like separate observations, rather than copies of one."""
    totals = np.bincount(rows.groups, occurrences)
    if not (is_repeated := totals > 1).any():
        return False
    keys = np.sort(rows.groups * rows.n_classes + rows.labels)
    n_labels = np.bincount(keys[np.diff(keys, prepend=-1) > 0] // rows.n_classes)
    if len(totals) >= _ENOUGH_ROWS and is_repeated.mean() > 0.5 and (n_labels == totals).all():
        return False  # each row was listed once under several labels, with its share of each as the weight
    n_mixed = (n_labels > 1).sum()
    if n_mixed >= max(1, _DISAGREEMENT * _expected_mixed(rows, occurrences, totals[is_repeated])):
        return True  # copies would agree in their labels
    if not len(rows.texts) and _recur_by_chance(rows, occurrences, totals, sizes):  # text has no codes to judge by
        return True
    are_few = len(totals) <= max(64, 2 * sizes.max())
    recur_unevenly = np.median(rows.copies) >= 4 * np.gcd.reduce(rows.copies)
    return bool((are_few and recur_unevenly) or len(totals) < _ENOUGH_ROWS)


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
