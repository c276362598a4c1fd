"""One table of rows, in each of the forms in which users pass data."""

from contextlib import ExitStack
from functools import cached_property
from typing import Any, NamedTuple

import dask.array as da
import dask.dataframe as dd
import pyarrow.csv
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from .spark import session
from .timing import LOOPBACK

EXTRAS = ["label", "weight", "group", "time"]  # the columns that are not features


class Rows(NamedTuple):
    """The arguments of a call. Each of the last four is a column's name or, beside a matrix, its values."""

    X: Any
    label: Any = "label"
    weight: Any = "weight"
    group: Any = "group"
    time: Any = "time"


class Forms:
    """Files are written to `folder` when they are first needed. Closing `engines` stops any that were started."""

    def __init__(self, table, folder, n_parts):
        self.table, self.folder, self.engines = table, folder, ExitStack()
        self._part_rows = -(-len(table) // n_parts)  # in each file, partition or block

    def _written(self, suffix, write):
        (folder := self.folder / suffix).mkdir()
        for start in range(0, len(self.table), self._part_rows):
            write(self.table.slice(start, self._part_rows), folder / f"part-{start:09}.{suffix}")
        return str(folder)

    @cached_property
    def parquet(self):
        return self._written("parquet", pq.write_table)

    def csv(self):
        return Rows(self._written("csv", pyarrow.csv.write_csv))

    def delta(self):
        from deltalake import write_deltalake

        write_deltalake(self.folder / "delta", self.table)
        return Rows(str(self.folder / "delta"))

    def pandas(self, text_type):
        frame = self.table.to_pandas()
        return Rows(frame.astype(dict.fromkeys(frame.select_dtypes("string"), text_type)))

    def polars(self):
        import polars

        return Rows(polars.from_arrow(self.table))

    def numpy(self):
        """Of objects, unless all the features are numbers."""
        return Rows(self.table.drop(EXTRAS).to_pandas().to_numpy(), *(self.table[name].to_numpy() for name in EXTRAS))

    def sparse(self):
        """None unless all the features are numbers."""
        rows = self.numpy()
        return None if rows.X.dtype == object else rows._replace(X=csr_array(rows.X))

    def dask_array(self):
        """With no groups or times, which `compare` takes as arrays only for data in memory."""
        rows = self.numpy()
        return rows._replace(X=da.from_array(rows.X, (self._part_rows, -1), name=False), group=None, time=None)

    def dask_frame(self):
        """A frame that is only read would be fitted from its files, so this has one more step."""
        return Rows(dd.read_parquet(self.parquet).map_partitions(lambda partition: partition))

    def cluster(self):
        from distributed import Client

        self.engines.enter_context(Client(n_workers=2, **LOOPBACK))
        return Rows(self.parquet)

    def spark_frame(self):
        return Rows(self.engines.enter_context(session()).read.parquet(self.parquet))

    def spark_scan(self):
        from distbayes.spark import scan_parquet

        return Rows(scan_parquet(self.engines.enter_context(session()), self.parquet))


INTERFACES = {
    "arrow": lambda forms: Rows(forms.table),
    "pandas": lambda forms: forms.pandas("str"),
    "object": lambda forms: forms.pandas(object),
    "category": lambda forms: forms.pandas("category"),
    "polars": Forms.polars,
    "numpy": Forms.numpy,
    "sparse": Forms.sparse,
    "dicts": lambda forms: Rows(forms.table.to_pylist()),
    "parquet": lambda forms: Rows(forms.parquet),
    "csv": Forms.csv,
    "delta": Forms.delta,
    "dask-frame": Forms.dask_frame,
    "dask-array": Forms.dask_array,
    "cluster": Forms.cluster,
    "spark-frame": Forms.spark_frame,
    "spark-scan": Forms.spark_scan,
    "command": lambda forms: Rows(forms.parquet),
}
