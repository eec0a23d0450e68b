"""Keep BLAS and OpenMP on one thread while tasks run: they must not take other tasks' cores, nor sum in an order
that depends on them."""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import psutil
import threadpoolctl

_lock = threading.Lock()
_limits = ExitStack()
_users = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so it is lifted only when the last of several runs is done with it."""
    global _users
    with _lock:
        _users += 1
        for get_threads, set_threads in _pools(len(sys.modules)):
            if (threads := get_threads()) > 1:
                set_threads(1)
                _limits.callback(set_threads, threads)
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()


@lru_cache(1)
def _pools(modules: int) -> list[tuple[Callable[[], int], Callable[[int], object]]]:
    """The search takes milliseconds, and can find something new only after an import."""
    if hasattr(threadpoolctl, "ThreadpoolController"):
        found = threadpoolctl.ThreadpoolController().lib_controllers
        return [(library.get_num_threads, library.set_num_threads) for library in found]
    # Databricks 15.4 and 16.4 have threadpoolctl 2, which fails on their own NumPy's OpenBLAS.
    loaded = [ctypes.CDLL(own.path) for own in psutil.Process().memory_maps() if "/libopenblas" in own.path]
    return [
        (library[f"openblas_get_num_threads{suffix}"], library[f"openblas_set_num_threads{suffix}"])
        for library in loaded
        for suffix in ("", "64_")
        if hasattr(library, f"openblas_set_num_threads{suffix}")
    ]
