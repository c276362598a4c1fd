"""The pieces of a task graph that every kind of Dask input shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import dask
from dask.delayed import Delayed

from ..core.contracts.aggregate import Aggregate, Reporting, State, merge_all
from ..core.contracts.progress import Meter
from ..core.data.schema import Schema
from .cluster import require_same_version
from .progress import reports_to

_FAN_IN = 2  # a merge holds this many states at once, beside its result
_MEMORY_HINT = "If the workers ran out of memory, lower max_table_size: each thread needs four times the tables."


def shared(value: Any) -> Delayed:
    """`value` as one node of the graph, however many tasks use it. Unlike scattered data, it survives a worker."""
    require_same_version()
    return dask.delayed(value, name=f"{type(value).__name__.lower()}-{uuid4().hex}", traverse=False)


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
