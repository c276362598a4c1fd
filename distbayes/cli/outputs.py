"""Where results go. A destination is checked before the work, and changes only once the work is whole."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from fnmatch import fnmatchcase

from fsspec.core import split_protocol, strip_protocol

from ..core.contracts.output import Output
from ..core.contracts.source import WritingSource
from ..core.storage.destination import Destination, writing
from ..core.storage.parts import PartWriter, Staging
from ..core.storage.table_formats import csv_header
from ..estimators.base import BayesClassifier
from .options import Run
from .publishing import LocalFolder, Publisher, RemoteFolder, SingleFile


class _Output:
    is_folder = False

    def __init__(self, url: str, overwrite: bool, run: Run) -> None:
        self.url, self._overwrite, self._storage = url, overwrite, run.storage
        self._target = Destination.at(url, run.storage)

    def _publisher(self) -> Publisher:
        return SingleFile(self._target, self._overwrite)

    def check(self, inputs: Iterable[str]) -> None:
        """Refuse an output that would harm an input, that is taken, or that cannot be written."""
        own = _identity(self.url)
        for location in inputs:
            if _overlap(own, _identity(location)):
                raise ValueError(f"The output {self.url!r} overlaps the input {location!r}. Choose another place.")
        if _identity(".").startswith(own):
            raise ValueError(f"The output {self.url!r} holds the current folder. Choose another place.")
        with writing(self._target.path):
            if self._target.kind() == ("file" if self.is_folder else "directory"):
                raise ValueError(
                    f"The output {self.url!r} is a {'file' if self.is_folder else 'folder'}. Choose another place."
                )
            (publisher := self._publisher()).require_free()
            with self._staged(publisher) as staging:
                probe = replace(staging.prefix, path=staging.prefix.path + "probe")
                probe.filesystem.pipe_file(probe.path, b"")
                probe.filesystem.rm_file(probe.path)

    @contextmanager
    def _staged(self, publisher: Publisher) -> Iterator[Staging]:
        try:
            with writing(self._target.path):
                staging = publisher.stage()
            yield staging
        finally:
            with suppress(OSError):  # no reader sees what stays
                publisher.clean_up()

    def _require_free(self) -> None:
        with writing(self._target.path):
            self._publisher().require_free()


class ModelOutput(_Output):
    def publish(self, estimator: BayesClassifier) -> None:
        self._require_free()
        estimator.save(self.url, storage_options=self._storage)


class PredictionsOutput(_Output):
    """A folder with one file for each task or, if its name ends in `.csv`, one CSV file."""

    def __init__(self, url: str, format: str | None, overwrite: bool, run: Run) -> None:
        super().__init__(url, overwrite, run)
        self.is_folder = format == "parquet" or not url.lower().endswith(".csv")
        self._format = format or ("parquet" if self.is_folder else "csv")

    def _publisher(self, header: bytes = b"") -> Publisher:
        if not self.is_folder:
            return SingleFile(self._target, self._overwrite, header)
        return (LocalFolder if self._target.is_local else RemoteFolder)(self._target, self._overwrite, self._format)

    def publish(self, source: WritingSource, results: Output, features: list[str], keep: list[str]) -> None:
        """Write the columns to `keep` and the `results` for the `features`."""
        publisher = self._publisher(csv_header([*keep, *results.fields.names]))
        with self._staged(publisher) as staging:
            writer = PartWriter(results, features, keep, self._format, staging)
            columns = list(dict.fromkeys(features + keep))
            parts = source.write_parts(writer, columns, results.schema.types_by(features))
            with writing(self._target.path):
                publisher.publish(parts)


def _identity(url: str) -> str:
    """One spelling for each place, ending in a slash so that a prefix is a parent."""
    url = url.rpartition("::")[2]  # in a chain such as zip://*.csv::data.zip, the last link holds the others
    protocol, path = split_protocol(url)
    if protocol in (None, "file", "local"):
        return os.path.realpath(strip_protocol(url)).rstrip("/") + "/"
    return f"remote:{posixpath.normpath(path).strip('/')}/"  # s3 and s3a, or gs and gcs, are one store


def _overlap(place: str, pattern: str) -> bool:
    """Whether one lies within the other, where the second may be a glob."""
    for name, wanted in zip(place.split("/")[:-1], pattern.split("/")[:-1], strict=False):
        if wanted == "**":
            break
        if name != wanted and not fnmatchcase(name, wanted):
            return False
    return True
