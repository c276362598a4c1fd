"""Which format of scan a path stands for."""

from collections.abc import Mapping, Sequence
from typing import Any

from .discovery import Paths
from .parquet.scan import ParquetScan
from .scan import Scan


def open_scan(
    path: Paths, filters: Sequence[Any] | None = None, storage_options: Mapping[str, Any] | None = None
) -> Scan:
    return ParquetScan(path, None, filters, storage_options)
