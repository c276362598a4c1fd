"""The non-zeros of a batch of counts, whether it holds a column for each word or one column of vectors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.batch import Features, length_of, rows_of
from ...data.values import floats, holds_text
from ...data.vectors import is_vectors
from ...kernels.jit import read_only

_CHUNK = 1 << 20  # cells of a dense matrix at a time


@dataclass(frozen=True)
class Nonzeros:
    """Some consecutive rows, in compressed sparse row form."""

    rows: slice
    width: int
    bounds: np.ndarray
    indices: np.ndarray
    amounts: np.ndarray

    @classmethod
    def of(cls, rows: slice, width: int, bounds: np.ndarray, indices: np.ndarray, amounts: np.ndarray) -> Self:
        """Cast the arrays to a few types, since the kernels are compiled anew for each."""
        amounts = amounts if amounts.dtype == np.int64 else amounts.astype(np.float64, copy=False)
        bounds, indices = bounds.astype(np.int64, copy=False), indices.astype(np.int32, copy=False)
        return cls(rows, width, read_only(bounds), read_only(indices), read_only(amounts))

    @cached_property
    def owners(self) -> np.ndarray:
        """The row of each non-zero."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def binarised(self, threshold: float | None) -> Self:
        if threshold is None:
            return self
        return replace(self, amounts=read_only((self.amounts > threshold).astype(np.float64)))


def nonzeros_of(features: Features, names: list[str], width: int | None) -> Iterator[Nonzeros]:
    """The rows in chunks, checked to hold counts and, if `width` is known, to have that many columns."""
    if not length_of(features):
        return
    is_packed = not isinstance(features, np.ndarray) and len(features) == 1 and is_vectors(features[0].type)
    for chunk in _of_vectors(features[0], names[0]) if is_packed else _of_columns(features, names):
        if width not in (None, chunk.width):
            raise different_widths(chunk.width, width or 0)
        _check_amounts(chunk, names)
        yield chunk


def column_name(names: list[str], width: int, column: int) -> str:
    """The entries of a vector are named as the columns of a matrix are."""
    return names[column] if len(names) == width else f"x{column}"


def different_widths(found: int, expected: int) -> ValueError:
    return ValueError(f"The counts have {found:,} columns in some rows, where {expected:,} are expected.")


def _check_amounts(chunk: Nonzeros, names: list[str]) -> None:
    amounts = chunk.amounts
    if len(amounts) and not (amounts.min() >= 0 and amounts.max() < np.inf):
        at = np.argmin((amounts >= 0) & (amounts < np.inf))
        name = column_name(names, chunk.width, chunk.indices[at])
        if amounts[at] < 0:
            raise ValueError(
                f"Negative values in data: column {name!r} holds {amounts[at]}, which is no count. "
                "NaiveBayesClassifier takes any numbers."
            )
        found = "a missing value (NaN)" if np.isnan(amounts[at]) else "inf"
        raise ValueError(f"Column {name!r} holds {found}, which is no count. Fill in 0 where there is none.")


def _of_columns(features: Features, names: list[str]) -> Iterator[Nonzeros]:
    n_rows, step = length_of(features), max(1024, _CHUNK // len(names))
    for start in range(0, n_rows, step):
        part = rows_of(features, slice(start, start + step))
        if not isinstance(part, np.ndarray):
            part = np.array([_numbers(column, name) for column, name in zip(part, names, strict=True)]).T
        yield _of_matrix(part, start)


def _numbers(column: pa.Array, name: str) -> np.ndarray:
    if holds_text(column) or pa.types.is_nested(column.type) or pa.types.is_temporal(column.type):
        raise ValueError(
            f"Column {name!r} holds no counts. This model takes numeric columns, or one column of vectors. "
            "NaiveBayesClassifier takes raw text, lists and other columns."
        )
    return floats(column)


def _of_matrix(matrix: np.ndarray, start: int) -> Nonzeros:
    n_rows, width = matrix.shape
    cells = matrix.ravel()
    positions = np.flatnonzero(cells != 0)
    bounds = np.searchsorted(positions, np.arange(n_rows + 1) * width)
    return Nonzeros.of(slice(start, start + n_rows), width, bounds, positions % max(width, 1), cells[positions])


def _of_vectors(column: pa.Array, name: str) -> Iterator[Nonzeros]:
    if column.null_count:
        raise ValueError(f"Column {name!r} holds a missing vector. Fill in one of zeros, or drop the row.")
    values, sizes, indices = column, None, None
    if pa.types.is_struct(column.type):
        _, sizes, indices, values = column.flatten()
    lengths, entries = pc.list_value_length(values).to_numpy(), values.flatten()
    amounts = entries.to_numpy() if entries.type == pa.int64() and not entries.null_count else _numbers(entries, name)
    is_sparse = np.zeros(len(column), bool) if sizes is None else sizes.is_valid().to_numpy(zero_copy_only=False)
    widths = lengths if sizes is None else np.where(is_sparse, sizes.fill_null(0).to_numpy(), lengths)
    if (width := int(widths.max())) != widths.min():
        raise different_widths(int(widths.min()), width)
    if indices is None or not is_sparse.any():
        step = max(1, _CHUNK // max(width, 1))
        for start in range(0, len(column), step):
            yield _of_matrix(amounts.reshape(len(column), width)[start : start + step], start)
        return
    bounds, columns = np.concatenate(([0], np.cumsum(lengths))), indices.flatten().to_numpy()
    if not is_sparse.all():  # Spark stores each vector in whichever form is smaller
        of_sparse, columns = columns, np.arange(len(amounts)) - np.repeat(bounds[:-1], lengths)
        columns[np.repeat(is_sparse, lengths)] = of_sparse
    if len(columns) != len(amounts) or (len(columns) and not 0 <= columns.min() <= columns.max() < width):
        raise ValueError(f"Column {name!r} holds a sparse vector whose indices do not fit its size of {width:,}.")
    yield Nonzeros.of(slice(0, len(column)), width, bounds, columns, amounts)
