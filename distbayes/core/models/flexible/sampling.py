"""The aggregate that keeps one sample for each class and numeric feature."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.batch import Batch, by_columns, column_of
from ...data.values import dtype_of, floats
from ...encoding.classes import Classes
from ...encoding.policy import Policy
from ...settings.values import format_size
from .sample import CELL_BYTES, MAX_CELLS, Sample

Samples = dict[tuple[Any, int], Sample]  # by the class's value and the feature

_FEWEST_CELLS = 256


@dataclass(frozen=True)
class GridSampling:
    policy: Policy

    def empty(self) -> Samples:
        return {}

    def fold(self, samples: Samples, batch: Batch) -> Samples:
        if not len(batch):
            return samples
        classes, labels = Classes.none(self.policy.schema.label).absorb(batch)
        order = np.argsort(labels, kind="stable")
        rows_of_class = np.split(order, np.cumsum(np.bincount(labels))[:-1])
        features = by_columns(batch.features)
        for j in range(len(self.policy.schema.names)):
            column = column_of(features, j)
            if column.null_count == len(column) or not self.policy.leaves_uncut(j, dtype_of(column)):
                continue
            values = floats(column)
            finite = np.isfinite(values)
            complete = finite.all()
            for label, rows in zip(classes.categories.values.tolist(), rows_of_class, strict=True):
                if len(rows := rows if complete else rows[finite[rows]]):
                    if (label, j) not in samples:
                        samples[label, j] = Sample(MAX_CELLS)
                    weights = None if batch.weights is None else batch.weights.take(rows)
                    samples[label, j].add(values.take(rows), weights)
        return self._within_budget(samples)

    def merge(self, left: Samples, right: Samples) -> Samples:
        nothing = Sample(MAX_CELLS)
        return self._within_budget({key: left.get(key, nothing).merge(right.get(key, nothing)) for key in left | right})

    def _within_budget(self, samples: Samples) -> Samples:
        """Halve the cells until the samples fit.

        More rows can widen a grid and so shorten a sample, which would make the result depend on their order.
        So a long sample is reckoned by its number of rows.
        """
        lengths = np.array([s.n_rows if s.width or len(s) > _FEWEST_CELLS else len(s) for s in samples.values()])
        cells = MAX_CELLS
        while (n_bytes := np.minimum(lengths, cells).sum() * CELL_BYTES) > self.policy.budget:
            if cells <= _FEWEST_CELLS:
                raise ValueError(
                    f"The {len(samples):,} samples (classes by numeric columns) need {format_size(n_bytes)}, above "
                    f"max_table_size of {format_size(self.policy.budget)}. Raise that, or use fewer columns."
                )
            cells //= 2
        for sample in samples.values():
            sample.limit(cells)
        return samples
