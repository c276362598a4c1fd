"""The Dask backend: runs an aggregate or a scorer over partitions, on the current scheduler."""

import os

import dask.threaded

from .files import scan_csv, scan_delta, scan_parquet

__all__ = ["scan_csv", "scan_delta", "scan_parquet"]


def _forget_thread_pools() -> None:
    """A forked child inherits Dask's pools but not their threads, and would wait on them for ever."""
    dask.threaded.default_pool = None
    getattr(dask.threaded, "pools", {}).clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_thread_pools)
