"""Averaged one- and two-dependence estimators (Webb, Boughton and Wang, 2005; Webb et al., 2012)."""

from dataclasses import dataclass

from ..scoring.mixture import MixtureScorer
from ..settings import DiscreteSettings, is_number, require
from .base import CodeScorer, Model
from .network import naive_scorer


@dataclass(kw_only=True, eq=False, repr=False)
class AveragedSettings(DiscreteSettings):
    min_count: float = 1

    def validate(self) -> None:
        super().validate()
        require(is_number(self.min_count), "min_count", "a number", self.min_count)


class Averaged(Model):
    """A table holds the parents and one child."""

    settings_type, is_symmetric = AveragedSettings, True

    def make_scorer(self) -> CodeScorer:
        if len(self.schema.names) < self.arity - 1:
            return naive_scorer(self.counts.tables, self.smoothing)
        return MixtureScorer(self.counts, self.arity - 1, self.settings.min_count, self.smoothing)


class AODE(Averaged):
    kind, arity = "aode", 2


class A2DE(Averaged):
    kind, arity = "a2de", 3
