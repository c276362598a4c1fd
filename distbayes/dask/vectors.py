"""A Dask Array, of dense or sparse blocks, as one column of vectors."""

from typing import Any

import dask
import dask.array as da
import numpy as np
import pyarrow as pa

from ..core.contracts.output import ArrayOutput, Output
from ..core.contracts.source import Source
from ..core.data.frames import label_name
from ..core.data.schema import Schema
from ..core.data.vectors import VECTORS, vector_table
from .graph import DaskDataset, shared
from .pairing import fold_by_position
from .results import frame_of_blocks


class DaskVectorSource(Source):
    named = False

    def __init__(self, array: da.Array) -> None:
        self._array, self.columns, self.all_columns = array, [VECTORS], [VECTORS]

    def _tables(self) -> list[Any]:
        return [dask.delayed(_side_by_side)(list(blocks)) for blocks in self._array.to_delayed()]

    def labelled(self, features: list[str], label: Any, weight: Any, fitted: Schema | None) -> DaskDataset:
        label_field = pa.field(label_name(label), pa.null())  # the first batch shows the type
        schema = Schema(pa.schema({VECTORS: pa.large_list(pa.float64())}), label_field, named=False)
        lengths = None if np.isnan(self._array.shape[0]) else self._array.chunks[0]
        return DaskDataset(schema, fold_by_position(self._tables(), lengths, features, label, weight))

    def map(self, output: Output, features: list[str], keep: list[str]) -> Any:
        if not isinstance(output, ArrayOutput):
            return frame_of_blocks(output, self._tables(), self._array.chunks[0])
        shipped, meta = shared(output), output.allocate(0)
        blocks = zip(self._tables(), self._array.chunks[0], strict=True)
        return da.concatenate(
            [da.from_delayed(shipped.to_numpy(table), (n, *meta.shape[1:]), meta=meta) for table, n in blocks]
        )


def _side_by_side(blocks: list[Any]) -> pa.Table:
    """One row of blocks as a table. Dask's own rechunking cannot join SciPy's sparse arrays."""
    from scipy import sparse

    if len(blocks) > 1:
        blocks = [sparse.hstack(blocks, format="csr") if sparse.issparse(blocks[0]) else np.hstack(blocks)]
    return vector_table(blocks[0])
