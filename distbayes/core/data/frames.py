"""In-memory containers as Arrow tables or numeric matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .schema import positional_names

Table = Any  # a `pa.Table`, or a numeric matrix: dense, or sparse by rows


def to_column(values: Any, name: str) -> pa.Array | pa.ChunkedArray:
    """One column of NumPy, pandas, Polars or Arrow values."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(values, "__arrow_c_stream__") and not is_pandas(values):
        return pa.chunked_array(values)
    if str(getattr(getattr(values.dtype, "categories", None), "dtype", "")).startswith("interval"):
        values = values.cat.rename_categories(str)  # the output of `pandas.cut`
    if is_pandas(values):
        values = values.sparse.to_dense() if hasattr(values.dtype, "fill_value") else values
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array
    try:
        return pa.array(values, from_pandas=values.dtype == object)
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(
            f"Column {name!r} cannot be read ({error}): a column argument must be all strings, all numbers "
            "or all dates. Cast it to one type."
        ) from None


def is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def column_names(data: Any) -> tuple[list[str], bool]:
    """The column names of a frame or matrix, and whether they are its own rather than made up."""
    if isinstance(data, pa.Table):
        return data.column_names, True
    if not is_pandas(data):
        return positional_names(data.shape[1]), False
    names = data.columns.tolist()
    if any(isinstance(name, str) for name in names):
        return [str(name) for name in names], True
    return positional_names(len(names)), False


def select(data: Any, names: Sequence[str]) -> Table:
    """Some columns of a pandas frame, an Arrow table or a matrix. The others are never converted."""
    if isinstance(data, pa.Table):
        return data.select(names)
    if not is_pandas(data) and data.dtype.kind in "biuf" and len(names) == data.shape[1]:
        return data
    columns = (values for _, values in data.items()) if is_pandas(data) else data.T
    by_name = dict(zip(column_names(data)[0], columns, strict=True))
    return pa.table([to_column(by_name[name], name) for name in names], names=list(names))


def select_labelled(data: Any, features: Sequence[str], label: Any, weight: Any) -> tuple[Table, Any, Any]:
    """The features, labels and weights. The last two are each a column's name or its values."""

    def column(given: Any, role: str) -> pa.Array | pa.ChunkedArray:
        values = select(data, [given])[0] if isinstance(given, str) else to_column(given, role)
        if len(values) != data.shape[0]:
            raise ValueError(f"X has {data.shape[0]:,} rows, but {role} has {len(values):,}.")
        return values

    return select(data, features), column(label, "y"), None if weight is None else column(weight, "sample_weight")


def types_of(table: Table) -> pa.Schema:
    if isinstance(table, pa.Table):
        return table.schema.remove_metadata()
    type_ = pa.from_numpy_dtype(table.dtype)
    return pa.schema([(name, type_) for name in positional_names(table.shape[1])])


def label_name(label: Any) -> str:
    name = label if isinstance(label, str) else getattr(label, "name", None)
    return name if isinstance(name, str) and name and not hasattr(label, "numblocks") else "y"
