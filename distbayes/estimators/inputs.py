"""From what a user passes as `X`, `y` and `sample_weight` to a backend's source and data set."""

import os
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.utils.validation import check_array, column_or_1d

from ..core.contracts.aggregate import Dataset
from ..core.contracts.served import served
from ..core.contracts.source import Source
from ..core.data.frames import is_pandas, is_polars, to_column
from ..core.data.records import is_records
from ..core.data.schema import Schema, require_columns
from ..core.data.text import is_text
from ..core.data.values import value_type
from ..core.data.vectors import check_sparse_width, is_list
from ..core.reading.formats import open_scan
from ..core.reading.scan import Scan
from ..core.settings.values import is_count, require
from ..memory import MemorySource


def source_of(X: Any, n_jobs: int | None) -> Source:
    """The backends are imported on first use, so that data in memory never waits for Dask."""
    if _is_path(X) or (isinstance(X, list | tuple) and X and all(map(_is_path, X))):
        X = _scan_of(X)
    if isinstance(X, Source):
        return X
    if isinstance(X, Scan):
        from ..dask.scan import DaskScanSource

        return DaskScanSource(X)
    if type(X).__module__.startswith("pyspark.sql"):
        from ..spark.backend.frame import as_source

        return as_source(X)
    if _is_dask(X):
        from ..dask.collections import DaskArraySource, DaskFrameSource

        if not hasattr(type(X), "ndim") or X.ndim != 2:
            raise ValueError(
                f"X must be a Dask DataFrame or a two-dimensional Dask Array, not this {type(X).__name__}."
            )
        return DaskFrameSource(X) if hasattr(X, "columns") else DaskArraySource(X)
    return MemorySource(_in_memory(X), partial(effective_n_jobs, -1 if n_jobs is None else n_jobs))


def check_n_jobs(n_jobs: Any) -> None:
    is_valid = n_jobs is None or (is_count(n_jobs, -(2**31)) and n_jobs != 0)
    require(is_valid, "n_jobs", "None or a non-zero integer", n_jobs)


def _scan_of(paths: Any) -> Scan:
    from ..dask.files import map_on_cluster

    try:
        return open_scan(paths, map_files=map_on_cluster)
    except OSError as error:
        if isinstance(paths, list | tuple) and " " in str(paths[0]):
            error.add_note("A list of strings is taken as paths. To pass texts, make it a pandas Series.")
        raise


def matrix_of(X: Any) -> Any:
    """`X` as a numeric matrix in memory or a Dask Array, or None if it is anything else, such as a frame or a path."""
    if _is_dask(X):
        return X if hasattr(X, "numblocks") and X.ndim == 2 else None
    if sparse.issparse(X) and X.format == "csr" and X.ndim == 2 and X.dtype.kind in "biuf" and X.shape[1]:
        return X
    is_rows = isinstance(X, list | tuple) and not (is_records(X) or any(map(_is_path, X)))
    is_array = hasattr(type(X), "__array__") and not (is_pandas(X) or hasattr(X, "__arrow_c_stream__"))
    if not (is_rows or is_array or sparse.issparse(X)):
        return None
    matrix = _in_memory(X)
    return matrix if matrix.dtype.kind in "biuf" else check_array(matrix, ensure_all_finite=False)


def _is_path(X: Any) -> bool:
    return isinstance(X, str | os.PathLike)


def _is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__")


def _is_series_of_text(X: Any) -> bool:
    """A series of strings or lists can only be one feature, whereas one of numbers might be one row."""
    if not hasattr(X, "to_frame") or len(X.shape) != 1:
        return False
    try:
        type_ = value_type(to_column(X, "X").type)
    except TypeError as error:
        raise TypeError(f"{error} If X is one row of a frame, pass its .to_dict().") from None
    return is_text(type_) or is_list(type_)


def refuse_wide_sparse(X: Any, estimator: str) -> None:
    if sparse.issparse(getattr(X, "_meta", X) if _is_dask(X) else X):
        check_sparse_width(X.shape[-1], estimator)


def _in_memory(X: Any) -> Any:
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "biuf" and X.size:
        return X
    if _is_series_of_text(X):
        return X.to_frame()
    if isinstance(X, np.ndarray) and X.ndim == 1 and any(isinstance(value, str) for value in X[:100]):
        return X.astype(object)[:, None]
    if is_polars(X) or ((is_pandas(X) or np.ma.isMaskedArray(X)) and X.ndim == 2):
        return X
    if hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", (0, 0))) == 2:
        return pa.table(X)
    if isinstance(X, list | tuple) and X and is_records(X):  # to fit or evaluate; predictions read them directly
        import pandas as pd

        return pd.DataFrame(map(dict, X))
    if hasattr(X, "collect"):
        raise TypeError(f"X is a lazy {type(X).__name__}. Collect it, or pass its parquet files.")
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        X = np.array(X, object)  # or NumPy would turn the numbers into text too
    X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, ensure_min_samples=0)
    return X if sparse.issparse(X) else np.asarray(X)


def dataset_of(
    source: Source,
    y: Any,
    sample_weight: Any,
    estimator: str,
    fitted: Schema | None = None,
    exclude: Sequence[str] | None = None,
) -> Dataset:
    """The rows to fit, without the columns to `exclude`, or given the `fitted` schema, the rows to evaluate."""
    if y is None:
        raise ValueError(
            f"{estimator} requires y to be passed, but the target y is None. Give labels, or a column's name."
        )
    # A label that was passed as one of X's own columns would otherwise be a feature too, and give itself away.
    label = _per_row(source, (fitted is None and source.name_of(y)) or y, "label")
    weight = None if sample_weight is None else _per_row(source, sample_weight, "weight")
    require_named(source, excluded := [] if exclude is None else list(exclude), "excluded")
    taken = [name for name in (label, weight) if isinstance(name, str)]
    data = source.labelled(features_of(source, estimator, fitted, taken + excluded), label, weight, fitted)
    return data if fitted is None else served(data, fitted)


def unlabelled_dataset_of(source: Source, sample_weight: Any, estimator: str, fitted: Schema) -> Dataset:
    """The rows for a pass over the `fitted` features that needs no labels."""
    weight = None if sample_weight is None else _per_row(source, sample_weight, "weight")
    features = features_of(source, estimator, fitted, [weight] if isinstance(weight, str) else [])
    return served(source.labelled(features, None, weight, fitted), fitted)


def features_of(source: Source, estimator: str, fitted: Schema | None, taken: list[str]) -> list[str]:
    """The source's names for the features: matched by name where both sides have names, else by position."""
    by_name = fitted is not None and ((fitted.named and source.named) or _are_numbered(fitted, source))
    features = fitted.names if fitted and by_name else [name for name in source.columns if name not in taken]
    if source.named or by_name:
        require_columns(features, source.all_columns, "feature")
    if fitted and len(features) != len(fitted.names):
        raise ValueError(
            f"X has {len(features)} features, but {estimator} is expecting {len(fitted.names)} features as input."
        )
    return features


def _are_numbered(fitted: Schema, source: Source) -> bool:
    """Between two frames with integer names, those of pandas' default order are names like any others."""
    return all(map(str.isdigit, fitted.names)) and any(map(str.isdigit, source.columns))


def require_named(source: Source, names: list[str], role: str) -> None:
    if names and not source.named:
        raise ValueError(f"The {role} column {names[0]!r} is given by name, but X has no column names.")
    require_columns(names, source.all_columns, role)


def _per_row(source: Source, given: Any, role: str) -> Any:
    """A column's name, or a one-dimensional container of one value per row."""
    if isinstance(given, str):
        require_named(source, [given], role)
        return given
    if _is_dask(given):
        if isinstance(source, MemorySource):
            given = given.compute()
            if is_pandas(given) and is_pandas(source.data) and not given.index.equals(source.data.index):
                raise ValueError(f"X and its {role}s are indexed differently. Put them in one DataFrame.")
            return _per_row(source, given, role)
        if given.ndim == 2 and len(getattr(given, "columns", ())) == 1:
            return given[given.columns[0]]
        if given.ndim != 1:
            raise ValueError(f"The {role}s must be one column, not {given.ndim} dimensions.")
        return given
    if np.isscalar(given) and role == "weight":
        raise ValueError(f"sample_weight must be a column's name or hold one weight per row, not {given!r}.")
    if np.ma.isMaskedArray(given) and given.ndim == 1:
        return to_column(given, role)
    if type(given).__module__.startswith("pandas") and not is_pandas(given):
        import pandas as pd  # which is already loaded

        return pd.Series(given)  # NumPy would make floats of nullable integers and booleans
    if is_pandas(given) and isinstance(source, MemorySource) and is_pandas(source.data):
        _warn_if_reordered(source.data.index, given.index, role)
    is_column = isinstance(given, pa.Array | pa.ChunkedArray) or hasattr(given, "__arrow_c_stream__")
    if (is_column or is_pandas(given)) and len(getattr(given, "shape", (0,))) == 1:
        return given
    if isinstance(given, list | tuple) and np.asarray(given).dtype.kind in "US":
        given = np.array(given, object)  # or NumPy would spell NaN as text
    return column_or_1d(given, warn=True)


def _warn_if_reordered(index: Any, other: Any, role: str) -> None:
    """Rows are paired by position, as in scikit-learn, although pandas itself would pair them by index."""
    if len(index) == len(other) and not index.equals(other) and other.isin(index).all():
        warnings.warn(
            f"X and its {role}s have the same index in different orders, and are paired by position. "
            f"To pair them by index, pass the {role}s' .loc[X.index]; if position is right, their .to_numpy().",
            stacklevel=2,
        )
