"""A scorer's results as a partition of a Dask Series or DataFrame."""

import numpy as np
import pandas as pd

from ..core.contracts.output import Scorer


def as_partition(scorer: Scorer, results: np.ndarray, kept: pd.DataFrame) -> pd.DataFrame | pd.Series:
    """`kept` supplies the index, and any columns to go before the results."""
    if clashes := [name for name in scorer.names if name in kept.columns]:
        raise ValueError(f"Cannot keep {clashes[0]!r}: a column of the result has that name. Rename it first.")
    if results.ndim == 2:
        scored = pd.DataFrame(results, kept.index, scorer.names, copy=False)
    else:  # the type comes from the example, since pandas cannot infer it for an empty partition
        scored = pd.Series(results, kept.index, pd.Series(scorer.example).dtype, scorer.names[0])
    return pd.concat([kept, scored], axis=1) if len(kept.columns) else scored
