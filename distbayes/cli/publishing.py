"""Putting finished parts in the place of an old output, which is never lost, mixed with them or made more public."""

import errno
import posixpath
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..core.storage.destination import Destination
from ..core.storage.parts import Staging
from ..core.storage.permissions import Permissions

_SUCCESS = "_SUCCESS"
_LOCK = ".publishing"
_IN_TRANSIT = re.compile(r"/(\.(staging|old)-[0-9a-f]{8}-[^/]*|\.publishing)$")


class Publisher(ABC):
    """One command's way to a target. It stages, then publishes or not, and cleans up in any case."""

    def __init__(self, target: Destination, overwrite: bool) -> None:
        self._target, self._overwrite = target, overwrite

    @abstractmethod
    def stage(self) -> Staging:
        """Prepare a hidden place for the parts."""

    @abstractmethod
    def publish(self, parts: list[str]) -> None:
        """Make these staged files, in this order, the output."""

    @abstractmethod
    def clean_up(self) -> None:
        """Remove whatever is still staged."""

    @abstractmethod
    def is_occupied(self) -> bool:
        """Whether there is an old output to replace."""

    def require_free(self) -> None:
        if not self._overwrite and self.is_occupied():
            raise FileExistsError("it already exists. Pass --overwrite to replace it")


class SingleFile(Publisher):
    """The parts are joined into one file. Each starts with the same `header`, which is kept once."""

    def __init__(self, target: Destination, overwrite: bool, header: bytes = b"") -> None:
        super().__init__(target, overwrite)
        self._header, self._prefix = header, target.hidden_sibling("staging")

    def is_occupied(self) -> bool:
        return self._target.kind() is not None

    def stage(self) -> Staging:
        self._target.parent.make_folder()
        return Staging(self._prefix, self._target.permissions(), self._target.path)

    def publish(self, parts: list[str]) -> None:
        self.require_free()
        with self._target.replacement() as whole:
            whole.write(self._header)
            for path in parts:
                with self._target.filesystem.open(path) as part:
                    part.seek(len(self._header))
                    shutil.copyfileobj(part, whole)

    def clean_up(self) -> None:
        filesystem = self._target.filesystem
        filesystem.invalidate_cache()
        for path in filesystem.ls(self._target.parent.path, detail=False):
            if path.startswith(self._prefix.path):
                filesystem.rm_file(path)


class LocalFolder(Publisher):
    """A hidden folder is filled beside the target, and renamed. A reader sees the old output, none or the new one."""

    def __init__(self, target: Destination, overwrite: bool, extension: str) -> None:
        super().__init__(target, overwrite)
        self._extension, self._folder = extension, Path(target.path)
        self._staged = target.hidden_sibling("staging")
        self._file_permissions: Permissions | None = None

    def is_occupied(self) -> bool:
        return self._folder.exists() and any(self._folder.iterdir())

    def stage(self) -> Staging:
        self._target.parent.make_folder()
        old = self._target.permissions()
        Path(self._staged.path).mkdir(0o700 if old else 0o777)
        if old:
            replace(old, mode=old.mode | 0o700).apply_to(self._staged.path)
            files = filter(None, map(Permissions.of, filter(Path.is_file, self._folder.rglob("*"))))
            self._file_permissions = min(files, key=lambda own: (own.mode & 0o077).bit_count(), default=None)
        return Staging(self._staged.child("."), self._file_permissions, self._target.path)

    def publish(self, parts: list[str]) -> None:
        staged, old = Path(self._staged.path), Path(self._target.hidden_sibling("old").path)
        for number, part in enumerate(parts):
            Path(part).rename(staged / f"part-{number:05}.{self._extension}")
        for abandoned in staged.glob(".*"):  # by attempts that failed
            abandoned.unlink()
        with self._staged.child(_SUCCESS).create(self._file_permissions):
            pass
        self.require_free()
        try:
            if self._overwrite:
                with suppress(FileNotFoundError):
                    self._folder.rename(old)
            staged.rename(self._folder)  # which the system refuses if a folder with files is there
        except BaseException as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                shutil.rmtree(old, ignore_errors=True)
                raise FileExistsError("another command has just published there") from error
            if old.exists() and not self._folder.exists():
                old.rename(self._folder)
            raise
        shutil.rmtree(old, ignore_errors=True)

    def clean_up(self) -> None:
        shutil.rmtree(self._staged.path, ignore_errors=True)


class RemoteFolder(Publisher):
    """An object store cannot rename a folder, so files are exchanged one by one, under a lock.

    `_SUCCESS` is there only while the folder holds one whole output. Everything happens under hidden names within
    the folder, so it needs no rights outside it, and stays under the folder's own access policy.
    """

    def __init__(self, target: Destination, overwrite: bool, extension: str) -> None:
        super().__init__(target, overwrite)
        self._extension, self._filesystem, self._id = extension, target.filesystem, uuid4().hex[:8]
        self._prefix, self._success = target.child(f".staging-{self._id}-"), target.child(_SUCCESS).path

    def is_occupied(self) -> bool:
        return bool(self._published())

    def stage(self) -> Staging:
        self._target.make_folder()
        return Staging(self._prefix, None, self._target.path)

    def publish(self, parts: list[str]) -> None:
        names = (f"part-{number:05}-{self._id}.{self._extension}" for number in range(len(parts)))
        new = {part: self._target.child(name).path for part, name in zip(parts, names, strict=True)}
        with self._locked():
            self.require_free()
            backups = {path: self._backup_of(path) for path in self._published()}
            try:
                self._copy(backups)
                self._remove([self._success])
                self._remove(backups)
                self._copy(new)
                self._filesystem.pipe_file(self._success, b"")
            except BaseException:
                self._restore(backups, new.values())
                self._discard(backups.values())
                raise
            self._discard(backups.values())

    def clean_up(self) -> None:
        self._discard([path for path in self._sizes() if path.startswith(self._prefix.path)])

    def _backup_of(self, path: str) -> str:
        folder, name = posixpath.split(path)
        return f"{folder}/.old-{self._id}-{name}.bak"  # Dask reads even a hidden file, if it ends in .parquet

    def _restore(self, backups: dict[str, str], new: Collection[str]) -> None:
        try:
            if self._sizes().keys() & set(new):
                self._remove([self._success])
                self._remove(new)
            present = self._sizes()
            missing = {backup: path for path, backup in backups.items() if path not in present}
            self._copy({backup: path for backup, path in missing.items() if path != self._success})
            self._copy({backup: path for backup, path in missing.items() if path == self._success})
        except OSError as error:
            raise OSError(
                f"the store failed while the output was replaced, and again while it was put back ({error}). "
                f"Each old file is kept in that folder as {posixpath.basename(self._backup_of('NAME'))}"
            ) from error

    @contextmanager
    def _locked(self) -> Iterator[None]:
        lock = self._target.child(_LOCK).path
        try:
            # This is a conditional write, on the stores that have one.
            self._filesystem.pipe_file(lock, self._id.encode(), mode="create")
        except FileExistsError:
            raise FileExistsError(
                f"another command is publishing there. If none is, one was killed: delete {lock!r}"
            ) from None
        try:
            yield
        finally:
            self._filesystem.rm_file(lock)

    def _sizes(self) -> dict[str, int]:
        """The size of each file in the folder. Folder markers are not files, and are left as they are."""
        self._filesystem.invalidate_cache()
        if self._target.kind() != "directory":
            return {}
        found = self._filesystem.find(self._target.path, detail=True).items()
        return {path: info["size"] for path, info in found if info["type"] == "file" and not path.endswith("/")}

    def _published(self) -> list[str]:
        return [path for path in self._sizes() if not _IN_TRANSIT.search(path)]

    def _copy(self, targets: dict[str, str]) -> None:
        """Some stores answer before a copy is done, so only the listing is believed."""
        _in_threads(lambda source: self._filesystem.cp_file(source, targets[source]), targets)
        sizes = self._sizes()
        if unfinished := [target for source, target in targets.items() if sizes.get(target, -1) != sizes.get(source)]:
            raise OSError(f"the store did not finish copying {unfinished[0]!r}")

    def _remove(self, paths: Collection[str]) -> None:
        """Some stores pass over a key that they cannot delete, so only the listing is believed."""
        _in_threads(self._filesystem.rm_file, self._sizes().keys() & set(paths))
        if left := self._sizes().keys() & set(paths):
            raise OSError(f"the store did not delete {min(left)!r}")

    def _discard(self, hidden: Collection[str]) -> None:
        def remove(path: str) -> None:
            with suppress(OSError):  # no reader sees one that stays
                self._filesystem.rm_file(path)

        _in_threads(remove, hidden)


def _in_threads(action: Callable[[str], Any], paths: Iterable[str]) -> None:
    """Even if one fails, none is still running when this returns."""
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(action, paths))
