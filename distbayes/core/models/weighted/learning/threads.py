"""The threads that the driver uses while it chooses and weighs chains."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from .regression import Map

_MAX_THREADS = 4
_FEW_ROWS = 4096  # on which Python's own work would keep the threads waiting for each other
_limiting = threading.Lock()  # the limit is the whole process's, and two fits at once would not restore it


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def parallel_map(n_rows: int) -> Iterator[Map]:
    """A `map` on as many threads as the linear algebra library may use, which meanwhile uses one.

    The way in which that library splits a product among threads would change its rounding, and so the model.
    """
    with _limiting:
        n_threads = min([_MAX_THREADS, *(library["num_threads"] for library in _blas().info())])
        with _blas().limit(limits=1):
            if n_threads == 1 or n_rows < _FEW_ROWS:
                yield map
            else:
                with ThreadPoolExecutor(n_threads) as pool:
                    yield pool.map
