"""The first part of the graph: from raw columns to codes."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..encoding.derived import CalendarPart, Derived, WholeNumbers
from ..encoding.encoders import Categories, Encoder, Intervals, encode, missing_code
from .calendar import calendar_codes
from .graph import Tensor, concatenate
from .inputs import Input


def encoded(
    columns: Sequence[Tensor], inputs: Sequence[Input], encoders: Sequence[Encoder], derived: Sequence[Derived]
) -> Tensor:
    """The codes of the features and then of the derived columns, with the axes column and row."""
    features = [*range(len(encoders)), *(column.feature for column in derived)]
    rules = [*encoders, *(own.values if isinstance(own, WholeNumbers) else own for own in derived)]
    searched: dict[int, Encoder] = {}
    others: dict[int, Tensor] = {}
    for position, (j, rule) in enumerate(zip(features, rules, strict=True)):
        if isinstance(rule, CalendarPart):
            others[position] = calendar_codes(rule, columns[j], _is_missing(columns[j], inputs[j]))
        elif inputs[j].dtype.kind == "f" or isinstance(rule, Intervals):
            searched[position] = rule
        else:
            others[position] = _hashed(columns[j], inputs[j], rule)
    parts = []
    if searched:
        numbers = _stacked([_as_floats(columns[features[p]], inputs[features[p]]) for p in searched])
        parts.append(_searched(numbers, list(searched.values())))
    if others:
        parts.append(_stacked(list(others.values())))
    return concatenate(parts).take(np.argsort([*searched, *others]))


def _stacked(columns: Sequence[Tensor]) -> Tensor:
    return concatenate(columns).reshape(len(columns), -1)


def refusing_unseen(codes: Tensor, names: Sequence[str], sizes: np.ndarray) -> Tensor:
    """The same codes. A graph cannot raise an error, but an index out of range is one, and runtimes name its node."""
    checked = []
    for j, (name, size) in enumerate(zip(names, sizes, strict=True)):
        message = f"Column {name!r} holds a value that was not seen in training (check {j})"  # names must differ
        checked.append(codes.graph.apply("Gather", np.arange(size), codes.take([j]), name=message))
    return concatenate(checked)


def _as_floats(column: Tensor, spec: Input) -> Tensor:
    if spec.dtype.kind == "f":
        return column
    return _is_missing(column, spec).choose(np.nan, column.astype(np.float64))


def _is_missing(column: Tensor, spec: Input) -> Tensor:
    """For a column of numbers."""
    if spec.dtype.kind == "f":
        return column.apply("IsNaN")
    return column.astype(np.int64).apply("Equal", np.array(spec.missing, spec.dtype).view(np.int64))


def _hashed(column: Tensor, spec: Input, encoder: Encoder) -> Tensor:
    values = encoder.edges.tolist()
    if spec.dtype == object:
        try:
            values = [value if isinstance(value, str) else value.decode() for value in values]
        except UnicodeDecodeError as error:
            raise ValueError(
                f"Column {spec.name!r} cannot be exported: it holds {error.object!r}, and ONNX takes only UTF-8 text. "
                "Fit it as hexadecimal text instead."
            ) from None
    if spec.missing in values:
        remedy = "Choose another as the missing text." if spec.dtype == object else "Fit the column as text instead."
        raise ValueError(
            f"Column {spec.name!r} has the category {spec.missing!r}, which the graph would take for a missing "
            f"value. {remedy}"
        )
    keys, codes = np.array([*values, spec.missing], spec.dtype), np.array([*range(len(values)), missing_code(encoder)])
    if spec.dtype == np.uint64:
        column, keys = column.astype(np.int64), keys.view(np.int64)
    return column.graph.translate(column, keys, codes, default=encoder.other_code)


def _searched(numbers: Tensor, encoders: Sequence[Encoder]) -> Tensor:
    """One binary search, of all the columns at once, for the step on which each number lies."""
    starts, codes = zip(*map(_steps, encoders), strict=True)
    spans, all_starts = np.array([[len(own)] for own in starts]), np.concatenate(starts)
    first = np.cumsum(spans, axis=0) - spans
    steps = numbers.graph.constant(first)
    while spans.max() > 1:
        tried = steps + spans // 2
        steps, spans = (numbers >= tried.pick_from(all_starts)).choose(tried, steps), spans - spans // 2
    missing = np.array([[missing_code(encoder)] for encoder in encoders])
    return numbers.apply("IsNaN").choose(missing, steps.pick_from(np.concatenate(codes)))


def _steps(encoder: Encoder) -> tuple[np.ndarray, np.ndarray]:
    """A number's code as a step function: where each step starts, and its code, which the encoder itself gives."""
    points = encoder.cuts if isinstance(encoder, Intervals) else _around_categories(encoder)
    starts = np.unique(np.append(points, -np.inf))
    encode(encoder, pa.array(starts), codes := np.empty(len(starts), np.uint32))
    is_new = np.append(True, codes[1:] != codes[:-1])
    return starts[is_new], codes[is_new].astype(np.int64)


def _around_categories(categories: Categories) -> np.ndarray:
    """Every number at which a category may start or stop matching, exactly or as a float32."""
    values = categories.values.astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = values.astype(np.float32)
        halfway = [(narrow.astype(np.float64) + np.nextafter(narrow, np.float32(end))) / 2 for end in (-np.inf, np.inf)]
        points = np.concatenate((values, *halfway))
        return np.concatenate((points, np.nextafter(points, np.inf)))
