"""Flexible naive Bayes (John and Langley, 1995)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...contracts.aggregate import Alongside, Dataset
from ...counting.counts import Counting, Counts
from ...data.batch import Features
from ...encoding.encoders import Categories
from ...encoding.policy import Policy, categorical_features
from ...learning.passes import Passes
from ...learning.structure import binned_information
from ...scoring.smoothing import Smoothing
from ...settings import Settings, is_number, require
from ..base import CodeScorer, Model
from ..network import NetworkScorer, PriorScorer
from .densities import DensityScorer, FeatureDensities
from .kde import MIN_BANDWIDTH, Bandwidth, check_bandwidth
from .sample import MAX_CELLS
from .sampling import Samples, Sampling


@dataclass(eq=False, repr=False)
class FlexibleSettings(Settings):
    bandwidth: Bandwidth = "john-langley"
    min_bandwidth: float = MIN_BANDWIDTH

    def validate(self) -> None:
        super().validate()
        check_bandwidth(self.bandwidth)
        is_width = is_number(self.min_bandwidth) and self.min_bandwidth >= 1e-30
        require(is_width, "min_bandwidth", "above 0", self.min_bandwidth)


@dataclass(frozen=True, eq=False)
class FlexibleNaiveBayes(Model):
    """Its counts hold the classes and the categorical features, and its samples the numeric ones."""

    samples: Samples

    kind, settings_type, arity = "flexible-nb", FlexibleSettings, 1

    @classmethod
    def learn(cls, data: Dataset, settings: FlexibleSettings) -> Self:
        sampled = Alongside(data, Sampling(Policy.of(data.schema, settings)))
        return cls(settings, Passes(sampled, settings, cls.arity).count_all(), sampled.result)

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
        widths = self.settings.bandwidth, self.settings.min_bandwidth
        return {j: FeatureDensities([self.samples.get((label, j)) for label in labels], *widths) for j in features}

    def make_scorer(self) -> CodeScorer:
        declared = categorical_features(self.schema, self.settings.categorical_features)
        encoders = enumerate(self.counts.encoding.encoders)
        counted = [j for j, e in encoders if isinstance(e, Categories) and (j in declared or e.size > e.missing)]
        if not counted:
            return PriorScorer(self.smoothing.log_prior)
        tables = self.counts.tables.margins(np.array(counted)[:, None], np.array(counted))
        return NetworkScorer(tables, [(j,) for j in counted], self.smoothing)

    @cached_property
    def _density_scorer(self) -> DensityScorer:
        return DensityScorer(self.densities)

    def log_scores(self, features: Features, out: np.ndarray) -> np.ndarray:
        codes = super().log_scores(features, out)
        if self.samples:
            self._density_scorer.add_to(out, features)
        return codes

    def feature_terms(self, features: Features, codes: np.ndarray) -> np.ndarray:
        terms = super().feature_terms(features, codes)
        if self.samples:
            self._density_scorer.add_terms(terms, features)
        return terms

    def information(self) -> np.ndarray:
        information = super().information()
        for j in self.densities:
            points = [sample.points() for (_, feature), sample in self.samples.items() if feature == j]
            information[j] = binned_information(points)
        return information

    def counting(self) -> Counting:
        return replace(super().counting(), admit=Policy.of(self.schema, self.settings).uncut)

    def with_counts(self, counts: Counts) -> Self:
        return replace(self, counts=counts)

    def with_rows(self, data: Dataset) -> Self:
        sampled = Alongside(data, Sampling(Policy.of(self.schema, self.settings)))
        return super().with_rows(sampled)._with_samples(sampled.result)

    def with_model(self, other: Self) -> Self:
        return super().with_model(other)._with_samples(other.samples)

    def _with_samples(self, more: Samples) -> Self:
        return replace(self, samples=Sampling(Policy.of(self.schema, self.settings)).merge(self.samples, more))
