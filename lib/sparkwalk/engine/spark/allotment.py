"""What Spark, and any container, allot to the task that asks."""

import os
import resource
import socket
from pathlib import Path
from typing import NamedTuple

import psutil
from pyspark import BarrierTaskContext, TaskContext

from sparkwalk.engine.machine import free_scratch, machine_cores, machine_memory, scratch_folder

SERVERLESS_BYTES = 2**30
"""Databricks' cap on each Python task."""

_TASK_LIBRARY_BYTES = 5 * 2**26
"""What a task takes before any data, without PyTorch."""


class Allotment(NamedTuple):
    host: str
    scratch: str
    """Differs from one executor to the next."""
    cores: int
    memory: int
    """The machine's, or its container's."""
    physical_memory: int
    free_disk: int
    task_memory: float | None
    """Bytes for data, where each task has a cap of its own."""


def allotment(task_memory: float | None = None) -> Allotment:
    physical = int(psutil.virtual_memory().total)
    return Allotment(
        socket.gethostname(),
        scratch_folder(),
        machine_cores(),
        machine_memory(),
        physical,
        free_scratch(),
        task_memory,
    )


def is_serverless() -> bool:
    return os.environ.get("IS_SERVERLESS", "").lower() == "true"


def task_memory(serverless: bool) -> float | None:
    """In a task. A limit on memory is the task's own if the JVM is not under it too."""
    process, rooms = psutil.Process(), []
    if serverless or is_serverless():
        rooms.append(SERVERLESS_BYTES - _TASK_LIBRARY_BYTES)
    groups = [_control_groups(own) for own in process.parents() if own.name() == "java"]
    if machine_memory() < psutil.virtual_memory().total and _control_groups(process) not in groups:
        rooms.append(machine_memory() - _TASK_LIBRARY_BYTES)
    if (addresses := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        rooms.append(addresses - _TASK_LIBRARY_BYTES)  # as spark.executor.pyspark.memory sets it
    return max(min(rooms), _TASK_LIBRARY_BYTES / 4) if rooms else None


def task_gpu() -> int:
    """The GPU that Spark has given this task; with none given, the workers of one host take turns."""
    context = TaskContext.get()
    if context and (given := context.resources().get("gpu")):
        visible, address = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(","), given.addresses[0]
        return visible.index(address) if address in visible else int(address)
    if isinstance(context, BarrierTaskContext):
        hosts = [task.address.rpartition(":")[0] for task in context.getTaskInfos()]
        return hosts[: context.partitionId()].count(hosts[context.partitionId()])
    return 0


def _control_groups(process: psutil.Process) -> str:
    return Path(f"/proc/{process.pid}/cgroup").read_text()
