"""The threads that the driver uses while it chooses and weighs chains. The model does not depend on their number."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from threadpoolctl import ThreadpoolController

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

_MAX_THREADS = 4
_FEW_ROWS = 4096  # with fewer, the threads would mostly wait for the GIL
_allowed = ContextVar("allowed", default=_MAX_THREADS)


@contextmanager
def at_most(n_threads: int) -> Iterator[None]:
    """Limit the threads of the fits that are run inside."""
    token = _allowed.set(n_threads)
    try:
        yield
    finally:
        _allowed.reset(token)


class _SerialBlas:
    """Holds the linear algebra library at one thread, since the way in which it splits a product changes the rounding.

    That limit is the whole process's, so the first fit to begin sets it and the last to end lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._limit, self._n_fits, self._n_threads = threading.Lock(), ExitStack(), 0, 1

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> int:
        """Returns this fit's share of the threads that the library was allowed."""
        with self._lock:
            if not self._n_fits:
                self._n_threads = min((blas["num_threads"] for blas in self._libraries.info()), default=_MAX_THREADS)
                self._limit.enter_context(self._libraries.limit(limits=1))
            self._n_fits += 1
            return self._n_threads // self._n_fits

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._n_fits -= 1
            if not self._n_fits:
                self._limit.close()


_serial_blas = _SerialBlas()


@contextmanager
def parallel_map(n_rows: int) -> Iterator[Map]:
    """A `map` that takes over the linear algebra library's threads."""
    with _serial_blas as available:
        n_threads = min(available, _allowed.get(), _MAX_THREADS)
        if n_threads <= 1 or n_rows < _FEW_ROWS:
            yield map
        else:
            with ThreadPoolExecutor(n_threads) as pool:
                yield pool.map
