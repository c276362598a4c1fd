"""A bar for each pass that takes a while, in a terminal or notebook."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from itertools import count

from ..core.contracts.progress import Meter, observed_by

_DELAY, _INTERVAL = 1.0, 0.25  # seconds before a bar appears, and between its updates

Draw = Callable[[float | None, str], None]  # given the share that is done, if known, and a caption


def showing(wanted: bool) -> AbstractContextManager[None]:
    """Number the passes made inside, and show them if that is wanted and somebody can see them."""
    numbers, is_shown = count(1), wanted and (_in_notebook() or (sys.stderr and sys.stderr.isatty()))
    return observed_by((lambda meter: _bar(f"Pass {next(numbers)}", meter)) if is_shown else None)


@contextmanager
def _bar(title: str, meter: Meter) -> Iterator[None]:
    started, finished = time.monotonic(), threading.Event()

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
