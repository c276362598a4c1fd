"""The values of the label."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from ..data.batch import Batch
from ..data.values import NO_VALUES, all_whole, in_own_type, naming, value_type, wider_type
from .encoders import Categories, check_kind, encode

MAX_CLASSES = 10_000


@dataclass(frozen=True)
class Classes:
    name: str
    type: pa.DataType
    categories: Categories

    @classmethod
    def none(cls, label: pa.Field) -> Self:
        return cls(label.name, value_type(label.type), Categories(NO_VALUES))

    def __post_init__(self) -> None:
        values = self.categories.values
        if not all_whole(values):
            example = values[(values != np.floor(values)) | np.isinf(values)][0]
            raise ValueError(
                f"Unknown label type: the label {self.name!r} is continuous (it holds {example}). "
                "A classifier needs classes, so cut it into ranges first."
            )
        if len(values) > MAX_CLASSES:
            raise ValueError(
                f"The label {self.name!r} has more than {MAX_CLASSES:,} distinct values, the limit on "
                "classes. It looks like an identifier or a continuous quantity."
            )

    def __len__(self) -> int:
        return self.categories.size

    @cached_property
    def labels(self) -> np.ndarray:
        """The classes in the label's own type."""
        values = self.categories.values
        if values.dtype == object:
            return values
        return in_own_type(pa.array(values), self.type).to_numpy(zero_copy_only=False, writable=True)

    def encode(self, labels: pa.Array) -> np.ndarray:
        codes = np.empty(len(labels), np.uint16)
        with naming(self.name):
            check_kind(self.categories, self.type, labels)
            encode(self.categories, labels, codes)
        return codes

    def absorb(self, batch: Batch) -> tuple[Self, np.ndarray]:
        """These classes with any new ones in the batch, and the codes of its labels."""
        classes, codes = self, self.encode(batch.labels)
        for limit in (1024, None):  # a few rows usually show every class, and are much quicker to sort
            if len(codes) and codes.max() == len(classes):
                new = batch.labels.take(np.flatnonzero(codes == len(classes))[:limit])
                classes = classes.union(type(self)(self.name, batch.label_type, Categories(NO_VALUES).including(new)))
                codes = classes.encode(batch.labels)
        return classes, codes

    def union(self, other: Self) -> Self:
        with naming(self.name):
            categories = self.categories.union(other.categories)
        return type(self)(self.name, wider_type(self.type, other.type), categories)

    def among(self, others: Self) -> tuple[Self, np.ndarray]:
        """Those of these classes that are among the others, and which they are."""
        kept = np.isin(self.categories.values, others.categories.values)
        return type(self)(self.name, self.type, Categories(self.categories.values[kept])), kept

    def codes_in(self, wider: Self) -> np.ndarray:
        return self.categories.codes_in(wider.categories)
