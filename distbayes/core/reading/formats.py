"""Which format of scan a path stands for."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from .discovery import Paths, find_files
from .parquet.scan import Parquet
from .reader import FileFormat
from .scan import Scan

_BY_SUFFIX: dict[str, type[FileFormat]] = {".parquet": Parquet}


def open_scan(
    path: Paths, filters: Sequence[Any] | None = None, storage_options: Mapping[str, Any] | None = None
) -> Scan:
    """A scan of every column. A new format is added here, by its suffix; any other file is taken for parquet."""
    listing = find_files(path, storage_options)
    return Scan(_BY_SUFFIX.get(PurePosixPath(listing.files[0].path).suffix, Parquet)(), listing, None, filters)
