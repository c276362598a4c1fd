"""Flexible naive Bayes (John and Langley, 1995)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..aggregate import Alongside, Dataset
from ..data.batch import Features
from ..density.kde import MIN_BANDWIDTH, Bandwidth, check_bandwidth
from ..density.sample import MAX_CELLS
from ..density.sampling import Samples, Sampling
from ..encoding.encoders import Categories
from ..encoding.policy import Policy, categorical_features
from ..kernels.scoring import fill_rows
from ..passes import count_all
from ..scoring.densities import DensityScorer, FeatureDensities
from ..scoring.network import NetworkScorer
from ..scoring.smoothing import Smoothing
from ..settings import Settings, is_number, require
from .model import CodeScorer, Model


@dataclass(eq=False, repr=False)
class FlexibleSettings(Settings):
    bandwidth: Bandwidth = "john-langley"
    min_bandwidth: float = MIN_BANDWIDTH

    def validate(self) -> None:
        super().validate()
        check_bandwidth(self.bandwidth)
        require(
            is_number(self.min_bandwidth) and self.min_bandwidth >= 1e-30,
            "min_bandwidth",
            "above 0",
            self.min_bandwidth,
        )


@dataclass(frozen=True, eq=False)
class FlexibleNaiveBayes(Model):
    """Its counts hold the classes and the categorical features, and its samples the numeric ones."""

    samples: Samples

    kind, settings_type, arity = "flexible-nb", FlexibleSettings, 1

    @classmethod
    def learn(cls, data: Dataset, settings: FlexibleSettings) -> Self:
        sampled = Alongside(data, Sampling(Policy.of(data.schema, settings)))
        return cls(settings, count_all(sampled, settings, cls.arity), sampled.result)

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
        return replace(smoothing, log_prior=np.log(smoothing.class_counts / smoothing.class_counts.sum()))

    @cached_property
    def densities(self) -> dict[int, FeatureDensities]:
        labels, settings = self.counts.classes.categories.values.tolist(), self.settings
        return {
            j: FeatureDensities(
                [self.samples.get((label, j)) for label in labels], settings.bandwidth, settings.min_bandwidth
            )
            for j in sorted({j for _, j in self.samples})
        }

    def make_scorer(self) -> CodeScorer:
        declared = categorical_features(self.schema, self.settings.categorical_features)
        encoders = enumerate(self.counts.encoding.encoders)
        counted = np.array(
            [j for j, e in encoders if isinstance(e, Categories) and (j in declared or e.size > e.missing)]
        )
        if not len(counted):
            return lambda codes, unseen, out: fill_rows(out, self.smoothing.log_prior)
        tables = self.counts.tables.margins(counted[:, None], counted)
        return NetworkScorer(tables, [(j,) for j in counted.tolist()], self.smoothing)

    @cached_property
    def _density_scorer(self) -> DensityScorer:
        return DensityScorer(self.densities)

    def log_scores(self, features: Features, out: np.ndarray) -> np.ndarray:
        codes = super().log_scores(features, out)
        if self.samples:
            self._density_scorer.add_to(out, features)
        return codes
