"""The aggregate that draws the sample: a priority sample (Duffield, Lund and Thorup, 2007) of the distinct rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from ....data.batch import Batch, Totals, column_of
from ....data.key_index import KeyedCounts, KeyIndex
from ....data.values import floats, holds_text
from ....encoding.classes import Classes
from ....encoding.derived import CalendarPart, with_derived
from ....encoding.encoders import code_type
from ....encoding.encoding import Encoding
from .census import Digests, above_noise, estimates

_RARE_CLASSES = 0.75  # a row's chance falls with this power of the size of its class


class Entries(NamedTuple):
    """Distinct rows, along the last axis of each array. Rows that differ only in label or weight are distinct."""

    digests: np.ndarray  # of the raw features
    labels: np.ndarray
    weights: np.ndarray
    priorities: np.ndarray  # the lowest are kept
    sizes: np.ndarray  # to which the chance of being kept is proportional
    codes: np.ndarray  # per feature and calendar part
    wholes: np.ndarray  # the raw values of the features that may hold identifiers, with NaN for missing
    texts: np.ndarray  # the raw values of the text features, as objects

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(array.take(rows, axis=-1) for array in self))


@dataclass
class Sample:
    copies: KeyedCounts  # how often each entry occurred, by the digest of the whole row
    parts: list[Entries]  # in the same order
    ceiling: float  # every row of lower priority is here
    totals: Totals

    @property
    def is_complete(self) -> bool:
        return self.ceiling == np.inf


@dataclass(frozen=True, eq=False)
class Sampling:
    """Keeps up to `limit` distinct rows, and favours those that are heavy, common or of a rare class.

    A row's priority is a fixed hash over its size, so all its copies are kept or dropped together.
    """

    encoding: Encoding
    classes: Classes
    calendar: tuple[CalendarPart, ...]
    wholes: tuple[int, ...]
    limit: int
    sketches: np.ndarray | None  # from `sketches_for_sampling`; None if all the rows fit

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Sampling)
            and all(value == getattr(other, name) for name, value in vars(self).items() if name != "sketches")
            and np.array_equal(np.asarray(self.sketches), np.asarray(other.sketches))
        )

    def empty(self) -> Sample:
        nothing = Entries(
            digests=np.empty(0, np.uint64),
            labels=np.empty(0, np.uint16),
            weights=np.empty(0),
            priorities=np.empty(0),
            sizes=np.empty(0),
            codes=np.empty((len(self.encoding.sizes) + len(self.calendar), 0), code_type(self.encoding.sizes)),
            wholes=np.empty((len(self.wholes), 0)),
            texts=np.empty((len(self.encoding.bags), 0), object),
        )
        return Sample(KeyedCounts(1, np.int64), [nothing], np.inf, Totals())

    def fold(self, sample: Sample, batch: Batch) -> Sample:
        sample.totals += batch.totals
        if not len(batch):
            return sample
        digests, n_before = Digests.of(batch), len(sample.copies.index)
        priorities, sizes = self._priorities(digests, batch)
        eligible = np.flatnonzero(priorities < sample.ceiling)
        numbers = sample.copies.rows_of(digests.row[eligible].view(np.int64))
        np.add.at(sample.copies.counts[:, 0], numbers, 1)
        if len(sample.copies.index) == n_before:
            return sample
        # Keys are numbered in order of first sight, so an entry is new where the highest number so far rises.
        new = eligible[np.diff(np.maximum.accumulate(np.maximum(numbers, n_before - 1)), prepend=n_before - 1) > 0]
        rows = batch if len(new) == len(batch) else batch.where(np.bincount(new, minlength=len(batch)) > 0)
        wholes = np.array([floats(column_of(rows.features, j)) for j in self.wholes]).reshape(-1, len(new))
        entries = Entries(
            digests=digests.features[new],
            labels=self.classes.encode(rows.labels),
            weights=np.ones(len(new)) if rows.weights is None else rows.weights,
            priorities=priorities[new],
            sizes=sizes[new],
            codes=with_derived(self.encoding.encode(rows.features), rows.features, self.calendar),
            wholes=wholes,
            texts=np.array([_objects(column_of(rows.features, j)) for j in self.encoding.bags], object).reshape(
                -1, len(new)
            ),
        )
        sample.parts.append(entries)
        return self.merge(sample, self.empty()) if len(sample.copies.index) > 1.5 * self.limit else sample

    def _priorities(self, digests: Digests, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        if self.sketches is None:
            return np.zeros(len(batch)), np.ones(len(batch))
        common_features, class_factors, common_rows = self.sketches
        sizes = (1 + estimates(common_rows, digests.row)) * estimates(class_factors, digests.label)
        if batch.weights is not None:
            sizes *= np.maximum(batch.weights, 1e-250)
        # Rows with the same features share their luck, so that they can be left out together, unless they are many.
        luck = np.where(estimates(common_features, digests.features) > 0, digests.row, digests.features)
        return ((luck >> np.uint64(32)).view(np.int64) + 0.5) * 2.0**-32 / sizes, sizes

    def merge(self, left: Sample, right: Sample) -> Sample:
        """The result has one part, of no more than `limit` entries."""
        entries, ceiling = Entries.joined(left.parts + right.parts), min(left.ceiling, right.ceiling)
        keys = np.concatenate((left.copies.index.keys, right.copies.index.keys))
        copies = np.concatenate((left.copies.counts, right.copies.counts))
        is_kept = entries.priorities < ceiling
        if 0 < (n_left := len(left.copies.index)) < len(keys):
            numbers = KeyIndex(keys[:n_left]).add(keys[n_left:])
            shared = np.flatnonzero(numbers < n_left)
            copies[numbers[shared]] += copies[n_left + shared]
            is_kept[n_left + shared] = False
        if is_kept.sum() > self.limit:
            ceiling = float(np.partition(entries.priorities[is_kept], self.limit)[self.limit])
            is_kept &= entries.priorities < ceiling
        kept = np.flatnonzero(is_kept)
        merged = Sample(KeyedCounts.of(keys[kept], copies[kept]), [entries], ceiling, left.totals + right.totals)
        return merged if is_kept.all() else replace(merged, parts=[entries.take(kept)])


def _objects(column: pa.Array) -> np.ndarray:
    """One string or list for each row."""
    if holds_text(column):
        return column.dictionary_decode().to_numpy(zero_copy_only=False)
    return np.fromiter(column.to_pylist(), object, len(column))


def sketches_for_sampling(census: np.ndarray) -> np.ndarray:
    """How common each set of features is, the factor for each class, and how common each whole row is."""
    of_features, of_labels, of_rows = census
    return np.stack((above_noise(of_features), np.maximum(of_labels, 1) ** -_RARE_CLASSES, above_noise(of_rows)))
