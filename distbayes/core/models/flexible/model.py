"""Flexible naive Bayes (John and Langley, 1995)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...contracts.aggregate import Learner
from ...counting.counts import Counting, Counts
from ...counting.documents import Document, load_counts
from ...data.schema import Schema
from ...encoding.encoders import Categories
from ...encoding.policy import Policy, categorical_features
from ...learning.driver import state_of, together
from ...learning.passes import count_all
from ...learning.structure import binned_information
from ...scoring.description import Form, RawTerm, Sum
from ...scoring.smoothing import Smoothing
from ...settings.classifiers import FlexibleSettings
from ..base import Model
from ..network import naive_form
from .densities import DensityTerm, FeatureDensities
from .documents import dump_samples, load_samples
from .sample import MAX_CELLS
from .sampling import GridSampling, Samples


@dataclass(frozen=True, eq=False)
class FlexibleNaiveBayes(Model):
    """Its counts hold the classes and the categorical features, and its samples the numeric ones."""

    settings: FlexibleSettings
    samples: Samples

    kind, settings_type, arity = "flexible-nb", FlexibleSettings, 1

    @classmethod
    def learn(cls, schema: Schema, settings: FlexibleSettings) -> Learner[Self]:
        sampling = GridSampling(Policy.of(schema, settings))
        counts, samples = yield from together(count_all(schema, settings, cls.arity), state_of(sampling))
        return cls(settings, counts, samples)

    @property
    def nbytes(self) -> int:
        return super().nbytes + sum(sample.store.nbytes for sample in self.samples.values())

    @property
    def coarsened(self) -> list[int]:
        shrunk = {j for (_, j), sample in self.samples.items() if sample.width and sample.cells < MAX_CELLS}
        return sorted({*super().coarsened, *shrunk})

    @cached_property
    def smoothing(self) -> Smoothing:
        smoothing = Smoothing.of(self.counts, self.settings)
        shares = smoothing.class_counts / smoothing.class_counts.sum()
        return replace(smoothing, log_prior=np.log(np.maximum(shares, 1e-300)))  # a declared class may have no rows yet

    @cached_property
    def densities(self) -> dict[int, FeatureDensities]:
        labels, features = self.counts.classes.categories.values.tolist(), sorted({j for _, j in self.samples})
        bandwidth, least, unit = self.settings.bandwidth, self.settings.min_bandwidth, self.counts.totals.unit
        samples = {j: [self.samples.get((label, j)) for label in labels] for j in features}
        return {j: FeatureDensities(by_class, bandwidth, least, unit) for j, by_class in samples.items()}

    def form(self) -> Form:
        declared = categorical_features(self.schema, self.settings.categorical_features)
        encoders = enumerate(self.counts.encoding.encoders)
        counted = [j for j, e in encoders if isinstance(e, Categories) and (j in declared or e.size > e.missing)]
        if not counted:
            return Sum(self.smoothing.log_prior, terms=[])
        return naive_form(self.counts.tables.margins(np.array(counted)[:, None], np.array(counted)), self.smoothing)

    def raw_terms(self) -> list[RawTerm]:
        return [DensityTerm(self.densities)] if self.samples else []

    def information(self) -> np.ndarray:
        information = super().information()
        for j in self.densities:
            points = [sample.points() for (_, feature), sample in self.samples.items() if feature == j]
            information[j] = binned_information(
                [(values, weights / self.counts.totals.unit) for values, weights in points]
            )
        return information

    def counting(self) -> Counting:
        return replace(super().counting(), admit=Policy.of(self.schema, self.settings).uncut)

    def with_counts(self, counts: Counts) -> Self:
        return replace(self, counts=counts)

    def with_rows(self) -> Learner[Self]:
        counted, samples = yield from together(super().with_rows(), state_of(self._sampling))
        return replace(counted, samples=self._sampling.merge(self.samples, samples))

    def with_model(self, other: Self) -> Self:
        return replace(super().with_model(other), samples=self._sampling.merge(self.samples, other.samples))

    @property
    def _sampling(self) -> GridSampling:
        return GridSampling(Policy.of(self.schema, self.settings))

    def to_document(self) -> Document:
        return super().to_document() | {"learned": {"samples": dump_samples(self.samples, self.counts.classes)}}

    @classmethod
    def from_document(cls, document: Document, settings: FlexibleSettings) -> Self:
        counts = load_counts(document["counts"])
        return cls(settings, counts, load_samples(document["learned"]["samples"], counts))
