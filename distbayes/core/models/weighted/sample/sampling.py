"""The aggregate that draws the sample: a priority sample (Duffield, Lund and Thorup, 2007) of the distinct rows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from ....data.batch import Batch, Totals, column_of, rows_at
from ....data.key_index import KeyedCounts, KeyIndex
from ....data.values import floats, holds_text
from ....encoding.classes import Classes
from ....encoding.derived import CalendarPart, with_derived
from ....encoding.encoders import code_type
from ....encoding.encoding import Encoding
from .sketches import Digests, Sketches, above_noise, look_up

_RARE_CLASSES = 0.75  # a row's probability of being drawn falls with this power of the size of its class


class Entries(NamedTuple):
    """Distinct rows, along the last axis of each array. Rows that differ only in label or weight are distinct."""

    digests: np.ndarray  # of the raw features
    labels: np.ndarray
    weights: np.ndarray
    priorities: np.ndarray  # the lowest are kept
    sizes: np.ndarray  # to which the probability of being kept is proportional
    codes: np.ndarray  # per feature and calendar part
    whole_numbers: np.ndarray  # the raw values of the `whole_features`, with NaN for missing
    texts: np.ndarray  # the raw values of the text features, as objects

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(array.take(rows, axis=-1) for array in self))


@dataclass
class PrioritySample:
    copies: KeyedCounts  # how often each entry occurred, by the digest of the whole row
    parts: list[Entries]  # in the same order
    ceiling: float  # every row of lower priority is here
    totals: Totals


@dataclass(frozen=True, eq=False)
class Prioritiser:
    """Gives each row a priority: a fixed hash over its size. So all the copies of a row are kept or dropped together.

    A row's size is larger if it is heavy, common or of a rare class.
    """

    sketches: Sketches  # of the common features, of each class's factor in the size, and of the common rows

    @classmethod
    def of(cls, counted: Sketches) -> Self:
        class_factors = np.maximum(counted.label, 1) ** -_RARE_CLASSES
        return cls(Sketches(features=above_noise(counted.features), label=class_factors, row=above_noise(counted.row)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prioritiser) and np.array_equal(self.sketches, other.sketches)

    def priorities_and_sizes(self, digests: Digests, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        sizes = (1 + look_up(self.sketches.row, digests.row)) * look_up(self.sketches.label, digests.label)
        if weights is not None:
            sizes *= np.maximum(weights, 1e-250)
        # Rows with the same features share a hash, so that they can be left out together, unless they are many.
        hashes = np.where(look_up(self.sketches.features, digests.features) > 0, digests.row, digests.features)
        uniform = ((hashes >> np.uint64(32)).view(np.int64) + 0.5) * 2.0**-32
        return uniform / sizes, sizes


@dataclass(frozen=True)
class PrioritySampling:
    """Keeps the `limit` distinct rows of lowest priority, encoded."""

    encoding: Encoding
    classes: Classes
    calendar: tuple[CalendarPart, ...]
    whole_features: tuple[int, ...]  # of whole numbers, which may turn out to be categories
    limit: int
    prioritiser: Prioritiser | None  # None if all the rows fit

    def empty(self) -> PrioritySample:
        nothing = Entries(
            digests=np.empty(0, np.uint64),
            labels=np.empty(0, np.uint16),
            weights=np.empty(0),
            priorities=np.empty(0),
            sizes=np.empty(0),
            codes=np.empty((len(self.encoding.sizes) + len(self.calendar), 0), code_type(self.encoding.sizes)),
            whole_numbers=np.empty((len(self.whole_features), 0)),
            texts=np.empty((len(self.encoding.bags), 0), object),
        )
        return PrioritySample(KeyedCounts(1, np.int64), [nothing], np.inf, Totals())

    def fold(self, sample: PrioritySample, batch: Batch) -> PrioritySample:
        sample.totals += batch.totals
        if not len(batch):
            return sample
        digests, n_before = Digests.of(batch), len(sample.copies.index)
        if self.prioritiser:
            priorities, sizes = self.prioritiser.priorities_and_sizes(digests, batch.weights)
        else:
            priorities, sizes = np.zeros(len(batch)), np.ones(len(batch))
        eligible = np.flatnonzero(priorities < sample.ceiling)
        numbers = sample.copies.rows_of(digests.row[eligible].view(np.int64))
        np.add.at(sample.copies.counts[:, 0], numbers, 1)
        if len(sample.copies.index) == n_before:
            return sample
        # Keys are numbered in order of first sight, so an entry is new where the highest number so far rises.
        new = eligible[np.diff(np.maximum.accumulate(np.maximum(numbers, n_before - 1)), prepend=n_before - 1) > 0]
        features = batch.features if len(new) == len(batch) else rows_at(batch.features, new)
        whole_numbers = [floats(column_of(features, j)) for j in self.whole_features]
        texts = [_objects(column_of(features, j)) for j in self.encoding.bags]
        entries = Entries(
            digests=digests.features[new],
            labels=self.classes.encode(batch.labels.take(new)),
            weights=np.ones(len(new)) if batch.weights is None else batch.weights[new],
            priorities=priorities[new],
            sizes=sizes[new],
            codes=with_derived(self.encoding.encode(features), features, self.calendar),
            whole_numbers=np.array(whole_numbers).reshape(-1, len(new)),
            texts=np.array(texts, object).reshape(-1, len(new)),
        )
        sample.parts.append(entries)
        return self.trimmed(sample) if len(sample.copies.index) > 1.5 * self.limit else sample

    def trimmed(self, sample: PrioritySample) -> PrioritySample:
        """The sample as one part, of no more than `limit` entries."""
        is_trim = len(sample.parts) == 1 and len(sample.copies.index) <= self.limit
        return sample if is_trim else self.merge(sample, self.empty())

    def merge(self, left: PrioritySample, right: PrioritySample) -> PrioritySample:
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
        return PrioritySample(
            copies=KeyedCounts.of(keys[kept], copies[kept]),
            parts=[entries if is_kept.all() else entries.take(kept)],
            ceiling=ceiling,
            totals=left.totals + right.totals,
        )


def _objects(column: pa.Array) -> np.ndarray:
    """One string or list for each row."""
    if holds_text(column):
        return column.dictionary_decode().to_numpy(zero_copy_only=False)
    return np.fromiter(column.to_pylist(), object, len(column))
