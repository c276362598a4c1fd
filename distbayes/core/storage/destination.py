"""A place to write, local or on any store that fsspec knows."""

import os
import posixpath
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from glob import has_magic
from pathlib import Path
from typing import IO, Any, Self
from uuid import uuid4

from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs

from .permissions import Permissions


@dataclass(frozen=True)
class Destination:
    """The file system holds the URL's host or account, so it is passed along, never made again from the path."""

    filesystem: AbstractFileSystem = field(repr=False)
    path: str

    @classmethod
    def at(cls, url: str | os.PathLike[str], storage_options: Mapping[str, Any] | None) -> Self:
        """Past any symbolic links, and nowhere that fsspec would take for a pattern of other files."""
        filesystem, path = url_to_fs(os.fspath(url), **(storage_options or {}))
        if "local" in filesystem.protocol:
            return cls(filesystem, os.path.realpath(path))
        if has_magic(path):
            raise ValueError(f"Cannot write to {path!r}: a remote path must not hold *, ? or [.")
        return cls(filesystem, path.rstrip("/"))

    @property
    def is_local(self) -> bool:
        return "local" in self.filesystem.protocol

    @property
    def is_object_store(self) -> bool:
        """These have no folders, and an upload to one appears whole or not at all."""
        return self.filesystem.async_impl

    @property
    def parent(self) -> Self:
        return replace(self, path=posixpath.dirname(self.path))

    def child(self, name: str) -> Self:
        return replace(self, path=posixpath.join(self.path, name))

    def hidden_sibling(self, purpose: str) -> Self:
        """A fresh name in the same folder. Readers skip names that start with a dot."""
        return self.parent.child(f".{posixpath.basename(self.path)[:50]}.{purpose}-{uuid4().hex[:8]}")

    def kind(self) -> str | None:
        """What is there: "file", "directory" or None."""
        self.filesystem.invalidate_cache()
        try:
            return self.filesystem.info(self.path)["type"]
        except (FileNotFoundError, NotADirectoryError):
            return None
        except PermissionError:
            if not self.is_object_store:
                raise
        # A role that is limited to a prefix is refused, rather than told that a key is absent. A listing tells.
        for folder in (self, self.parent):
            with suppress(PermissionError, FileNotFoundError):
                entries = self.filesystem.ls(folder.path, detail=True)
                if folder is self and entries:
                    return "directory"
                if kinds := [entry["type"] for entry in entries if entry["name"] == self.path]:
                    return kinds[0]
        return None

    def permissions(self) -> Permissions | None:
        return Permissions.of(self.path) if self.is_local else None

    def make_folder(self) -> None:
        """Make this folder and those above it, but never a bucket: a mistyped name must be an error."""
        top = "/" * self.path.startswith("/") + self.path.lstrip("/").partition("/")[0]
        if self.is_local or (not self.is_object_store and self.filesystem.exists(top)):
            try:
                self.filesystem.makedirs(self.path, exist_ok=True)
            except FileExistsError:
                raise NotADirectoryError(f"{self.path!r} is not a folder") from None

    @contextmanager
    def create(self, permissions: Permissions | None) -> Iterator[IO[bytes]]:
        """A new file. It has the `permissions`, if any are given, before it has any content."""
        if permissions:
            Path(self.path).touch(0o600)
        with self.filesystem.open(self.path, "wb") as file:
            if permissions:
                permissions.apply_to(self.path)
            yield file

    @contextmanager
    def replacement(self) -> Iterator[IO[bytes]]:
        """A file that takes this one's place, and its permissions, once it is whole. A failure changes nothing."""
        with writing(self.path):
            if self.is_object_store:
                with tempfile.NamedTemporaryFile() as file:
                    yield file
                    file.flush()
                    self.filesystem.put_file(file.name, self.path)
                return
            self.parent.make_folder()
            staged = self.hidden_sibling("partial")
            try:
                with staged.create(self.permissions()) as file:
                    yield file
                self.filesystem.mv(staged.path, self.path)
            except BaseException:
                with suppress(OSError):
                    self.filesystem.rm_file(staged.path)
                raise


@contextmanager
def writing(path: str) -> Iterator[None]:
    """Name `path` in any failure. The system's own message names a hidden file or, for a full disk, none."""
    try:
        yield
    except OSError as error:
        if str(error).startswith(f"Cannot write {path!r}"):
            raise
        kind = type(error) if type(error).__module__ == "builtins" else OSError
        named = kind(f"Cannot write {path!r}: {str(error.strerror or error).rstrip('.')}.")
        named.errno = error.errno
        raise named from error
