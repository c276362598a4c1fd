"""Which files a path, a glob or a list of them stands for."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from glob import has_magic
from itertools import product, takewhile
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import pyarrow as pa
from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs

from .hive import Keys, keys_of

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_TABLE_MARKERS = {"_delta_log": "a Delta table", ".hoodie": "a Hudi table", "_spark_metadata": "a Spark streaming sink"}
_TABLE_MARKERS["metadata"] = "an Iceberg table"  # if it holds a *.metadata.json
_MARKED = re.compile(r"(.*?)/(_delta_log/|\.hoodie/|_spark_metadata/|metadata/.*\.metadata\.json$)")


class File(NamedTuple):
    filesystem: AbstractFileSystem
    path: str
    keys: Keys

    @property
    def is_local(self) -> bool:
        return "local" in self.filesystem.protocol

    @contextmanager
    def named_in_errors(self, format_name: str) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            is_csv = re.search(r"\.(csv|tsv|txt)[^/]*$", self.path.lower())
            hint = " For CSV, load it with pandas.read_csv or dask.dataframe.read_csv." if is_csv else ""
            kind = OSError if isinstance(error, OSError) and error.errno else ValueError
            raise kind(
                f"Cannot read {self.path!r} as {format_name}: {str(error).strip().rstrip('.')}.{hint}"
            ) from error


class Listing(NamedTuple):
    files: list[File]  # in order, each with the hive keys below the deepest folder that holds all the paths
    keys_above: Keys  # those of that folder itself


def find_files(paths: Paths, storage_options: Mapping[str, Any] | None) -> Listing:
    urls = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not urls:
        raise ValueError("The list of parquet paths is empty.")
    located = [url_to_fs(url, **(storage_options or {})) for url in urls]
    filesystem = located[0][0]
    filesystem.invalidate_cache()  # or files added since an earlier scan would be left out
    if any(type(other) is not type(filesystem) for other, _ in located):
        raise ValueError("All parquet paths must be on the same kind of storage.")
    listings = {path: _list(filesystem, path) for path in dict.fromkeys(path.rstrip("/") for _, path in located)}
    roots = {root for root, _ in listings.values()}
    ancestors = {str(folder) for root in roots for folder in PurePosixPath(root).parents if folder.name}
    _refuse_table_formats(filesystem, {*filter(None, roots), *ancestors})
    files = [file for _, path in located for file in listings[path.rstrip("/")][1]]
    root = posixpath.commonpath(list(roots))
    listed = [File(filesystem, file, keys_of(posixpath.dirname(file)[len(root) :])) for file in files]
    return Listing(listed, keys_of(root))


def _list(filesystem: AbstractFileSystem, path: str) -> tuple[str, list[str]]:
    """The folder in which `path` starts to look, and the data files that it finds."""
    if filesystem.isfile(path):
        return posixpath.dirname(path), [path]
    if filesystem.isdir(path):
        root, found = path, filesystem.find(path)
    else:
        root = "/".join(takewhile(lambda part: not has_magic(part), path.split("/")))
        matches = filesystem.glob(path, detail=True) if has_magic(path) else {}
        if not matches:
            raise FileNotFoundError(f"Nothing is found at {path!r}.")
        folders = [match for match, info in matches.items() if info["type"] == "directory"]
        found = list({*matches, *(file for folder in folders for file in filesystem.find(folder))} - {*folders})
    files = sorted((file for file in found if _is_data(file[len(root) :])), key=_natural)
    # A table may also lie below the root, where the listing has already shown its marks.
    marked = map(_MARKED.match, found)
    _refuse_table_formats(filesystem, {match[1] for match in marked if match})
    if not files:
        raise ValueError(f"There are no data files in {path!r}.")
    return root, files


def _is_data(relative: str) -> bool:
    """As for Spark, names that start with a dot or an underscore are bookkeeping."""
    hidden = any(part.startswith(".") or (part.startswith("_") and "=" not in part) for part in relative.split("/"))
    return not hidden and not relative.endswith(("/", "$folder$"))


def _natural(path: str) -> list[str | int]:
    """Sorts part-2 before part-10, as Dask does."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", path))]


def _refuse_table_formats(filesystem: AbstractFileSystem, folders: set[str]) -> None:
    for folder, (marker, kind) in product(sorted(folders), _TABLE_MARKERS.items()):
        path = f"{folder}/{marker}"
        if filesystem.exists(path) and (marker != "metadata" or any(map(_MARKED.match, filesystem.find(path)))):
            raise ValueError(
                f"{folder!r} is {kind}, whose folder also holds deleted or uncommitted rows. "
                "Load it as a DataFrame with that format's reader, and pass the DataFrame."
            )
