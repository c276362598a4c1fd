"""The settings that decide how columns are treated, resolved against a schema."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa

from ..data.schema import Schema, listed_features
from ..data.text import is_text
from ..data.values import all_whole, value_type
from ..settings.classifiers import AUTO_CATEGORIES, DiscreteSettings, Settings
from ..settings.values import parse_size
from .encoders import UNCUT, Encoder

_FEW_NUMBERS = 16  # up to this many whole numbers are categories rather than a scale


@dataclass(frozen=True)
class Policy:
    schema: Schema
    categorical: frozenset[int]
    n_bins: int | Literal["auto", "uncut"] | None  # "uncut" is for a model that has its own use for numbers
    category_limit: int | str | None
    budget: int

    @classmethod
    def of(cls, schema: Schema, settings: Settings) -> Self:
        categorical = categorical_features(schema, settings.categorical_features)
        n_bins: Any = settings.n_bins if isinstance(settings, DiscreteSettings) else "uncut"
        return cls(schema, categorical, n_bins, settings.max_categories, parse_size(settings.max_table_size))

    @cached_property
    def n_numeric(self) -> int:
        return len(self.schema.names) - len(self.categorical)

    def is_categorical(self, feature: int, dtype: np.dtype) -> bool:
        return self.n_bins is None or feature in self.categorical or dtype.kind in "Ob"

    def max_categories(self, cap: int = AUTO_CATEGORIES) -> float:
        """`cap` is what the settings left on "auto" stand for."""
        if self.category_limit == "auto":
            return math.inf if self.n_bins is None else cap
        return math.inf if self.category_limit is None else int(self.category_limit)

    @property
    def pools_identifiers(self) -> bool:
        return self.category_limit == "auto" and self.n_bins is not None

    def leaves_uncut(self, feature: int, dtype: np.dtype) -> bool:
        return self.n_bins == "uncut" and not self.is_categorical(feature, dtype)

    def uncut(self, feature: int, encoder: Encoder) -> Encoder:
        """`encoder`, unless it has met numbers that are to be left uncut."""
        return UNCUT if len(encoder.edges) and self.leaves_uncut(feature, encoder.edges.dtype) else encoder

    def keeps_literally(self, feature: int, values: np.ndarray, cap: int = AUTO_CATEGORIES) -> bool:
        """Whether each of these values would be a category of its own."""
        return len(values) <= self.max_categories(cap) and not self.needs_cuts(feature, values)

    def needs_cuts(self, feature: int, values: np.ndarray, cap: int = AUTO_CATEGORIES) -> bool:
        if self.is_categorical(feature, values.dtype) or not len(values):
            return False
        return self.n_bins != "auto" or len(values) > min(_FEW_NUMBERS, cap) or not all_whole(values)


def categorical_features(schema: Schema, listed: object) -> frozenset[int]:
    """The features that are categorical by their type, or because the user listed them."""
    chosen = {
        j
        for j, type_ in enumerate(schema.features.types)
        if pa.types.is_dictionary(type_) or pa.types.is_boolean(type_) or is_text(value_type(type_))
    }
    return listed_features(schema, listed, "categorical_features") | chosen
