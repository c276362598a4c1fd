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

_INLINE_BYTES = 1 << 19
_writing = threading.Lock()  # CrossValidator fits in threads
_opened: dict[str, Any] = {}  # on a worker, the last values opened, along with whatever they have derived


class Parcel:
    """A value on its way to the executors, which each unpickle it once.

    A large one goes as a file. A broadcast would pass through the JVM's heap, and Connect has none.
    """

    def __init__(self, spark: SparkSession, value: Any) -> None:
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self._stamp, self._name = VersionStamp(), f"distbayes-{hashlib.sha256(data).hexdigest()}"
        self._inline = data if len(data) <= _INLINE_BYTES else None
        if self._inline is None:
            with _writing:
                file = Path(_outbox().name, self._name)
                if not file.exists():
                    file.write_bytes(data)
            if is_connect(spark):
                spark.addArtifact(str(file), file=True)
            else:
                spark.sparkContext.addFile(file.as_uri())

    def open(self) -> Any:
        if self._name not in _opened:
            while len(_opened) > 2:
                del _opened[next(iter(_opened))]
            data = self._inline or Path(pyspark.SparkFiles.get(self._name)).read_bytes()
            _opened[self._name] = pickle.loads(data)
        return _opened[self._name]


@cache
def _outbox() -> tempfile.TemporaryDirectory[str]:
    """Spark serves a file for as long as the session lasts, so these stay until the process ends."""
    return tempfile.TemporaryDirectory(prefix="distbayes-")


def is_connect(spark: SparkSession) -> bool:
    """Spark has no public test of one session, but only a classic one has a context."""
    try:
        spark.sparkContext  # noqa: B018
    except (AttributeError, NotImplementedError):
        if pyspark.__version__.startswith("3."):
            raise RuntimeError(
                f"distbayes needs Spark 4.0 or later for Spark Connect, but this is {pyspark.__version__}. "
                "Upgrade Spark, or use a classic session."
            ) from None
        return True
    return False
