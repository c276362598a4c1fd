"""Warnings about rows, which arise wherever the rows are. A backend carries them from its workers to the user."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Receiver = Callable[[str], None]

_receiver: ContextVar[Receiver | None] = ContextVar("receiver", default=None)


def warn(message: str) -> None:
    if receiver := _receiver.get():
        receiver(message)
    else:
        warnings.warn(message, stacklevel=3)


@contextmanager
def warnings_to(receiver: Receiver | None) -> Iterator[None]:
    """Hand the body's warnings to `receiver`. Unlike `warnings.catch_warnings`, this affects no other thread."""
    token = _receiver.set(receiver)
    try:
        yield
    finally:
        _receiver.reset(token)
