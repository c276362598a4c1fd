"""A model's scores as plain data: encode the features, look values up in tables, and sum or mix those.

The scorers, the explanations and the exporters all read this description, and know no model.
A score is a row's log posterior for one class, up to a constant for the row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..counting.tables import Tables
from ..data.batch import Features
from ..encoding.derived import Derived
from ..encoding.encoding import Encoding
from ..encoding.views import View

Family = tuple[int, ...]  # a child, then its parents


@dataclass(frozen=True, eq=False)
class ScoreTables:
    """Tables in which the codes of some features look up one value per class."""

    tables: Tables  # their layout and keys say which row a combination of codes has; their counts play no part
    values: np.ndarray  # per row and class
    absent: np.ndarray | float = 0.0  # per table, the value of a combination that has no row
    unseen: float | None = None  # the value of a combination with an unseen code; None counts it as absent
    guards: list[int] | None = None  # per table, one more feature whose being unseen has that effect


@dataclass(frozen=True, eq=False)
class Term:
    """Tables whose values add to the score."""

    lookups: ScoreTables
    owners: list[int] | None  # per table, the feature that an explanation credits; None credits the base


@dataclass(frozen=True, eq=False)
class Backoff:
    """Where some of a family's parents are unseen, its own terms are 0, and those of the other members stand in."""

    families: list[Family]
    terms: Callable[[Family], list[Term]]  # given a child and those of its parents that are seen


@dataclass(frozen=True, eq=False)
class Sum:
    """intercept + the sum of the terms: a product of factors, as in a Bayesian network."""

    intercept: np.ndarray
    terms: list[Term]
    backoff: Backoff | None = None


@dataclass(frozen=True, eq=False)
class Mixture:
    """log of the sum, over sets S of parents, of P(y, x_S) prod_child numerator / (count of S + pseudocount).

    The children are the features outside S. Under `ignore_unseen`, the factor of an unseen child is 1.
    """

    log_prior: np.ndarray
    parents: Tables  # the counts of each set S
    log_joints: np.ndarray  # log P(y, x_S), per row of `parents` and class
    is_parent: np.ndarray  # per row of `parents`, whether it takes part in the sum
    log_numerators: ScoreTables  # one table for each set S and child together
    pseudocounts: np.ndarray  # per child
    ignore_unseen: bool
    fallback: Sum  # the score of a row in which no set takes part


@dataclass(frozen=True, eq=False)
class Blend:
    """log_prior + sum_child log sum_parent weights[child, parent] numerator / (count of the parent + pseudocount).

    Under `ignore_unseen`, the term of an unseen child is 0, and an unseen parent gives its child's `marginals`.
    """

    log_prior: np.ndarray
    weights: np.ndarray
    numerators: ScoreTables  # one table for each pair of features
    counts: np.ndarray  # per class, for each code of each feature in turn, the unseen codes included
    marginals: np.ndarray  # P(x_i | y), in the same order
    pseudocounts: np.ndarray  # per child
    ignore_unseen: bool


@dataclass(frozen=True, eq=False)
class Step:
    """A table that is looked up by the key of a chain's first `n_views` views.

    The key is their digits as one number: key = key * view.radix + view.digits[code], for one view after another.
    The value is 0 if the key is not among `keys`, or if any of those views meets an unseen code.
    """

    n_views: int
    keys: np.ndarray | None  # sorted, one per row of `values`; None if every key is its own row
    values: np.ndarray  # per row, and class after the first. The first class's value is 0.
    owner: int | None = None  # in `Chains.credits`, the feature that is credited


@dataclass(frozen=True, eq=False)
class ChainSteps:
    """Tables over ever more of some views. Dense ones come first. A key that one lacks leads to none in the next."""

    views: tuple[View, ...]
    steps: list[Step]


@dataclass(frozen=True, eq=False)
class Chains:
    """intercept + the sum of every step of every chain, on the codes of the features and of the `derived` columns."""

    intercept: np.ndarray
    derived: tuple[Derived, ...]
    chains: list[ChainSteps]
    credits: Callable[[], list[ChainSteps]]  # for explanations only: the same sum less a constant, split by feature


Form = Sum | Mixture | Blend | Chains


class RawTerm(Protocol):
    """A part of the score that is computed from raw values, with no codes or tables."""

    def add_scores(self, features: Features, out: np.ndarray) -> None:
        """Add to `out[row, class]`."""

    def add_feature_terms(self, features: Features, out: np.ndarray) -> None:
        """Add each feature's part of that to `out[feature, row, class]`."""


@dataclass(frozen=True)
class Threshold:
    """Of two classes, the positive one is predicted from this probability up."""

    positive: int  # its position
    probability: float


@dataclass(frozen=True, eq=False)
class Scores:
    """The `form` of the encoded features, plus any `raw_terms`, plus a `prior_shift`."""

    encoding: Encoding
    n_classes: int
    form: Form
    raw_terms: list[RawTerm]
    prior_shift: np.ndarray | None  # per class, the log of the prior that the user wants over that of the data
    refuse_unseen: bool
    threshold: Threshold | None = None  # without one, the likeliest class is predicted
