"""A data file, as it was when it was listed."""

import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from fsspec import AbstractFileSystem

Keys = dict[str, str | None]  # hive keys, as they are spelt in the path

_VERSION_FIELDS = ("size", "mtime", "ETag", "etag", "generation", "CRC")  # as the various stores call them


@dataclass(frozen=True, eq=False)
class File:
    filesystem: AbstractFileSystem = field(repr=False)  # it holds the storage options
    path: str
    url: str = field(repr=False)  # unlike the path, this keeps the host or account
    version: Mapping[str, Any]  # see `version_of`
    keys: Keys = field(default_factory=dict)
    listed_on: str = field(default_factory=platform.node)

    @property
    def is_local(self) -> bool:
        return "local" in self.filesystem.protocol

    def open(self) -> Any:
        """A binary file that fetches only the bytes which are asked for."""
        return pa.OSFile(self.path) if self.is_local else self.filesystem.open(self.path, "rb", cache_type="none")

    @contextmanager
    def named_in_errors(self, format_name: str) -> Iterator[None]:
        """Report whatever goes wrong while the file is being read under its name."""
        try:
            yield
        except (pa.ArrowException, OSError, EOFError, ValueError) as error:
            kind = OSError if isinstance(error, OSError) and error.errno else ValueError
            raise kind(f"Cannot read {self.path!r} as {format_name}: {str(error).strip().rstrip('.')}.") from error

    def require_unchanged(self) -> None:
        self.filesystem.invalidate_cache(self.path)
        now = version_of(self.filesystem.info(self.path))
        if self.is_local and platform.node() != self.listed_on:
            now.pop("mtime", None)  # each machine may hold a copy of its own
        if any(now[name] != value for name, value in self.version.items() if name in now):
            raise ValueError("it changed after it was listed. Scan the data again")


def version_of(info: Mapping[str, Any]) -> dict[str, Any]:
    """The parts of fsspec's description of a file that change when it is rewritten."""
    return {name: str(info[name]).strip('"') for name in _VERSION_FIELDS if info.get(name) is not None}
