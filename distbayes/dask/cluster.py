"""What the current scheduler runs on: its client, its cores and the version that its workers have."""

from typing import Any
from weakref import WeakKeyDictionary

import dask
from dask.system import CPU_COUNT

from ..core.contracts.version import REMEDY

_TASKS_TO_GROW = 64
_VALUES_PER_TASK = 500_000_000  # a few seconds of work, which is what an adaptive cluster aims to give a core
_MAX_TASKS_BY_SIZE = 1000

_checked_workers: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()  # by client


def require_same_version() -> None:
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


def n_tasks(n_values: int) -> int:
    """How many tasks to share out this many values among. Each may hold a large state, so there are few.

    A cluster that scales does so by the tasks that wait, so those cannot be only as many as its present cores.
    """
    if (client := current_client()) is None:
        return dask.config.get("num_workers", None) or CPU_COUNT
    for_cores = 2 * sum(client.nthreads().values())  # two each even out unequal workers
    for_growth = _TASKS_TO_GROW if _is_adaptive(client) or not for_cores else 1
    return max(for_cores, for_growth, min(n_values // _VALUES_PER_TASK, _MAX_TASKS_BY_SIZE))


def _is_adaptive(client: Any) -> bool:
    """Dask has no public way to tell. Where this misses, as for a client given an address, size alone adds tasks."""
    return getattr(client.cluster, "_adaptive", None) is not None
