"""A bar for each pass that takes a while, where someone is watching."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from itertools import count
from typing import Any

_DELAY, _INTERVAL = 1.0, 0.25  # seconds before a bar appears, and between its updates

Draw = Callable[[float | None, str], None]  # given the share that is done, if known, and a caption

_passes: ContextVar[Iterator[int] | None] = ContextVar("passes", default=None)


@contextmanager
def showing(wanted: bool) -> Iterator[None]:
    """Number the passes made inside, and show them if that is wanted and the session is interactive."""
    token = _passes.set(count(1) if wanted and (_in_notebook() or (sys.stderr and sys.stderr.isatty())) else None)
    try:
        yield
    finally:
        _passes.reset(token)


def is_watched() -> bool:
    return _passes.get() is not None


@dataclass
class Meter:
    """How far a pass has come. Backends add to it from any thread."""

    total_rows: int | None = None
    total_tasks: int | None = None
    rows: int = 0
    tasks: int = 0
    refresh: Callable[["Meter"], None] | None = None  # for an engine that has to be asked
    _lock: Any = field(default_factory=threading.Lock)

    def add(self, rows: int, tasks: int) -> None:
        with self._lock:
            self.rows, self.tasks = self.rows + rows, self.tasks + tasks

    def share(self) -> float | None:
        measures = (self.rows, self.total_rows), (self.tasks, self.total_tasks)
        shares = [done / total for done, total in measures if done and total]
        return min(max(shares), 1.0) if shares else None


@contextmanager
def watch(meter: Meter) -> Iterator[None]:
    """Show `meter` while the body makes a pass."""
    if (passes := _passes.get()) is None:
        yield
        return
    title, started, finished = f"Pass {next(passes)}", time.monotonic(), threading.Event()

    def caption() -> str:
        return (f"{meter.rows:,} rows, " if meter.rows else "") + f"{time.monotonic() - started:.0f} s"

    def run() -> None:
        if finished.wait(_DELAY):
            return
        with (_notebook_bar if _in_notebook() else _terminal_bar)(title) as draw:
            while not finished.wait(_INTERVAL):
                if meter.refresh:
                    meter.refresh(meter)
                draw(meter.share(), caption())
            draw(1.0 if succeeded else meter.share() or 0.0, caption())

    thread, succeeded = threading.Thread(target=copy_context().run, args=[run], daemon=True), False
    thread.start()
    try:
        yield
        succeeded = True
    finally:
        finished.set()
        thread.join()


def _in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


@contextmanager
def _terminal_bar(title: str) -> Iterator[Draw]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    columns = title, BarColumn(), TaskProgressColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False, redirect_stderr=False) as bar:
        task = bar.add_task("", total=None)

        def draw(share: float | None, caption: str) -> None:
            bar.update(task, total=None if share is None else 1, completed=share or 0, description=caption)

        yield draw


@contextmanager
def _notebook_bar(title: str) -> Iterator[Draw]:
    """Plain HTML, which unlike a widget works in every front end."""
    from IPython.display import HTML, display

    def html(share: float | None, caption: str) -> HTML:
        return HTML(f"{title} <progress{'' if share is None else f' value={share:.3f}'}></progress> {caption}")

    handle = display(html(None, ""), display_id=True)
    yield lambda share, caption: handle.update(html(share, caption))
