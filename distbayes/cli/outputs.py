"""Where results go. A destination is checked before the work, and changes only once the work is whole."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from uuid import uuid4

from fsspec.core import split_protocol

from ..core.storage.model_file import destination
from ..estimators.base import BayesClassifier
from .options import Run


class _Output:
    is_folder: bool

    def __init__(self, url: str, overwrite: bool, run: Run) -> None:
        self.url, self._overwrite, self._storage = url, overwrite, run.storage
        self._filesystem, self._path = destination(url, run.storage)

    def _beside(self, purpose: str) -> str:
        """Readers skip names that start with a dot."""
        folder, name = posixpath.split(self._path)
        return posixpath.join(folder, f".{name}.{purpose}-{uuid4().hex[:8]}")

    def check(self, inputs: Iterable[str]) -> None:
        own = _identity(self.url)
        for location in inputs:
            if _overlap(own, _identity(location)):
                raise ValueError(f"The output {self.url!r} overlaps the input {location!r}. Choose another place.")
        if _identity(".").startswith(own):
            raise ValueError(f"The output {self.url!r} holds the current folder. Choose another place.")
        self._require_free()
        probe = self._beside("probe")
        try:
            self._filesystem.makedirs(posixpath.dirname(probe), exist_ok=True)
            self._filesystem.touch(probe)
            self._filesystem.rm_file(probe)
        except OSError as error:
            raise OSError(f"Cannot write the output {self.url!r}: {error.strerror or error}.") from error

    def _require_free(self) -> None:
        if not self._filesystem.exists(self._path):
            return
        if self._filesystem.isdir(self._path) != self.is_folder:
            raise ValueError(
                f"The output {self.url!r} is a {'file' if self.is_folder else 'folder'}. Choose another place."
            )
        if not self._overwrite and not (self.is_folder and not self._filesystem.ls(self._path)):
            raise FileExistsError(f"The output {self.url!r} already exists. Pass --overwrite to replace it.")


def _identity(url: str) -> str:
    """One spelling for each place, ending in a slash so that a prefix is a parent."""
    protocol, path = split_protocol(url.replace("file:/", "file:///", 1) if url.startswith("file:/") else url)
    if protocol in (None, "file", "local"):
        return os.path.realpath(os.path.expanduser(path)).rstrip("/") + "/"  # noqa: PTH111
    return f"remote:{posixpath.normpath(path).strip('/')}/"  # s3 and s3a, or gs and gcs, are one store


def _overlap(place: str, pattern: str) -> bool:
    """Whether one lies within the other, where the second may be a glob."""
    for name, wanted in zip(place.split("/")[:-1], pattern.split("/")[:-1], strict=False):
        if wanted == "**":
            break
        if name != wanted and not fnmatchcase(name, wanted):
            return False
    return True


class ModelOutput(_Output):
    is_folder = False

    def publish(self, estimator: BayesClassifier) -> None:
        self._require_free()
        estimator.save(self.url, storage_options=self._storage)


class FolderOutput(_Output):
    is_folder = True

    @contextmanager
    def staging(self) -> Iterator[str]:
        """The URL of a folder to fill. It then takes the output's place, and is marked `_SUCCESS` last."""
        staged, filesystem = self._beside("staging"), self._filesystem
        try:
            yield f"{split_protocol(self.url)[0] or 'file'}://{staged}"
            filesystem.invalidate_cache()
            self._remove(f"{staged}/_SUCCESS")  # Spark's own
            self._require_free()
            self._publish(staged)
        finally:
            self._remove(staged)

    def _publish(self, staged: str) -> None:
        filesystem, old = self._filesystem, self._beside("old")
        if was_marked := filesystem.exists(marker := f"{self._path}/_SUCCESS"):
            filesystem.rm_file(marker)  # first, since an object store moves file by file
        if filesystem.exists(self._path):
            self._move(self._path, old)
        try:
            self._move(staged, self._path)
        except BaseException:
            self._remove(self._path)
            if filesystem.exists(old):
                self._move(old, self._path)
            if was_marked:
                filesystem.touch(marker)
            raise
        filesystem.touch(marker)
        self._remove(old)

    def _move(self, source: str, target: str) -> None:
        if "local" in self._filesystem.protocol:
            self._filesystem.mv(source, target)
            return
        files = self._filesystem.find(source)  # an object store has no folders to move
        self._filesystem.makedirs(target, exist_ok=True)
        self._filesystem.copy(files, [target + file[len(source) :] for file in files])
        self._filesystem.rm(source, recursive=True)

    def _remove(self, path: str) -> None:
        with suppress(OSError):
            self._filesystem.rm(path, recursive=True)
