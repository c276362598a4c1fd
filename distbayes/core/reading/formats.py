"""Opening a scan: of a given format, or of whichever format a path holds."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from .csv.blocks import COMPRESSIONS
from .csv.format import Csv, MapFiles
from .csv.options import CsvOptions
from .delta import is_delta_table, snapshot
from .discovery import Paths, find_files, locate
from .files import File
from .parquet.format import Parquet
from .reader import FileFormat
from .scan import Scan

Names = Sequence[str] | None
Terms = Sequence[Any] | None
Options = Mapping[str, Any] | None

# A new format is a `FileFormat`, and a line here. `_format_of` chooses by these for a file, a folder or a glob.
_BY_SUFFIX: dict[str, type[FileFormat]] = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], Parquet),
    **dict.fromkeys([".csv", ".tsv", ".txt"], Csv),
}
_UNSUPPORTED = (".arrow", ".avro", ".feather", ".json", ".jsonl", ".ndjson", ".orc", ".xls", ".xlsx")


def open_scan(
    path: Paths,
    filters: Terms = None,
    storage_options: Options = None,
    *,
    csv_options: Options = None,
    map_files: MapFiles | None = None,
) -> Scan:
    """A scan of every column. The format is told by the names of the files or, failing that, by their first bytes."""
    paths = _reusable(path)
    first, *others = locate(paths, storage_options)
    if not others and is_delta_table(first):
        return Scan(*snapshot(first, None), None, filters)
    listing = find_files(paths, storage_options)
    format_ = _format_of(listing.files)
    return Scan(Csv(_parsed(csv_options), map_files) if format_ is Csv else format_(), listing, None, filters)


def open_parquet(path: Paths, columns: Names = None, filters: Terms = None, storage_options: Options = None) -> Scan:
    return Scan(Parquet(), find_files(path, storage_options), columns, filters)


def open_csv(
    path: Paths,
    columns: Names = None,
    filters: Terms = None,
    storage_options: Options = None,
    *,
    map_files: MapFiles | None = None,
    **options: Any,
) -> Scan:
    return Scan(Csv(_parsed(options), map_files), find_files(path, storage_options), columns, filters)


def open_delta(
    path: Paths,
    columns: Names = None,
    filters: Terms = None,
    storage_options: Options = None,
    *,
    version: int | None = None,
) -> Scan:
    location, *others = locate(path, storage_options)
    if others:
        raise ValueError(f"A Delta table has one path, but {len(others) + 1} were given.")
    if version is not None and (isinstance(version, bool) or not isinstance(version, int)):
        raise TypeError(f"version must be an integer, not {version!r}.")
    return Scan(*snapshot(location, version), columns, filters)


def _reusable(path: Paths) -> Paths:
    return list(path) if isinstance(path, Iterator) else path


def _parsed(csv_options: Options) -> CsvOptions:
    known = [field.name for field in fields(CsvOptions)]
    if unknown := [name for name in csv_options or {} if name not in known]:
        raise TypeError(f"{unknown[0]!r} is not an option for CSV. The options are {', '.join(known)}.")
    return CsvOptions(**csv_options or {})


def _format_of(files: list[File]) -> type[FileFormat]:
    named: dict[type[FileFormat], File] = {}
    for file in files:
        stem, suffix = posixpath.splitext(file.path.lower().partition("?")[0])
        suffix = posixpath.splitext(stem)[1] if suffix in COMPRESSIONS else suffix
        if suffix in _BY_SUFFIX:
            named.setdefault(_BY_SUFFIX[suffix], file)
        elif suffix in _UNSUPPORTED:
            raise ValueError(
                f"{file.path!r} is in an unsupported format. Load it as a DataFrame, or leave it out with a glob."
            )
    if len(named) > 1:
        examples = " and ".join(f"{format_.name} ({file.path!r})" for format_, file in named.items())
        raise ValueError(f"The path holds both {examples}. Choose one with a glob, such as '*.parquet'.")
    if named:
        return next(iter(named))
    with files[0].named_in_errors("data"), files[0].open() as stream:
        return Parquet if stream.read(4) in (b"PAR1", b"PARE", b"") else Csv
