"""A scan of parquet files."""

from typing import Any

from ..discovery import Paths, find_files
from ..scan import Scan
from .format import Parquet


class ParquetScan(Scan):
    def __init__(self, path: Paths, columns: Any = None, filters: Any = None, storage_options: Any = None) -> None:
        super().__init__(Parquet(), find_files(path, storage_options), columns, filters)
