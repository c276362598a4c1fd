"""What the current scheduler runs on: its client, its cores and the version that its workers have."""

from typing import Any
from weakref import WeakKeyDictionary

import dask
from dask.system import CPU_COUNT

from ..core.contracts.version import REMEDY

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


def n_tasks() -> int:
    """How many tasks keep every core busy. Each may hold a large state, so there are no more."""
    if (client := current_client()) is None:
        return dask.config.get("num_workers", None) or CPU_COUNT
    # Two a core even out unequal workers. An adaptive cluster has none until there are tasks.
    return 2 * sum(client.nthreads().values()) or 64
