"""Watching a pass on Spark, which tells how many tasks have finished."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark.sql import SparkSession

from ...core.contracts.progress import Meter, is_watched, watch
from .session import is_connect


@contextmanager
def watching(spark: SparkSession) -> Iterator[None]:
    """The bar follows the stage with the most tasks, which is the one that reads the rows."""
    meter = Meter()

    def note(stages: list[tuple[int, int]]) -> None:
        meter.total_tasks, meter.tasks = max([(meter.total_tasks or 0, meter.tasks), *stages])

    def ask(meter: Meter) -> None:
        tracker = spark.sparkContext.statusTracker()
        stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
        note([(stage.numTasks, stage.numCompletedTasks) for stage in stages if stage])

    def listen(stages: Any, **details: Any) -> None:
        note([(stage.num_tasks, stage.num_completed_tasks) for stage in stages or ()])

    if listening := is_watched() and is_connect(spark):
        spark.registerProgressHandler(listen)
    else:
        meter.refresh = ask
    try:
        with watch(meter):
            yield
    finally:
        if listening:
            spark.removeProgressHandler(listen)
