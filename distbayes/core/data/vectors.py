"""A matrix as one column of vectors, which costs nothing for each of its own columns.

A vector is a list of numbers, or a struct as in `pyspark.ml`: `values`, with a `size` and `indices` if it is sparse.
"""

from typing import Any

import numpy as np
import pyarrow as pa

VECTORS = "counts"  # the name of the column that a matrix becomes

MAX_SPARSE_COLUMNS = 10_000  # for the models that take each column as a feature

_FIELDS = ["type", "size", "indices", "values"]


def is_list(type_: pa.DataType) -> bool:
    return isinstance(
        type_, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.ListViewType | pa.LargeListViewType
    )


def is_vectors(type_: pa.DataType) -> bool:
    return is_list(type_) or (pa.types.is_struct(type_) and [field.name for field in type_] == _FIELDS)


def check_sparse_width(n_columns: int, model: str) -> None:
    if n_columns > MAX_SPARSE_COLUMNS:
        raise ValueError(
            f"The sparse matrix has {n_columns:,} columns, above the limit of {MAX_SPARSE_COLUMNS:,} for {model}, "
            "which works through every zero. Use MultinomialNB, ComplementNB or BernoulliNB, or pass the raw text."
        )


def vector_table(matrix: Any) -> pa.Table:
    """A NumPy or SciPy matrix, sharing its memory if it is stored by rows."""
    return pa.table({VECTORS: _as_vectors(matrix)})


def _as_vectors(matrix: Any) -> pa.Array:
    n_rows, width = matrix.shape
    if isinstance(matrix, np.ndarray):
        cells = np.ma.filled(matrix.astype(np.float64), np.nan) if np.ma.isMaskedArray(matrix) else matrix
        return pa.LargeListArray.from_arrays(np.arange(n_rows + 1) * width, np.asarray(cells).ravel())
    matrix = matrix.tocsr()
    bounds = pa.array(matrix.indptr, pa.int64())
    lists = [pa.LargeListArray.from_arrays(bounds, entries) for entries in (matrix.indices, matrix.data)]
    return pa.StructArray.from_arrays([np.zeros(n_rows, np.int8), np.full(n_rows, width), *lists], _FIELDS)
