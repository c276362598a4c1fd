"""The pieces of a task graph that every kind of Dask input shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import dask
from dask.delayed import Delayed
from dask.system import CPU_COUNT

from ..core.aggregate import Aggregate, State, merge_all
from ..core.data.schema import Schema

_FAN_IN = 4  # a merge holds this many states at once


def shared(value: Any) -> Delayed:
    """`value` as one node of the graph, however many tasks use it. Unlike scattered data, it survives a worker."""
    return dask.delayed(value, name=f"{type(value).__name__.lower()}-{uuid4().hex}", traverse=False)


def n_tasks() -> int:
    """How many tasks keep every core busy. Each may hold a large state, so there are no more."""
    client: Any = getattr(dask.base.get_scheduler(), "__self__", None)
    if not hasattr(client, "nthreads"):
        return dask.config.get("num_workers", None) or CPU_COUNT
    # Two a core even out unequal workers. An adaptive cluster has none until there are tasks.
    return 2 * sum(client.nthreads().values()) or 64


@dataclass(frozen=True)
class DaskDataset:
    schema: Schema
    partial_states: Callable[[Delayed], list[Delayed]]  # given the aggregate

    def aggregate(self, aggregate: Aggregate[State]) -> State:
        node = shared(aggregate)
        states = self.partial_states(node)
        while len(states) > 1:
            groups = (states[start : start + _FAN_IN] for start in range(0, len(states), _FAN_IN))
            states = [dask.delayed(merge_all)(node, *group) if len(group) > 1 else group[0] for group in groups]
        return states[0].compute()
