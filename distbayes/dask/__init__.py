"""The Dask backend: runs an aggregate or a scorer over partitions, on the current scheduler."""

from .scan import scan_parquet

__all__ = ["scan_parquet"]
