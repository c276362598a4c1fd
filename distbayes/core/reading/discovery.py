"""Which files a path, a glob or a list of them stands for."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from glob import has_magic
from itertools import takewhile
from typing import Any, NamedTuple

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.utils import glob_translate

from .commits import committed, folders_marked, refuse_tables, with_ancestors
from .files import File, Keys, version_of
from .hive import keys_of

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Entry = Mapping[str, Any]  # fsspec's description of a file or folder


class Listing(NamedTuple):
    files: list[File]  # in order, each with the hive keys below the deepest folder that holds all the paths
    keys_above: Keys  # those of that folder itself


class Location(NamedTuple):
    """One path that the user gave."""

    filesystem: AbstractFileSystem
    path: str
    url: str

    def file(self, path: str, entry: Entry) -> File:
        """A file at or below this location, or one that matches it."""
        return File(self.filesystem, path, self._url_of(path), version_of(entry))

    def _url_of(self, path: str) -> str:
        if "local" in self.filesystem.protocol:
            return self.filesystem.unstrip_protocol(path)
        # The host or account is only in the URL that was given, so the new URL is made from that one.
        url = next((link for link in self.url.split("::") if "://" in link), self.url)  # the first of a chain
        own, other = self.path.split("/"), path.split("/")
        n_shared = len(_common_parts([own, other]))
        stem = url.rstrip("/").rsplit("/", len(own) - n_shared)[0] if self.path else url[:-1]
        return self.url.replace(url, "/".join([stem, *other[n_shared:]]), 1)


def locate(paths: Paths, storage_options: Mapping[str, Any] | None) -> list[Location]:
    urls = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not urls:
        raise ValueError("The list of paths is empty.")
    locations = []
    for url in urls:
        filesystem, path = url_to_fs(url, **(storage_options or {}))
        filesystem.invalidate_cache()  # or files added since an earlier scan would be left out
        locations.append(Location(filesystem, path.rstrip("/"), url))
    return locations


def find_files(paths: Paths, storage_options: Mapping[str, Any] | None) -> Listing:
    """The data files at some paths. The folders of table formats are refused, since they also hold deleted rows."""
    locations = locate(paths, storage_options)
    found = {location: _list(location) for location in dict.fromkeys(locations)}
    roots = {(location.filesystem, root) for location, (root, _) in found.items()}
    listed = [file for location in locations for file in found[location][1]]
    places = roots | _linked_folders(listed)
    refuse_tables({(filesystem, folder) for filesystem, place in places for folder in with_ancestors(place)})
    files = committed(listed)
    if not files:
        raise ValueError(f"There are no data files in {locations[0].path!r}.")
    common = "/".join(_common_parts([root.split("/") for _, root in roots]))
    keyed = [replace(file, keys=keys_of(posixpath.dirname(file.path)[len(common) :])) for file in files]
    return Listing(keyed, keys_of(common))


def _linked_folders(files: list[File]) -> set[tuple[AbstractFileSystem, str]]:
    """Where the files' folders really are, for those that are reached through a link."""
    folders = {(file.filesystem, posixpath.dirname(file.path)) for file in files if file.is_local}
    return {(filesystem, os.path.realpath(folder)) for filesystem, folder in folders} - folders


def _list(location: Location) -> tuple[str, list[File]]:
    """The folder in which a path starts to look, and the data files that it finds."""
    filesystem, path, _ = location
    with suppress(FileNotFoundError, PermissionError):  # a role limited to `events/*` may not ask about `events`
        entry = filesystem.info(path)
        if entry["type"] != "directory" and (entry["size"] != 0 or not filesystem.isdir(path)):
            return posixpath.dirname(path), [location.file(path, entry)]

    parts = path.split("/")
    is_glob = has_magic(path) and not filesystem.isdir(path)
    n_literal = len(list(takewhile(lambda part: not has_magic(part), parts))) if is_glob else len(parts)
    root, pattern = "/".join(parts[:n_literal]), parts[n_literal:]
    try:
        entries = {entry["name"]: entry for entry in _walk(filesystem, root, pattern)}
    except FileNotFoundError as error:
        raise FileNotFoundError(f"Nothing is found at {error.filename or path!r}.") from None
    matches = re.compile(glob_translate("/".join(pattern) or "*")).match
    matched = [name for name in entries if any(map(matches, with_ancestors(name[len(root) :].lstrip("/"))))]
    if not matched and (is_glob or not filesystem.isdir(path)):
        raise FileNotFoundError(f"Nothing is found at {path!r}.")

    # Some stores mark a folder with an empty file of the same name.
    folders = {folder for parent in {*map(posixpath.dirname, matched)} for folder in with_ancestors(parent)}
    names = [n for n in matched if entries[n]["type"] != "directory" and n not in folders and _is_data(n[len(root) :])]
    refuse_tables({(filesystem, folder) for folder in folders_marked(entries) & folders})
    if not names:
        raise ValueError(f"There are no data files in {path!r}.")
    return root, [location.file(name, entries[name]) for name in sorted(names, key=_natural_order)]


def _walk(filesystem: AbstractFileSystem, folder: str, pattern: list[str]) -> Iterator[Entry]:
    """Everything in a folder, and in those below it that may hold data which matches the parts of a glob.

    fsspec's own `find` and `glob` pass over linked folders, and over folders that they cannot list.
    """
    is_object_store = filesystem.async_impl and "http" not in filesystem.protocol
    if is_object_store and (not pattern or pattern[0] == "**" or (pattern[0] == "*" and len(pattern) > 1)):
        yield from filesystem.find(folder, detail=True).values()  # one request, however many folders there are
        return
    for entry in filesystem.ls(folder, detail=True):
        path = entry["name"].rstrip("/")
        name = posixpath.basename(path)
        wanted = path != folder and _is_data(name) and (not pattern or fnmatchcase(name, pattern[0]))
        yield filesystem.info(path) if wanted and entry.get("islink") else entry
        if wanted and (filesystem.isdir(path) if entry.get("islink") else entry["type"] == "directory"):
            if entry.get("islink") and os.path.realpath(path) in map(os.path.realpath, with_ancestors(folder)):
                raise ValueError(f"{path!r} links to a folder that holds it. Remove the link, or name the files.")
            yield from _walk(filesystem, path, pattern if pattern[:1] == ["**"] else pattern[1:])


def _common_parts(paths: list[list[str]]) -> list[str]:
    return [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))]


def _is_data(relative: str) -> bool:
    """As for Spark, names that start with a dot or an underscore are bookkeeping, and unfinished copies are skipped."""
    hidden = any(part.startswith(".") or (part.startswith("_") and "=" not in part) for part in relative.split("/"))
    return not hidden and not relative.endswith(("/", "$folder$", "._COPYING_", "lost+found"))


def _natural_order(path: str) -> list[str | int]:
    """Sorts part-2 before part-10, as Dask does."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", path))]
