"""The graph's inputs: the name and type that each column has there, and how it says that a value is missing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.batch import Features, column_of
from ..data.text import is_text
from ..data.values import floats, holds_text, is_missing, naming, numbers, value_type
from ..encoding.encoders import Encoder
from ..encoding.encoding import Encoding

LABEL, PROBABILITIES = "label", "probabilities"  # the outputs
MISSING_TEXT = "<NA>"  # not the empty string, which is often a category of its own


@dataclass(frozen=True)
class Input:
    name: str
    dtype: np.dtype  # float64, text as objects, or 64-bit integers for times and for what float64 cannot tell apart
    missing: Any  # a tensor has no nulls, so this value stands for them
    fitted: pa.DataType

    @property
    def description(self) -> str:
        return f"{_meaning(self.fitted)} A missing value is {self.missing!r}.".lstrip()

    def values_of(self, column: pa.Array) -> np.ndarray:
        """A canonical column, as the graph takes it."""
        missing = is_missing(column)
        missing = np.zeros(len(column), bool) if missing is None else missing
        values = np.full(len(column), self.missing, self.dtype)
        if not missing.all():
            values[~missing] = self._converted(column.filter(pa.array(~missing)))
        return values

    def _converted(self, column: pa.Array) -> np.ndarray:
        if self.dtype.kind == "O":
            return column.cast(pa.large_string()).to_numpy(zero_copy_only=False)
        if holds_text(column):  # in a column that showed no value in training, so that any number is as unseen
            return np.zeros(len(column))
        if self.dtype.kind == "f":
            return floats(column)
        return pa.array(numbers(column)).cast(pa.from_numpy_dtype(self.dtype)).to_numpy()


def inputs_of(encoding: Encoding, missing_text: str) -> list[Input]:
    if not isinstance(missing_text, str):
        raise TypeError(f"missing_text must be a string, not {missing_text!r}.")
    schema, inputs = encoding.schema, []
    for name, type_, encoder in zip(_free_names(schema.names), schema.features.types, encoding.encoders, strict=True):
        dtype = _dtype(value_type(type_), encoder)
        missing = {"O": missing_text, "f": np.nan, "i": -(2**63), "u": 2**64 - 1}[dtype.kind]
        inputs.append(Input(name, dtype, missing, value_type(type_)))
    return inputs


def feeds_of(encoding: Encoding, batches: Iterable[Features], missing_text: str) -> dict[str, np.ndarray]:
    """Rows as the graph takes them: one array for each input."""
    inputs = inputs_of(encoding, missing_text)
    parts = [[np.empty(0, own.dtype)] for own in inputs]
    for served in batches:
        features = encoding.schema.localised(served)
        encoding.encode(features)  # which refuses values of another kind than those fitted
        for j, own in enumerate(inputs):
            with naming(encoding.schema.names[j]):
                parts[j].append(own.values_of(column_of(features, j)))
    return {own.name: np.concatenate(values) for own, values in zip(inputs, parts, strict=True)}


def _free_names(columns: list[str]) -> list[str]:
    """ONNX allows no input to have an empty name or that of an output, so those get an underscore."""
    names = []
    for column in columns:
        name = column
        while name in ("", LABEL, PROBABILITIES) or (name != column and name in columns):
            name += "_"
        names.append(name)
    return names


def _dtype(type_: pa.DataType, encoder: Encoder) -> np.dtype:
    values = encoder.edges
    if values.dtype == object or (is_text(type_) and not len(values)):
        return np.dtype(object)
    if pa.types.is_temporal(type_):
        return np.dtype(np.int64)
    holds_integers = values.dtype.kind in "iu" and not pa.types.is_floating(type_)
    return values.dtype if holds_integers and (abs(values.astype(np.float64)) >= 2**53).any() else np.dtype(np.float64)


def _meaning(type_: pa.DataType) -> str:
    if pa.types.is_date(type_) or pa.types.is_timestamp(type_):
        return "Microseconds since 1970-01-01 00:00 UTC."
    if pa.types.is_time(type_):
        return "Microseconds since midnight."
    if pa.types.is_duration(type_):
        return "Microseconds."
    return "1 for true and 0 for false." if pa.types.is_boolean(type_) else ""
