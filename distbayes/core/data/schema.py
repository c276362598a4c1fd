"""Which columns play which part."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import pyarrow as pa

from .values import canonical, is_readable, value_type
from .zones import on_clock_of


@dataclass(frozen=True)
class Schema:
    """The features and the label, with their declared types. The null type means unknown."""

    features: pa.Schema
    label: pa.Field
    named: bool = True  # otherwise the names are made up, and columns are matched by position

    def __post_init__(self) -> None:
        if not len(self.features):
            raise ValueError("X has no feature columns.")
        for field in (*self.features, label := self.label):
            if pa.types.is_nested(value_type(field.type)) and (field is label or not is_readable(field.type)):
                raise ValueError(f"Column {field.name!r} is nested ({field.type}). Flatten it or leave it out.")

    @cached_property
    def names(self) -> list[str]:
        return self.features.names

    @cached_property
    def zones(self) -> dict[int, str]:
        """The time zone of each feature that has one other than UTC."""
        zones = (getattr(value_type(type_), "tz", None) for type_ in self.features.types)
        return {j: zone for j, zone in enumerate(zones) if zone not in (None, "UTC")}

    def localised(self, features: Any) -> Any:
        """Served features, with any naive times read as the wall clock of the zone that they were fitted in."""
        if not self.zones or not isinstance(features, list):
            return features
        features = list(features)
        for j, zone in self.zones.items():
            if features[j].type == pa.timestamp("us"):
                features[j] = canonical(on_clock_of(zone, features[j]))
        return features

    def types_by(self, features: Sequence[str], label: str | None = None) -> dict[str, pa.DataType]:
        """The declared types, under the names that the columns have in other data."""
        types = dict(zip(features, self.features.types, strict=True))
        return types if label is None else types | {label: self.label.type}


def labelled_columns(features: list[str], label: Any, weight: Any) -> list[str]:
    """The columns to read, from a source that can take labels and weights only by name."""
    if not isinstance(label, str | None) or not isinstance(weight, str | None):
        raise TypeError("With files or Spark input, y and sample_weight must be the names of columns.")
    return list(dict.fromkeys(name for name in (*features, label, weight) if name is not None))


def label_field(columns: pa.Schema, label: str | None) -> pa.Field:
    return pa.field("", pa.bool_()) if label is None else columns.field(label)


def as_names(columns: Sequence[str]) -> list[str]:
    """One name or several, as a list without repeats."""
    return [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))


def positional_names(n_columns: int) -> list[str]:
    return [f"x{j}" for j in range(n_columns)]


def listed_features(schema: Schema, listed: Any, setting: str) -> frozenset[int]:
    """The features that a setting lists, by name or position."""
    chosen = set()
    for entry in () if listed is None else list(listed):
        if isinstance(entry, str):
            require_columns([entry], schema.names, setting)
            chosen.add(schema.names.index(entry))
        elif entry < len(schema.names):
            chosen.add(int(entry))
        else:
            raise ValueError(f"{setting} lists position {entry}, but there are {len(schema.names)} features.")
    return frozenset(chosen)


def require_columns(wanted: Iterable[str], available: Sequence[str], role: str) -> None:
    occurrences = Counter(available)
    for name in wanted:
        if occurrences[name] > 1:
            raise ValueError(f"The {role} column {name!r} appears {occurrences[name]} times. Rename the others.")
        if not occurrences[name]:
            raise ValueError(f"The {role} column {name!r} is not in the data. {_advice(str(name), available)}")


def _advice(name: str, available: Sequence[str]) -> str:
    if "," in name and set(name.split(",")) <= set(available):
        return "Give each name by itself, rather than with commas between them."
    by_spelling = {plainly_spelt(own): own for own in available}
    nearest = (by_spelling[own] for own in get_close_matches(plainly_spelt(name), by_spelling, cutoff=0))
    return f"The nearest names are: {', '.join(map(repr, nearest)) or 'none'}."


def plainly_spelt(name: str) -> str:
    """Without the differences of case and of separators that leave a name the same to a reader."""
    return re.sub(r"[\s_-]", "", name).casefold()
