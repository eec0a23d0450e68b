"""Time a function or a command, and watch the memory of all its processes."""

import math
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    peak_gb: float
    output: str
    stopped: bool


def measure(*command: object, limit: float | None = None) -> Measured:
    """A command that runs for `limit` seconds is stopped."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak, stopped = time.perf_counter(), 0, False
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        while process.returncode is None:
            peak = max(peak, tree_memory(process.pid))
            if stopped := stopped or time.perf_counter() - start > (limit or math.inf):
                kill_tree(process.pid)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode and not stopped:
            raise RuntimeError(f"{command} failed:\n{output.read()[-2000:]}{errors.read()[-2000:]}")
        return Measured(seconds, peak / 1e9, output.read(), stopped)


def tree_memory(pid: int) -> int:
    """Resident bytes. Pages that processes share count once for each, which errs against the many-process side."""
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def kill_tree(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        processes = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def best_time(work: Callable[[], object]) -> float:
    """Seconds of this thread. The first of the runs may compile."""
    times = []
    for _ in range(4):
        before = time.thread_time()
        work()
        times.append(time.thread_time() - before)
    return min(times)
