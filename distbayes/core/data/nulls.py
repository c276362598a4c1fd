"""Where a column is null. Arrow's own functions are many times slower where nulls are common."""

import numpy as np
import pyarrow as pa

from ..kernels.coding import overwrite
from ..kernels.jit import read_only


def is_null(column: pa.Array) -> np.ndarray:
    """Which rows are null, of a column that is flat, a list, or a dictionary with no null among its values."""
    if column.null_count in (0, len(column)):
        return np.full(len(column), column.null_count > 0)
    valid = np.unpackbits(
        np.frombuffer(column.buffers()[0], np.uint8, offset=column.offset // 8),
        count=column.offset % 8 + len(column),
        bitorder="little",
    )
    return valid[column.offset % 8 :] == 0


def filled(indices: pa.Int32Array, fill: int) -> np.ndarray:
    """The indices, with `fill` in place of each null."""
    if not indices.null_count:
        return indices.to_numpy()
    values = np.frombuffer(indices.buffers()[1], np.int32, len(indices), 4 * indices.offset).copy()
    overwrite(is_null(indices), fill, values)
    return read_only(values)
