"""Saving a model to a path or URL, and loading it from one."""

import os
from collections.abc import Mapping
from typing import Any

from fsspec.core import url_to_fs

from ..models.base import Model
from .destination import Destination, writing
from .model_file import from_bytes, to_bytes

Path = str | os.PathLike[str]


def save(model: Model, path: Path, storage_options: Mapping[str, Any] | None = None) -> None:
    write_file(to_bytes(model), path, storage_options)


def write_file(data: bytes, path: Path, storage_options: Mapping[str, Any] | None = None) -> None:
    """A failure leaves any old file whole, and the new file has the old one's permissions."""
    target = Destination.at(path, storage_options)
    with writing(target.path):
        if os.fspath(path).endswith("/") or target.kind() == "directory":
            raise IsADirectoryError("it is a folder")
    with target.replacement() as file:
        file.write(data)


def load(path: Path, storage_options: Mapping[str, Any] | None = None) -> Model:
    filesystem, source = url_to_fs(os.fspath(path), **(storage_options or {}))
    filesystem.invalidate_cache()  # it may hold the size of a file that has since been replaced
    with filesystem.open(source) as file:
        start = file.read(2)  # so that a huge file of another kind is not read whole
        return from_bytes(start + (file.read() if start == b"PK" else b""), source)
