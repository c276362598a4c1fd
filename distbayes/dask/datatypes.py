"""From the pandas types in Dask's metadata to Arrow's."""

from typing import Any

import pandas as pd
import pyarrow as pa

from ..core.data.frames import to_column


def declared_type(dtype: Any, name: str) -> pa.DataType:
    """Of a categorical, Dask's metadata may know only that it is one."""
    if isinstance(dtype, pd.CategoricalDtype):
        return pa.dictionary(pa.int32(), pa.null())
    return to_column(pd.Series([], dtype=dtype), name).type
