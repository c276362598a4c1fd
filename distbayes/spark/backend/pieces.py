"""Large values as rows of a DataFrame, which Spark can cache, shuffle and save without filling its heap."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple
from uuid import uuid4

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

RecordBatches = Iterator[pa.RecordBatch]

PIECES = "source int, piece int, pieces int, checksum long, data binary"
_ARROW_PIECES = pa.schema({"source": "i4", "piece": "i4", "pieces": "i4", "checksum": "i8", "data": "binary"})

PIECE_BYTES = 8 << 10  # Spark hands Python 10,000 rows at a time, however long they are
_PIECES_PER_BATCH = 512
FETCH_BYTES = 4 << 20  # far below a gRPC message, and small beside a 1 GB heap


class Piece(NamedTuple):
    source: int  # which value this is a piece of
    piece: int
    pieces: int  # how many the value has
    checksum: int  # of the whole value
    data: bytes


def as_pieces(source: int, value: bytes) -> RecordBatches:
    checksum, starts = zlib.crc32(value), range(0, len(value), PIECE_BYTES)
    for first in range(0, len(starts), _PIECES_PER_BATCH):
        pieces = [
            Piece(source, number, len(starts), checksum, value[start : start + PIECE_BYTES])
            for number, start in enumerate(starts[first : first + _PIECES_PER_BATCH], first)
        ]
        yield pa.record_batch(list(zip(*pieces, strict=True)), schema=_ARROW_PIECES)


def values_in(records: RecordBatches) -> Iterator[bytes]:
    """On an executor, the values in a partition whose rows are grouped by source. One is held at a time."""
    rows = (row for batch in records for row in zip(*(column.to_pylist() for column in batch.columns), strict=True))
    return _joined(map(Piece._make, rows))


def fetch(pieces: DataFrame, n_bytes: int) -> list[bytes]:
    """On the driver, the values in order. Large ones come a partition at a time, so they never fill the JVM's heap."""
    if n_bytes <= FETCH_BYTES:
        rows = pieces.collect()
    else:
        rows = pieces.repartition(-(-n_bytes // FETCH_BYTES), "piece").toLocalIterator()
    return list(_joined(sorted(map(Piece._make, rows), key=attrgetter("source"))))


def _joined(pieces: Iterable[Piece]) -> Iterator[bytes]:
    for _, group in groupby(pieces, attrgetter("source")):
        ordered = sorted(group, key=attrgetter("piece"))
        value = b"".join(piece.data for piece in ordered)
        if {piece.checksum for piece in ordered} != {zlib.crc32(value)}:
            raise ValueError("Data that came through Spark is incomplete, or mixes two attempts of a task.")
        yield value


@contextmanager
def cached(pieces: DataFrame) -> Iterator[DataFrame]:
    """Keep the rows on the executors' disks for the length of the block. Spark recomputes any that are lost."""
    # Spark shares a cache between equal plans, so one of two fits in threads would release the other's rows.
    pieces = pieces.where(F.lit(uuid4().hex).isNotNull())
    with suppress(PySparkException):  # a serverless session has no cache, and so recomputes them all
        pieces.persist(StorageLevel.DISK_ONLY)
    try:
        yield pieces
    finally:
        with suppress(PySparkException):
            pieces.unpersist()
