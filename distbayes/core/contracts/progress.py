"""How far a pass has come. The core and the backends only report that; whoever observes it may draw a bar."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Meter:
    """How far a pass has come. Backends add to it from any thread."""

    total_rows: int | None = None
    total_tasks: int | None = None
    rows: int = 0
    tasks: int = 0
    refresh: Callable[["Meter"], None] | None = None  # updates the meter, for an engine that must be polled
    _lock: Any = field(default_factory=threading.Lock)

    def add(self, rows: int, tasks: int) -> None:
        with self._lock:
            self.rows, self.tasks = self.rows + rows, self.tasks + tasks

    def share(self) -> float | None:
        """The part that is done, by rows or by tasks, or None if neither is known yet."""
        measures = (self.rows, self.total_rows), (self.tasks, self.total_tasks)
        shares = [done / total for done, total in measures if done and total]
        return min(max(shares), 1.0) if shares else None


Observer = Callable[[Meter], AbstractContextManager[None]]  # entered for the length of each pass

_observer: ContextVar[Observer | None] = ContextVar("observer", default=None)


@contextmanager
def observed_by(observer: Observer | None) -> Iterator[None]:
    token = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(token)


def is_watched() -> bool:
    return _observer.get() is not None


def watch(meter: Meter) -> AbstractContextManager[None]:
    """Show `meter` to the observer, if there is one, while the body makes a pass."""
    observer = _observer.get()
    return observer(meter) if observer else nullcontext()
