"""Carrying the workers' warnings about rows to the client."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import uuid4
from weakref import WeakSet

from ..core.contracts.notices import warnings_to
from .cluster import current_client

_TOPIC = "distbayes-warnings"
_subscribed: WeakSet[Any] = WeakSet()  # clients
_warned: set[str] = set()  # predictions


def warning_the_client(task: Callable[..., Any]) -> Callable[..., Any]:
    """The same task. On a cluster, the first warning that any call of it gives is repeated on the client."""
    if (client := current_client()) is None:
        return task
    if client not in _subscribed:
        client.subscribe_topic(_TOPIC, partial(_receive, client.id))
        _subscribed.add(client)
    return partial(_run, task, partial(_send, client.id, uuid4().hex))


def _run(task: Callable[..., Any], send: Callable[[str], None], *arguments: Any) -> Any:
    with warnings_to(send):
        return task(*arguments)


def _send(client_id: str, prediction: str, message: str) -> None:
    from distributed import get_worker

    try:
        worker = get_worker()
    except ValueError:  # the lazy result is being computed without the cluster
        warnings.warn(message, stacklevel=1)
    else:
        worker.log_event(_TOPIC, (client_id, prediction, message))


def _receive(own_id: str, event: tuple[float, tuple[str, str, str]]) -> None:
    _, (client_id, prediction, message) = event
    if client_id == own_id and prediction not in _warned:
        _warned.add(prediction)
        warnings.warn(message, stacklevel=1)
