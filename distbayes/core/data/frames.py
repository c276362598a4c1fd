"""In-memory containers as Arrow tables or numeric matrices."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from .schema import positional_names

UNNAMED_LABEL = "y"
_FEW_ROWS = 1024

Table = Any  # a `pa.Table`, or a numeric matrix: dense, or sparse by rows


def to_column(values: Any, name: str) -> pa.Array | pa.ChunkedArray:
    """One column of NumPy, pandas, Polars or Arrow values."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    try:
        if is_pandas(values):
            values = _unwrapped(values)
        elif hasattr(values, "__arrow_c_stream__"):
            return pa.chunked_array(values)
        column = pa.array(values, from_pandas=values.dtype == object)
        if values.dtype == object and column.type == pa.date32() and any(isinstance(v, datetime) for v in values):
            raise pa.ArrowTypeError("it mixes dates with datetimes")  # Arrow would drop the times
    except UnicodeEncodeError as error:
        raise ValueError(
            f"Column {name!r} holds text that is not Unicode ({error}). "
            "Mend it with .str.encode('utf-8', 'replace').str.decode('utf-8')."
        ) from None
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(
            f"Column {name!r} cannot be read ({error}): a column argument must be all strings, all numbers "
            "or all dates. Cast it to one type."
        ) from None
    return column


def _unwrapped(series: Any) -> Any:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return series.values
    if hasattr(dtype, "fill_value"):
        return _unwrapped(series.sparse.to_dense())
    is_cut = hasattr(dtype, "categories") and dtype.categories.dtype.name.startswith("interval")  # by `pandas.cut`
    return (series.cat.rename_categories(str) if is_cut else series).array


def is_polars(data: Any) -> bool:
    return hasattr(data, "get_column")


def is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def column_names(data: Any) -> tuple[list[str], bool]:
    """The column names of a frame or matrix, as text, and whether they are more than its positions."""
    if isinstance(data, pa.Table):
        return data.column_names, True
    if is_polars(data):
        return data.columns, True
    if not is_pandas(data):
        return positional_names(data.shape[1]), False
    names = data.columns.tolist()
    return [str(name) for name in names], names != list(range(len(names)))


def select(data: Any, names: Sequence[str]) -> Table:
    """Some columns of a frame, or all those of a matrix. The others are never converted."""
    if isinstance(data, pa.Table):
        return data.select(names)
    if is_polars(data):
        by_name = {name: data.get_column(name) for name in names}
    elif is_pandas(data):
        by_name = dict(zip(column_names(data)[0], (values for _, values in data.items()), strict=True))
    elif data.dtype.kind in "biuf" and not np.ma.is_masked(data):
        return data
    else:
        by_name = dict(zip(names, data.T, strict=True))
    return pa.table([to_column(by_name[name], name) for name in names], names=list(names))


def select_to_score(data: Any, names: Sequence[str]) -> Table:
    """As `select`. A few rows of one numeric type become a matrix, since taking them column by column costs more."""
    if is_pandas(data) and len(data) <= _FEW_ROWS and len(dtypes := set(data.dtypes.tolist())) == 1:
        (dtype,) = dtypes
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
            positions = {name: j for j, name in enumerate(column_names(data)[0])}
            return data.to_numpy().take([positions[name] for name in names], axis=1)
    return select(data, names)


def select_labelled(data: Any, features: Sequence[str], label: Any, weight: Any) -> tuple[Table, Any, Any]:
    """The features, labels and weights. The last two are each a column's name or its values."""

    def column(given: Any, role: str) -> pa.Array | pa.ChunkedArray:
        values = select(data, [given])[0] if isinstance(given, str) else to_column(given, role)
        if len(values) != data.shape[0]:
            raise ValueError(f"X has {data.shape[0]:,} rows, but {role} has {len(values):,}.")
        return values

    labels = one_class(data.shape[0]) if label is None else column(label, "y")
    return select(data, features), labels, None if weight is None else column(weight, "sample_weight")


def one_class(n_rows: int) -> pa.Array:
    """The labels of a pass that needs none."""
    return pa.repeat(False, n_rows)


def types_of(table: Table) -> pa.Schema:
    if isinstance(table, pa.Table):
        return table.schema.remove_metadata()
    type_ = pa.from_numpy_dtype(table.dtype)
    return pa.schema([(name, type_) for name in positional_names(table.shape[1])])


def label_name(label: Any) -> str:
    name = label if isinstance(label, str) else getattr(label, "name", None)
    return name if isinstance(name, str) and name and not hasattr(label, "numblocks") else UNNAMED_LABEL
