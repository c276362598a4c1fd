"""What weighted KDB learns, beside the counts of single features that every model has."""

from dataclasses import dataclass

import numpy as np

from ...encoding.derived import Derived
from .chains.chain import Chain


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The chains, and all else that their scores depend on."""

    chains: tuple[Chain, ...]
    derived: tuple[Derived, ...]  # the calendar parts first
    units: np.ndarray  # per class, the weight that the chains count as one observation
    bias: np.ndarray  # per class
    text_weights: np.ndarray  # as `start_weights` lays them out

    @property
    def nbytes(self) -> int:
        return sum(chain.counts.nbytes for chain in self.chains)


@dataclass(frozen=True, eq=False)
class Network:
    """The chains summarised as a graph of features, for people to read. No score depends on it."""

    order: np.ndarray  # the features, by falling information about the class
    parents: list[np.ndarray]
    measured: np.ndarray  # the features whose dependence on each other was measured
    dependence: np.ndarray  # I(X_i; X_j | Y) for each pair of those
