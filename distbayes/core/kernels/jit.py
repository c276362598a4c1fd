"""How kernels are compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features

# Without reference counting (`_nrt`), slicing an array in a hot loop is free.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}


class _OptionalCache(FunctionCache):
    """Numba's own raises at a kernel's first call if its folder cannot be written or the disk is full."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(*arguments)
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the result on disk where there is somewhere to write."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # as for a read-only install with no home
        compiled._cache = _OptionalCache(function)  # were Numba to rename this, kernels would only go uncached
    return compiled


def summing(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper whose sums may be taken in any order, so that they vectorise."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS | {"fastmath": {"contract", "reassoc"}})(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels that call it."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def read_only(array: np.ndarray) -> np.ndarray:
    """A view that is read-only, as Arrow's memory is, so that both share one compiled kernel."""
    view = array.view()
    view.flags.writeable = False
    return view


def aligned(shape: tuple[int, int], dtype: type[np.float64 | np.uint64]) -> np.ndarray:
    """An empty array in which no vector spans two cache lines."""
    memory = np.empty(shape[0] * shape[1] + 8, dtype)
    return memory[-memory.ctypes.data // 8 % 8 :][: shape[0] * shape[1]].reshape(shape)


@cache
def has_cpu_feature(name: str) -> bool:
    """Whether the processor that kernels are compiled for has a feature, by its name in LLVM."""
    chosen = numba.config.CPU_FEATURES
    return f"+{name}" in (get_host_cpu_features() if chosen is None else chosen).split(",")


def _is_first_to_compile() -> bool:
    """The processes of one installation, such as the workers of a local cluster, agree through a file in its cache."""
    try:
        folder = Path(_OptionalCache(kernel).cache_path)
        (folder / f"compiled-since-{Path(__file__).stat().st_mtime_ns}").touch(exist_ok=False)
    except (OSError, RuntimeError) as error:
        return not isinstance(error, FileExistsError)
    return True


class _CompilationNotice(event.Listener):
    """Says once why nothing seems to be happening."""

    has_compiled = False

    def on_start(self, started: Any) -> None:
        if not self.has_compiled and str(started.data["dispatcher"].py_func.__module__).startswith("distbayes."):
            self.has_compiled = True
            if _is_first_to_compile():
                logging.getLogger("distbayes").warning(
                    "distbayes is compiling its kernels for this machine. The first use of each takes a few seconds."
                )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
