"""An output's results as a partition of a Dask Series or DataFrame."""

import pandas as pd


def as_partition(results: pd.DataFrame | pd.Series, kept: pd.DataFrame) -> pd.DataFrame | pd.Series:
    """`kept` supplies the index, and any columns to go before the results."""
    if clashes := [name for name in (results if results.ndim == 2 else [results.name]) if name in kept.columns]:
        raise ValueError(f"Cannot keep {clashes[0]!r}: a column of the result has that name. Rename it first.")
    results.index = kept.index
    return pd.concat([kept, results], axis=1) if len(kept.columns) else results
