"""What the machine that runs this process has to offer."""

import ctypes
import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

LIBRARY_BYTES = 2**29
"""What Python takes before any data, with PyTorch."""

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4


def machine_cores() -> int:
    """Within the quota of any container."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def machine_memory() -> int:
    """Bytes, within the limits of any container."""
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([int(psutil.virtual_memory().total), *(limit for (limit,) in limits)])


def own_gpu() -> int:
    """Which of this machine's GPUs to use."""
    if "pyspark" not in sys.modules:
        return 0
    from sparkwalk.engine.spark.allotment import task_gpu

    return task_gpu()


@cache
def _limits(controller: str, *files: str) -> list[list[int]]:
    """The numbers in those files, of each control group of this process that sets them. Version 2 has no controller."""
    groups, found = Path("/proc/self/cgroup"), []
    for line in groups.read_text().splitlines() if groups.exists() else []:
        _, controllers, path = line.split(":", 2)
        for group in [Path(path), *Path(path).parents] if controller in controllers.split(",") else []:
            with suppress(OSError, ValueError):  # absent, or `max`
                texts = [Path(f"/sys/fs/cgroup/{controller}/{group}/{name}").read_text() for name in files]
                found.append(list(map(int, " ".join(texts).split())))
    return [numbers for numbers in found if min(numbers) > 0]


def free_scratch() -> int:
    return shutil.disk_usage(scratch_folder()).free


def scratch_folder() -> str:
    """Spark deletes its local folders when the executor ends."""
    folder = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
    return folder if os.path.isdir(folder) else tempfile.gettempdir()


@contextmanager
def reused_memory() -> Iterator[None]:
    """Stop glibc from handing large blocks back to the system. Taking them again can be half of a PyTorch step."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "malloc_trim"):
        yield
        return
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:
        libc.mallopt(_MMAP_MAX, 2**16)
        libc.mallopt(_TRIM_THRESHOLD, 2**25)
        libc.malloc_trim(0)
