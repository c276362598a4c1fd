"""`pyspark.ml` vectors, which cross into Arrow as structs, as matrices."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_DENSE = 1


def as_matrix(column: pa.ChunkedArray, width: int, name: str) -> np.ndarray:
    """Vectors, dense or sparse, or arrays of numbers. An omitted entry is zero, and a null row is all missing."""
    array = column.combine_chunks()
    values, indices, is_sparse = array, None, np.zeros(len(array), bool)
    if pa.types.is_struct(array.type):
        kind, size, indices, values = array.flatten()
        is_sparse = kind.fill_null(_DENSE).to_numpy() != _DENSE
    lengths = pc.list_value_length(values).fill_null(0).to_numpy()
    is_null = array.is_null().to_numpy(zero_copy_only=False)
    widths = np.where(is_sparse, size.fill_null(0).to_numpy(), lengths) if is_sparse.any() else lengths
    if (wrong := (widths != width) & ~is_null).any():
        raise ValueError(f"Column {name!r} holds a vector of {widths[wrong][0]} features, where {width} are expected.")
    entries = values.flatten().cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if not (is_sparse | is_null).any():
        return entries.reshape(len(array), width)
    matrix, of_sparse = np.zeros((len(array), width)), np.repeat(is_sparse, lengths)
    matrix[is_null] = np.nan
    matrix[~is_sparse & ~is_null] = entries[~of_sparse].reshape(-1, width)
    if indices is not None:
        matrix[np.repeat(np.arange(len(array)), lengths)[of_sparse], indices.flatten().to_numpy()] = entries[of_sparse]
    return matrix
