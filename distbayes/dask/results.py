"""An output's results as the partitions of a Dask Series or DataFrame."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed

from ..core.contracts.output import Output
from ..core.data.frames import Table
from ..core.predicting.kept import refuse_clashes
from .graph import shared
from .notices import warning_the_client


def as_partition(results: pd.DataFrame | pd.Series, kept: pd.DataFrame) -> pd.DataFrame | pd.Series:
    """`kept` supplies the index, and any columns to go before the results."""
    refuse_clashes(kept.columns, results.columns if results.ndim == 2 else [results.name])
    results.index = kept.index
    return pd.concat([kept, results], axis=1) if len(kept.columns) else results


def from_partitions(partitions: list[Delayed], meta: pd.DataFrame | pd.Series, divisions: list[int] | None) -> Any:
    with dask.config.set({"dataframe.convert-string": False}):  # which would turn any object into text
        return dd.from_delayed(partitions, meta, divisions, verify_meta=False)


def frame_of_blocks(output: Output, tables: list[Delayed], lengths: Sequence[float]) -> dd.DataFrame:
    """The results for the blocks of an array, indexed by position. If their lengths are unknown, each starts at 0."""
    is_known = not np.isnan(lengths).any()
    *starts, n_rows = accumulate(map(int, lengths), initial=0) if is_known else [0] * (len(tables) + 1)
    node, score = shared(output), dask.delayed(warning_the_client(_score))
    partitions = [score(node, table, start) for table, start in zip(tables, starts, strict=True)]
    divisions = [*starts, n_rows - 1] if is_known and all(lengths) else None
    return from_partitions(partitions, output.to_pandas(pa.table({})), divisions)


def _score(output: Output, table: Table, start: int) -> pd.DataFrame:
    return output.to_pandas(table).set_axis(range(start, start + table.shape[0]))
