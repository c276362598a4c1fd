"""Folders in which not every file counts, because a log beside the files says which of them were committed."""

import json
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import accumulate

from fsspec import AbstractFileSystem

from .files import File

DELTA_LOG = "_delta_log"

_USE_A_DATAFRAME = "Load it as a DataFrame with that format's reader, and pass the DataFrame."
_TABLES = {
    DELTA_LOG: ("a Delta table", "Give that folder alone as the path, or to scan_delta, and choose rows with filters."),
    ".hoodie": ("a Hudi table", _USE_A_DATAFRAME),
    "_spark_metadata": ("a Spark streaming sink", _USE_A_DATAFRAME),
    "metadata": ("an Iceberg table", _USE_A_DATAFRAME),
}
_MARKED = re.compile(rf"(.*?)/({'|'.join(map(re.escape, _TABLES))})(/|$)")
_TRANSACTION = re.compile(r"-tid-(\d+)-[^/]*$")  # in the name of each file that Databricks writes


def with_ancestors(path: str) -> list[str]:
    return [folder for folder in accumulate(path.split("/"), "{}/{}".format) if folder]


def folders_marked(paths: Iterable[str]) -> set[str]:
    """The folders that these paths show may be tables."""
    return {match[1] for match in map(_MARKED.match, paths) if match}


def has_marker(filesystem: AbstractFileSystem, folder: str, marker: str) -> bool:
    if "http" in filesystem.protocol:  # above a URL's path lie other hosts, and a server may answer to any name
        return False
    with suppress(PermissionError):  # a role that is limited to one prefix cannot look above it
        path = f"{folder}/{marker}"
        if filesystem.isdir(path):
            return marker != "metadata" or any(n.endswith(".metadata.json") for n in filesystem.ls(path, detail=False))
    return False


def refuse_tables(folders: Iterable[tuple[AbstractFileSystem, str]]) -> None:
    for filesystem, folder in sorted(folders, key=lambda pair: pair[1]):
        for marker, (kind, remedy) in _TABLES.items():
            if has_marker(filesystem, folder, marker):
                raise ValueError(f"{folder!r} is {kind}, whose folder also holds deleted or uncommitted rows. {remedy}")


def committed(files: list[File]) -> list[File]:
    """The files, less those that Databricks has left behind from failed, unfinished or overwritten writes."""
    folders = {(file.filesystem, posixpath.dirname(file.path)) for file in files if _TRANSACTION.search(file.path)}
    left = {(filesystem, path) for filesystem, folder in folders for path in _left_behind(filesystem, folder)}
    return [file for file in files if (file.filesystem, file.path) not in left]


def _left_behind(filesystem: AbstractFileSystem, folder: str) -> set[str]:
    """A write puts `_started_<id>` in the folder, and then `_committed_<id>`, which lists what it added and removed."""
    if "http" in filesystem.protocol:
        return set()
    names = {posixpath.basename(path) for path in filesystem.ls(folder, detail=False)}
    added, removed = set(), set()
    for name in (name for name in names if name.startswith("_committed_")):
        try:
            commit = json.loads(filesystem.cat_file(f"{folder}/{name}"))
        except ValueError:
            raise ValueError(f"{f'{folder}/{name}'!r} is incomplete. Wait for the write to finish.") from None
        added.update(commit.get("added", ()))
        removed.update(commit.get("removed", ()))
    # Old markers are vacuumed, so a file whose write has none counts.
    writes = {name: match[1] for name in names if (match := _TRANSACTION.search(name))}
    logged = {name for name, id_ in writes.items() if {f"_started_{id_}", f"_committed_{id_}"} & names}
    return {f"{folder}/{name}" for name in (logged - added) | removed}
