"""Starting the engine that the options ask for, and opening DATA on it."""

import logging
import os
import posixpath
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..core.contracts.source import WritingSource
from ..core.reading.csv.format import MapFiles
from ..core.reading.formats import open_scan
from ..core.reading.scan import Scan
from .csv_options import parse_csv_options
from .options import Run


class Input(NamedTuple):
    source: WritingSource
    columns: list[str]  # all that the data holds, which unlike the features includes a named index
    locations: list[str]  # the files and folders that an output must stay clear of


@dataclass(frozen=True)
class DaskEngine:
    run: Run

    def open(self, data: str) -> Input:
        from ..dask.files import map_on_cluster
        from ..dask.scan import DaskScanSource

        return _open_path(data, self.run, DaskScanSource, map_on_cluster)


@dataclass(frozen=True)
class SparkEngine:
    """A path is scanned as it is on Dask, so that it means the same rows. Spark itself reads only a `--table`."""

    run: Run
    spark: Any

    def open(self, data: str) -> Input:
        from ..spark.backend.files import map_on_executors
        from ..spark.backend.scan import SparkScanSource

        if self.run.table:
            return self._open_table(data)
        return _open_path(data, self.run, partial(SparkScanSource, self.spark), partial(map_on_executors, self.spark))

    def _open_table(self, name: str) -> Input:
        from ..spark.backend.filtering import filtered
        from ..spark.backend.frame import SparkFrameSource

        frame = self.spark.table(name)
        columns, files = _named(frame.columns), [unquote(file) for file in frame.inputFiles()]
        source = SparkFrameSource(filtered(frame, self.run.terms)).select(columns)
        return Input(source, columns, [*files, *{posixpath.dirname(file) for file in files}])


def _open_path(path: str, run: Run, source_of: Callable[[Scan], WritingSource], map_files: MapFiles) -> Input:
    options = parse_csv_options(run.csv_options)
    scan = open_scan(path, run.terms, run.storage, csv_options=options, map_files=map_files)
    return Input(source_of(scan), _named(scan.stored_columns), [path, *scan.urls])


def _named(columns: list[str]) -> list[str]:
    return [name for name in columns if not re.fullmatch(r"__index_level_\d+__", name)]


@contextmanager
def engine_for(run: Run) -> Iterator[DaskEngine | SparkEngine]:
    if run.quiet:
        logging.getLogger("distbayes").setLevel(logging.ERROR)
    if run.engine == "spark":
        with _spark_session() as spark:
            yield SparkEngine(run, spark)
    elif run.scheduler:
        from distributed import Client

        with Client(run.scheduler):
            yield DaskEngine(run)
    else:
        yield DaskEngine(run)


def _spark_session() -> Any:
    import_module("distbayes.spark")  # which says what to install if PySpark is missing
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.appName("distbayes")
    if not {"PYSPARK_GATEWAY_PORT", "SPARK_REMOTE"} & os.environ.keys():  # neither spark-submit nor Spark Connect
        if not shutil.which("java", path=f"{home}/bin" if (home := os.environ.get("JAVA_HOME")) else None):
            raise RuntimeError(
                "--engine spark needs Java 17 or later. Install it, and put it on PATH or set JAVA_HOME."
            )
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        quiet = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": "false", "spark.ui.enabled": "false"}
        builder = builder.config(map=quiet)
    return builder.getOrCreate()
