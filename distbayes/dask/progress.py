"""Watching a pass on Dask, whose tasks report as they go."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from uuid import uuid4

from ..core.contracts.progress import Meter, is_watched, watch
from .cluster import current_client

_meters: dict[str, Meter] = {}  # of the passes that are being watched


@contextmanager
def reports_to(meter: Meter) -> Iterator[Callable[[int, int], None]]:
    """Watch a pass. Gives the function by which its tasks, wherever they run, add to `meter`."""
    topic, client = f"distbayes-{uuid4().hex}", current_client() if is_watched() else None
    if is_watched():
        _meters[topic] = meter
    if client:
        client.subscribe_topic(topic, lambda event: meter.add(*event[1]))
    try:
        with watch(meter):
            yield partial(_report, topic, client is not None)
    finally:
        _meters.pop(topic, None)
        if client:
            client.unsubscribe_topic(topic)


def _report(topic: str, as_event: bool, rows: int, tasks: int) -> None:
    if as_event:
        from distributed import get_worker

        get_worker().log_event(topic, (rows, tasks))
    elif topic in _meters:
        _meters[topic].add(rows, tasks)
