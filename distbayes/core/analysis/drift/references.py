"""Each feature's distribution in training, in as much detail as the model remembers."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...data.values import NO_VALUES
from ...encoding.baselines import Baseline
from ...encoding.encoders import Categories, Encoder, Intervals
from ...models.base import Model
from ...models.flexible.model import FlexibleNaiveBayes
from ...models.flexible.sample import Sample


@dataclass(frozen=True, eq=False)
class Reference:
    encoder: Encoder  # its last code is for missing values; categories have one before that for all other values
    shares: np.ndarray  # of the training weight, per code
    baseline: Baseline | None
    is_complete: bool  # whether every value of training has a category of its own

    @property
    def has_range(self) -> bool:
        """Whether the first and the last bin lie beyond the numbers that were fitted."""
        return self.baseline is not None and len(self.baseline.cuts) > 0

    @property
    def n_known(self) -> int:
        """How many distinct values training held, or 0 if the model does not remember them all."""
        if self.is_complete:
            return len(self.encoder.edges)
        return 0 if self.baseline is None else len(self.baseline.known)

    @property
    def can_tell_unseen(self) -> bool:
        return self.is_complete or self.has_range or self.n_known > 0

    def is_unseen(self, column: pa.Array, codes: np.ndarray) -> np.ndarray:
        """Which rows hold a value that training is known never to have held."""
        if self.baseline is not None and len(self.baseline.known):
            return self.baseline.is_new(column)
        is_empty = np.zeros(len(self.shares), bool)
        if self.is_complete:
            is_empty[-2] = True
        elif self.has_range:
            is_empty[[0, -2]] = self.shares[[0, -2]] == 0
        return is_empty[codes]


def references_of(model: Model) -> list[Reference]:
    encoding, references = model.counts.encoding, []
    baselines = {**encoding.baselines, **_baselines_of_densities(model)}
    for j, (encoder, table) in enumerate(zip(encoding.encoders, model.counts.singles().unpacked(), strict=True)):
        shares, baseline = table.sum(axis=1) / table.sum(), baselines.get(j)
        present, missing = (shares[:-1], shares[-1]) if encoder.missing else (shares, 0.0)
        is_complete = isinstance(encoder, Categories) and not encoder.pooled
        if not present.any():
            encoder, present, baseline, is_complete = Categories(NO_VALUES, pooled=True), np.zeros(1), None, True
        elif is_complete:
            encoder, present = replace(encoder, pooled=True), np.append(present, 0)
        elif baseline is not None and baseline.weights.any():
            encoder, present = Intervals(baseline.cuts), present.sum() * baseline.weights / baseline.weights.sum()
        references.append(Reference(replace(encoder, missing=True), np.append(present, missing), baseline, is_complete))
    return references


def _baselines_of_densities(model: Model) -> dict[int, Baseline]:
    """Flexible naive Bayes needs no stored baselines for its numbers, since it keeps the numbers themselves."""
    by_feature: dict[int, list[Sample]] = {}
    for (_, j), sample in model.samples.items() if isinstance(model, FlexibleNaiveBayes) else ():
        by_feature.setdefault(j, []).append(sample)
    baselines = {}
    for j, samples in by_feature.items():
        points, weights = map(np.concatenate, zip(*(sample.points() for sample in samples), strict=True))
        values, places = np.unique(points, return_inverse=True)
        is_exact = not any(sample.width for sample in samples) and abs(values).max() < 2**53
        baselines[j] = Baseline.of_numbers(values, np.bincount(places, weights), model.counts.totals.rows, is_exact)
    return baselines
