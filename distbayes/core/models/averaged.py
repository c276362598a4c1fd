"""Averaged one- and two-dependence estimators (Webb, Boughton and Wang, 2005; Webb et al., 2012)."""

from dataclasses import dataclass
from typing import ClassVar, Self

from ..aggregate import Dataset
from ..passes import count_all
from ..scoring.mixture import MixtureScorer
from ..scoring.network import naive_scorer
from ..settings import DiscreteSettings, is_number, require
from .model import CodeScorer, Model


@dataclass(kw_only=True, eq=False, repr=False)
class AveragedSettings(DiscreteSettings):
    min_count: float = 1

    def validate(self) -> None:
        super().validate()
        require(is_number(self.min_count), "min_count", "a number", self.min_count)


class Averaged(Model):
    n_parents: ClassVar[int]

    settings_type = AveragedSettings

    @classmethod
    def learn(cls, data: Dataset, settings: AveragedSettings) -> Self:
        return cls(settings, count_all(data, settings, arity=cls.n_parents + 1))

    def make_scorer(self) -> CodeScorer:
        if len(self.schema.names) < self.n_parents:
            return naive_scorer(self.counts.tables, self.smoothing)
        return MixtureScorer(self.counts, self.n_parents, self.settings.min_count, self.smoothing)


class AODE(Averaged):
    n_parents = 1


class A2DE(Averaged):
    n_parents = 2
