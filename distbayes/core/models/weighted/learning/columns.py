"""The columns that chains may look at, and the views of them that are on offer."""

from collections.abc import Sequence

import numpy as np

from ....encoding.derived import CalendarPart, Derived, column_features, column_sizes
from ....encoding.encoders import Categories
from ....encoding.encoding import Encoding
from ....encoding.views import View
from ..chains.chain import Links
from ..sample.observations import SampleRows

MAX_GROUPS = 32  # into which an ordered column's bins are grouped when it is crossed with other columns
MAX_MAJOR = 128  # major columns have weights of their own, and the minor ones, which say less, share one
_MINOR_GROUPS = 8  # into which a minor column's bins are grouped
_GROUPS_POWER = 0.36  # there are at most `n_rows ** _GROUPS_POWER` groups, so that few rows still fill them
_MANY_CLASSES = 64
_MANY_CATEGORIES = 256  # past which a value that the sample holds once is not worth a digit


class Columns:
    """The features and then the derived columns, with their information about the class in the sample."""

    def __init__(
        self, encoding: Encoding, is_ordered: np.ndarray, derived: Sequence[Derived], rows: SampleRows
    ) -> None:
        self.sizes, self.features = column_sizes(encoding, derived), column_features(encoding, derived)
        self.n_groups = int(np.clip(len(rows) ** _GROUPS_POWER, 2, MAX_GROUPS))
        self.n_features, self._n_classes = len(encoding.encoders), rows.n_classes
        self.is_ordered = np.array([*is_ordered, *(isinstance(column, CalendarPart) for column in derived)])
        self.has_missing = np.array([encoder.missing for encoder in encoding.encoders] + [True] * len(derived))
        self._encoders = [*encoding.encoders, *(getattr(column, "values", None) for column in derived)]
        self._frequencies, self.information = [], np.empty(len(self.sizes))
        for j, (codes, size) in enumerate(zip(rows.codes, self.sizes, strict=True)):
            joint = np.bincount(codes * np.int64(rows.n_classes) + rows.labels, minlength=size * rows.n_classes)
            self._frequencies.append(joint.reshape(size, -1).sum(axis=1))
            self.information[j] = _information(joint.reshape(size, -1))
        varying = np.flatnonzero([frequencies.max() < len(rows) for frequencies in self._frequencies])
        self.useful = varying[np.argsort(-self.information[varying], kind="stable")]  # the most informative first
        # Among very many columns, the best owe their place partly to luck, which weights of their own would reward.
        is_clear = self.information[self.useful] * len(rows) > 2 * np.log(len(self.useful) + 1)
        self.n_major = len(self.useful) if len(self.useful) <= MAX_MAJOR else min(MAX_MAJOR, int(is_clear.sum()))
        self._whole: dict[int, View] = {}
        self._coarse: dict[tuple[int, int], View] = {}

    def whole(self, column: int) -> View:
        """A digit for each code, except that the rarest of very many categories are pooled."""
        if column not in self._whole:
            encoder, view = self._encoders[column], View.whole(column, int(self.sizes[column]))
            if isinstance(encoder, Categories) and encoder.pooled and encoder.size > _MANY_CATEGORIES:
                is_kept = self._frequencies[column] > 1
                is_kept[encoder.other_code] = False
                view = View(column, (np.cumsum(is_kept) * is_kept).astype(np.uint32), int(is_kept.sum()) + 1)
            self._whole[column] = view
        return self._whole[column]

    def coarse(self, column: int, n_groups: int) -> View:
        """Neighbouring bins together and missing values apart, or the commonest categories and then all the rest."""
        size, has_missing = int(self.sizes[column]), int(self.has_missing[column])
        if size - has_missing <= n_groups:
            return self.whole(column)
        if (column, n_groups) not in self._coarse:
            if self.is_ordered[column]:
                digits = np.arange(size) * n_groups // (size - has_missing)
            else:
                ranks = np.argsort(np.argsort(-self._frequencies[column], kind="stable"))
                digits = np.where(ranks < n_groups - 1, ranks + 1, 0)
            self._coarse[column, n_groups] = View(column, digits.astype(np.uint32), int(digits.max()) + 1)
        return self._coarse[column, n_groups]

    def crossing(self, column: int) -> View:
        """The view in which a column is crossed with others: groups of its bins, or all its categories."""
        return self.coarse(column, self.n_groups) if self.is_ordered[column] else self.whole(column)

    def minor(self, column: int) -> Links:
        """The chain, of one link, of a column that has no weight of its own."""
        return Links.of([self.coarse(column, _MINOR_GROUPS) if self.is_ordered[column] else self.whole(column)])

    def alone(self, column: int) -> Links:
        """The chain of one column. That of an ordered one goes from 4 bins to 16, and then to all of them."""
        if self._n_classes > _MANY_CLASSES:  # a class with no rows in a coarse bin would be shrunk toward 0 twice
            return Links.of([self.crossing(column)])
        views, n_bins = [self.whole(column)], self.sizes[column] - self.has_missing[column]
        if self.is_ordered[column] and n_bins > 16:
            views.insert(0, View(column, self.coarse(column, 16).digits % 4, radix=4))  # the place within a quarter
        if self.is_ordered[column] and n_bins > 8:
            views.insert(0, self.coarse(column, 4))
        return Links.of(views)


def _information(joint: np.ndarray) -> float:
    """The mutual information of a table of counts, less what chance would give."""
    cells, values, classes = (counts[counts > 0] for counts in (joint, joint.sum(axis=1), joint.sum(axis=0)))
    n_rows = classes.sum()
    total = cells @ np.log(cells) - values @ np.log(values) - classes @ np.log(classes) + n_rows * np.log(n_rows)
    return float((total - (len(cells) - len(values) - len(classes) + 1) / 2) / n_rows)
