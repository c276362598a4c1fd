"""The pass that draws the sample, and the rows that come of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from ....contracts.aggregate import Learner
from ....data.batch import Totals
from ....data.key_index import KeyIndex
from ....encoding.classes import Classes
from ....encoding.derived import CalendarPart, WholeNumbers
from ....encoding.encoders import Categories, encode
from ....encoding.encoding import Encoding
from ....kernels.fingerprints import mix_in
from ....kernels.jit import read_only
from ....text.counting import Bags
from ..sample.observations import SampleRows
from ..sample.sampling import Entries, Prioritiser, PrioritySampling
from ..sample.sketches import Sketches

_MAX_ROWS, _MAX_BYTES = 1 << 18, 1 << 26
_TOKEN_BYTES = 16


@dataclass(frozen=True, eq=False)
class DrawnSample:
    """A sample as it was merged: its entries are in no particular order."""

    entries: Entries
    copies: np.ndarray  # how often each entry occurs in the data
    inclusion_probabilities: np.ndarray  # of each being drawn into the sample
    totals: Totals  # of all the rows
    classes: Classes

    @classmethod
    def learn(
        cls,
        encoding: Encoding,
        classes: Classes,
        calendar: tuple[CalendarPart, ...],
        whole_features: tuple[int, ...],
        sketches: Sketches,
        bags: Bags | None,
    ) -> Learner[Self]:
        row_bytes = 2 * (len(encoding.sizes) + len(calendar)) + 8 * len(whole_features)
        row_bytes += int(_TOKEN_BYTES * bags.tokens_per_row) if bags else 0
        limit = max(1024, min(_MAX_ROWS, _MAX_BYTES // row_bytes))
        prioritiser = None if sketches.n_rows <= limit else Prioritiser.of(sketches)
        sampling = PrioritySampling(encoding, classes, calendar, whole_features, limit, prioritiser)
        sample = sampling.trimmed((yield sampling))
        (entries,) = sample.parts
        probabilities = np.minimum(sample.ceiling * entries.sizes, 1)
        return cls(entries, sample.copies.counts[:, 0], probabilities, sample.totals, classes)

    @property
    def is_complete(self) -> bool:
        """Whether it holds every row of the data."""
        return self.copies.sum() == self.totals.rows

    @property
    def is_weighted(self) -> bool:
        return bool((self.entries.weights != 1).any())

    def is_encoded_by(self, encoding: Encoding) -> bool:
        """Whether the encoding and the classes know every value, as they do unless the data has changed."""
        codes, labels = self.entries.codes[: len(encoding.sizes)], self.entries.labels
        return bool(len(labels) and not encoding.unseen(codes).any() and labels.max() < len(self.classes))

    def recurring_numbers(self, features: tuple[int, ...], cap: int) -> list[WholeNumbers | None]:
        """For each feature of whole numbers, a column of up to `cap` values that recur, or None if few values do."""
        return [_recurring(j, values, cap) for j, values in zip(features, self.entries.whole_numbers, strict=True)]

    def rows(self, whole_columns: list[WholeNumbers | None]) -> SampleRows:
        """The entries, with the codes of these columns too, in a random order that depends on the rows alone."""
        entries, codes = self.entries, [self.entries.codes]
        for column, values in zip(whole_columns, entries.whole_numbers, strict=True):
            if column:
                codes.append(np.empty((1, len(values)), entries.codes.dtype))
                encode(column.values, pa.array(values), codes[-1][0])
        varying = (column for part in codes for column in part if column.any())  # a constant column changes nothing
        digests = np.zeros(len(self.copies), np.uint64)
        for column_codes in varying:
            mix_in(read_only(column_codes.astype(np.uint64)), digests)
        order = _order(digests, ties=(entries.digests, entries.weights, self.copies, entries.labels))
        return SampleRows(
            codes=np.concatenate(codes).take(order, axis=1),
            labels=entries.labels[order],
            weights=entries.weights[order],
            copies=self.copies[order],
            inclusion_probabilities=np.ones(len(order)) if self.is_complete else self.inclusion_probabilities[order],
            groups=KeyIndex().add(entries.digests[order].view(np.int64)).astype(np.int64),
            n_classes=len(self.classes),
            texts=entries.texts[:, order],
        )


def _order(digests: np.ndarray, ties: tuple[np.ndarray, ...]) -> np.ndarray:
    """By digest, and among equal digests by the last of `ties`, then the one before, and so on."""
    order = np.argsort(digests)
    is_same = digests[order[1:]] == digests[order[:-1]]
    tied = np.flatnonzero(np.append(is_same, False) | np.append(False, is_same))
    order[tied] = order[tied][np.lexsort([key[order[tied]] for key in (*ties, digests)])]
    return order


def _recurring(feature: int, values: np.ndarray, cap: int) -> WholeNumbers | None:
    exact = values[(abs(values) < 2.0**53) & (values == np.floor(values))].astype(np.int64)
    distinct, counts = np.unique(exact, return_counts=True)
    if not 0 < len(distinct) < len(exact) / 2:
        return None
    commonest = np.argsort(-counts, kind="stable")[: min(cap, np.count_nonzero(counts > 1))]
    return WholeNumbers(feature, Categories(np.sort(distinct[commonest]), pooled=True, missing=True))
