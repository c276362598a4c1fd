"""The `distbayes` command. Nothing heavy is imported until a command runs, so that `--help` is quick."""

import atexit
import gc
import logging
import os
import signal
import sys
import warnings
from typing import Any

from .commands import app

_INTERRUPTED = 130  # Typer's exit code after Ctrl-C


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that staged files are cleaned up
    warnings.showwarning = _show_warning
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    _spare_full_collections()
    try:
        app(prog_name="distbayes")
    except SystemExit as leaving:
        if leaving.code == _INTERRUPTED:  # the output is already safe, and Python would wait for running tasks
            os._exit(_INTERRUPTED)
        raise
    except Exception as error:
        _say("Error", error)
        sys.exit(1)


def _spare_full_collections() -> None:
    """Searching the libraries' objects for garbage, as they load and again at exit, would be a third of a short run."""
    gc.set_threshold(*gc.get_threshold()[:2], 100)  # a tenth as often as by default
    atexit.register(gc.freeze)


def _show_warning(message: Any, category: type[Warning], *details: Any, **named: Any) -> None:
    if category is UserWarning:  # the others are for programmers
        _say("Warning", message)


def _say(kind: str, problem: Any) -> None:
    from ..core.data.text import printable

    lines = str(problem).strip().splitlines() or [type(problem).__name__]  # below the first, Spark prints its stack
    print(f"{kind}: {printable(lines[0])}", file=sys.stderr)
