"""Moving large values between the driver and the executors, within Spark's default limits."""

import hashlib
import pickle
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from ...core.contracts.version import VersionStamp
from .errors import plain_errors

PIECES = "source int, piece int, pieces int, checksum long, data binary"  # the schema of values that are cut into rows

_ARROW_PIECES = pa.schema({"source": "i4", "piece": "i4", "pieces": "i4", "checksum": "i8", "data": "binary"})
_PIECE_BYTES = 2 << 20  # far below a gRPC message, and small beside a 1 GB heap
_FIRST_PIECES = 4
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
        from pyspark.core.files import SparkFiles  # which a Connect client may not have

        if self._name not in _opened:
            while len(_opened) > 2:
                del _opened[next(iter(_opened))]
            _opened[self._name] = pickle.loads(self._inline or Path(SparkFiles.get(self._name)).read_bytes())
        return _opened[self._name]


@cache
def _outbox() -> tempfile.TemporaryDirectory[str]:
    """Spark serves a file for as long as the session lasts, so these stay until the process ends."""
    return tempfile.TemporaryDirectory(prefix="distbayes-")


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def as_pieces(source: int, data: bytes) -> Iterator[pa.RecordBatch]:
    checksum, starts = zlib.crc32(data), range(0, len(data), _PIECE_BYTES)
    for piece, start in enumerate(starts):
        row = source, piece, len(starts), checksum, data[start : start + _PIECE_BYTES]
        yield pa.record_batch([[value] for value in row], schema=_ARROW_PIECES)


def from_pieces(rows: Iterable[tuple[Any, ...]]) -> Iterator[bytes]:
    """Each source's value, from rows that are grouped by source."""
    for _, group in groupby(rows, itemgetter(0)):
        pieces = sorted(group, key=itemgetter(1))
        data = b"".join(piece[4] for piece in pieces)
        if {piece[3] for piece in pieces} != {zlib.crc32(data)}:
            raise ValueError("Data that came through Spark is incomplete, or mixes two attempts of a task.")
        yield data


def fetch(pieces: DataFrame) -> bytes:
    """The one value in `pieces`, if any. Fetched partition by partition, it never fills the driver's heap."""
    # A null key hashes to 42. So the first pieces come first, and most values need no other partition.
    with plain_errors():
        rows = iter(pieces.repartition(42, F.when(F.col("piece") >= _FIRST_PIECES, F.col("piece"))).toLocalIterator())
        if (first := next(rows, None)) is None:
            return b""
        (data,) = from_pieces([first, *islice(rows, first["pieces"] - 1)])
    return data
