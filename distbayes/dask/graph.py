"""The pieces of a task graph that every kind of Dask input shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

import dask
from dask.delayed import Delayed
from dask.system import CPU_COUNT

from ..core.aggregate import Aggregate, Reporting, State, merge_all
from ..core.data.schema import Schema
from ..core.progress import Meter, is_watched, watch
from ..core.version import REMEDY

_FAN_IN = 2  # a merge holds this many states at once, beside its result
_MEMORY_HINT = "If the workers ran out of memory, lower max_table_size: each thread needs four times the tables."
_checked_workers: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()  # by client
_meters: dict[str, Meter] = {}  # of the passes that are being watched


def shared(value: Any) -> Delayed:
    """`value` as one node of the graph, however many tasks use it. Unlike scattered data, it survives a worker."""
    _require_same_version()
    return dask.delayed(value, name=f"{type(value).__name__.lower()}-{uuid4().hex}", traverse=False)


def _require_same_version() -> None:
    def installed() -> str:  # a local function travels by value, so it runs where distbayes is missing
        try:
            return "distbayes " + __import__("distbayes").__version__
        except ImportError:
            return "no distbayes"

    if (client := current_client()) is None or _checked_workers.get(client) == (workers := set(client.nthreads())):
        return
    found = {f"worker at {address}": own for address, own in client.run(installed, on_error="ignore").items()}
    for place, own in (found | {"scheduler": client.run_on_scheduler(installed)}).items():
        if own != installed():
            raise ImportError(f"The Dask {place} has {own}, but this process has {installed()}. {REMEDY}")
    _checked_workers[client] = workers


def current_client() -> Any:
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    return client if hasattr(client, "nthreads") else None


def n_tasks() -> int:
    """How many tasks keep every core busy. Each may hold a large state, so there are no more."""
    if (client := current_client()) is None:
        return dask.config.get("num_workers", None) or CPU_COUNT
    # Two a core even out unequal workers. An adaptive cluster has none until there are tasks.
    return 2 * sum(client.nthreads().values()) or 64


@dataclass(frozen=True)
class DaskDataset:
    schema: Schema
    partial_states: Callable[[Delayed], list[Delayed]]  # given the aggregate
    n_rows: int | None = None  # if known

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        meter = Meter(self.n_rows)
        with reports_to(meter) as report:
            node = shared(Reporting(aggregate, report))
            states = self.partial_states(node)
            meter.total_tasks = len(states)
            while len(states) > 1:
                groups = (states[start : start + _FAN_IN] for start in range(0, len(states), _FAN_IN))
                states = [dask.delayed(merge_all)(node, *group) if len(group) > 1 else group[0] for group in groups]
            try:
                return states[0].compute()
            except Exception as error:
                if type(error).__name__ == "KilledWorker":  # which would take `distributed` to import
                    error.add_note(_MEMORY_HINT)
                raise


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
