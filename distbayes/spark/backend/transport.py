"""Moving large values from the driver to the executors, within Spark's default limits."""

import hashlib
import pickle
import tempfile
import threading
from functools import cache
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import SparkSession

from ...core.contracts.version import VersionStamp
from .session import is_connect

_INLINE_BYTES = 1 << 19
_MAX_OPENED = 3  # the most that one task uses: a reader of files, an output and its model

_writing = threading.Lock()  # CrossValidator fits in threads
_opened: dict[str, Any] = {}  # on a worker, by name. A model among them keeps its scorer from one task to the next.


class Parcel:
    """A value on its way to the executors, whose workers each unpickle it once.

    A small one travels inside the task, and a large one as a file. A broadcast would pass through the JVM's heap, and
    Spark Connect has no broadcasts.
    """

    def __init__(self, spark: SparkSession, value: Any) -> None:
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self._stamp = VersionStamp()  # makes a worker of another version refuse the parcel
        self._name = f"distbayes-{hashlib.sha256(data).hexdigest()}"
        self._inline = data if len(data) <= _INLINE_BYTES else None
        if self._inline is None:
            _send_file(spark, self._name, data)

    def open(self) -> Any:
        if self._name not in _opened:
            while len(_opened) >= _MAX_OPENED:
                del _opened[next(iter(_opened))]  # the oldest
            _opened[self._name] = pickle.loads(self._inline or Path(pyspark.SparkFiles.get(self._name)).read_bytes())
        return _opened[self._name]


def _send_file(spark: SparkSession, name: str, data: bytes) -> None:
    with _writing:
        file = Path(_outbox().name, name)
        if not file.exists():
            file.write_bytes(data)
    if is_connect(spark):
        spark.addArtifact(str(file), file=True)
    else:
        spark.sparkContext.addFile(file.as_uri())


@cache
def _outbox() -> tempfile.TemporaryDirectory[str]:
    """Spark serves a file for as long as the session lasts, so these stay until the process ends."""
    return tempfile.TemporaryDirectory(prefix="distbayes-")
