"""Choosing columns and rows of files for the executors to read themselves."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pyspark.sql import SparkSession

from ...core.reading.discovery import Paths
from ...core.reading.files import File
from ...core.reading.formats import open_csv, open_delta, open_parquet
from .errors import plain_errors
from .pieces import PIECE_BYTES, PIECES, RecordBatches, as_pieces, cached, fetch
from .scan import SparkScanSource
from .transport import Parcel

_MAX_TASKS = 1000


def scan_parquet(
    spark: SparkSession,
    path: Paths,
    *,
    columns: Sequence[str] | None = None,
    filters: Sequence[Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> SparkScanSource:
    """Parquet files, to pass to `fit` or `transform` in place of a DataFrame. This is many times faster.

    The parameters are those of `distbayes.dask.scan_parquet`, and choose the same rows. The files are opened with
    fsspec, on the driver and the executors, so Hadoop's settings and credentials do not apply.
    """
    return SparkScanSource(spark, open_parquet(path, columns, filters, storage_options))


def scan_csv(
    spark: SparkSession,
    path: Paths,
    *,
    columns: Sequence[str] | None = None,
    filters: Sequence[Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> SparkScanSource:
    """As `scan_parquet`, for CSV or TSV files. The `options` are the other keywords of `distbayes.dask.scan_csv`.

    This reads the files once, to settle their types and count their rows.
    """
    on_executors = partial(map_on_executors, spark)
    return SparkScanSource(spark, open_csv(path, columns, filters, storage_options, map_files=on_executors, **options))


def scan_delta(
    spark: SparkSession,
    path: Paths,
    *,
    version: int | None = None,
    columns: Sequence[str] | None = None,
    filters: Sequence[Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> SparkScanSource:
    """As `scan_parquet`, for one version of a Delta table, by default the latest.

    The driver needs `distbayes[delta]`. Spark needs no Delta connector.
    """
    return SparkScanSource(spark, open_delta(path, columns, filters, storage_options, version=version))


def map_on_executors(spark: SparkSession, function: Callable[[File], Any], files: list[File]) -> list[Any]:
    """The result of a function for each file, in order."""
    parcel = Parcel(spark, (function, files))

    def call(records: RecordBatches) -> RecordBatches:
        own_function, own_files = parcel.open()
        for number in (number for batch in records for number in batch["id"].to_pylist()):
            yield from as_pieces(number, pickle.dumps(own_function(own_files[number])))

    tasks = spark.range(len(files), numPartitions=min(len(files), _MAX_TASKS))
    with plain_errors(), cached(tasks.mapInArrow(call, PIECES)) as results:
        return [pickle.loads(value) for value in fetch(results, results.count() * PIECE_BYTES)]
