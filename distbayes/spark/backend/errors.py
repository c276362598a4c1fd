"""An executor's complaint about the data, raised as it would be on the driver.

Spark passes on only the text of a worker's traceback. An error that is not recognised there is raised as it came.
"""

import builtins
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...core.contracts.version import REMEDY

_KINDS = "ValueError|TypeError|OSError|FileNotFoundError|PermissionError|ImportError|Outgrown"
_COMPLAINT = re.compile(rf"^(?:[\w.]+\.)?({_KINDS}): (.+)$", re.MULTILINE)  # the last line of a Python traceback


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        text = str(error)
        if "No module named 'distbayes'" in text:
            raise ImportError(f"A Spark executor has no distbayes. {REMEDY}") from error
        if complaints := _COMPLAINT.findall(text):
            kind, message = complaints[-1]
            raise getattr(builtins, kind, ValueError)(message) from error
        raise
