"""Launch the workers of a training run together, and connect them."""

import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TypeVar

import psutil
import pyarrow as pa
from pyspark import BarrierTaskContext
from pyspark.sql import SparkSession

from sparkwalk.cluster.meeting import Meeting
from sparkwalk.cluster.resources import Shape, machine_cores
from sparkwalk.cluster.tasks import RESULT, numbered, pack, run_tasks, unpack
from sparkwalk.errors import SparkwalkError
from sparkwalk.models.transport import Alone, Transport

R = TypeVar("R")


def launch(spark: SparkSession, shape: Shape, work: Callable[[Transport, int], R]) -> list[R]:
    """Call `work(transport, threads)` on every worker, and give the results by rank."""
    if shape.workers == 1:
        return run_tasks(spark, lambda _: work(Alone(), shape.threads or machine_cores()), [0])

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for _ in batches:
            pass
        context = BarrierTaskContext.get()
        rank = context.partitionId()
        host = context.getTaskInfos()[rank].address.rpartition(":")[0]
        address = "127.0.0.1" if shape.local else socket.gethostbyname(host)
        hosts = context.allGather(address)
        meeting = Meeting(rank, hosts, _interface(address), shape.timeout, context.allGather)
        threads = shape.threads or max(1, machine_cores() // hosts.count(address))
        # An error must fail the task: that is what makes Spark end the workers that wait for it.
        with _connect(shape.transport, meeting) as transport:
            yield pack(work(transport, threads))

    return unpack(numbered(spark, shape.workers).mapInArrow(task, RESULT, barrier=True).collect())


def _connect(transport: str | None, meeting: Meeting) -> AbstractContextManager[Transport]:
    # Both import PyTorch, which a single worker does without.
    if transport == "horovod":
        from sparkwalk.cluster.horovod import connect
    else:
        from sparkwalk.cluster.torch import connect
    return connect(meeting)


def _interface(address: str) -> str:
    """Gloo listens on the interface that it is given, and on no other."""
    wanted = "127.0.0.1" if address.startswith("127.") else address
    for name, addresses in psutil.net_if_addrs().items():
        if any(entry.address == wanted for entry in addresses):
            return str(name)
    raise SparkwalkError(f"No network interface has this executor's address {address}. Set SPARK_LOCAL_IP.")
