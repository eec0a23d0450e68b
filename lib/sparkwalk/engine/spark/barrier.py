"""Launch the workers of a training run together, and connect them."""

import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import numpy as np
import psutil
import pyarrow as pa
from pyspark import BarrierTaskContext
from pyspark.sql import SparkSession

from sparkwalk.engine.blas import one_thread
from sparkwalk.engine.shape import Shape
from sparkwalk.engine.spark.failures import carried, supervised
from sparkwalk.engine.spark.meeting import Meeting, sealed_afterwards
from sparkwalk.engine.spark.signals import Signals
from sparkwalk.engine.spark.tasks import RESULT, numbered, pack, unpack
from sparkwalk.engine.transport import Transport
from sparkwalk.errors import SparkwalkError
from sparkwalk.store.location import Location

R = TypeVar("R")


def launch(spark: SparkSession, shape: Shape, scratch: Location, work: Callable[[Transport], R]) -> list[R]:
    """Call `work(transport)` on every worker, and give the results by rank."""

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for _ in batches:
            pass
        if not signals.wanted:
            return
        context = BarrierTaskContext.get()
        rank = context.partitionId()
        host = context.getTaskInfos()[rank].address.rpartition(":")[0]
        address = "127.0.0.1" if shape.local else socket.gethostbyname(host)
        meeting = Meeting(rank, address, _interface(address), shape.timeout, context.allGather)
        # An error must fail the task: that is what makes Spark end the workers that wait for it, and try again.
        with (
            carried(),
            _connect(shape.transport, meeting) as transport,
            signals.sent(pulse=rank == 0),
            one_thread(),
        ):
            result = work(transport)
        yield pack(result)

    with Signals(scratch, shape.workers, shape.timeout) as signals:
        # Spark retries a failed barrier stage only if another follows it.
        stage = numbered(spark, shape.workers).mapInArrow(task, RESULT, barrier=True).repartition(1)
        return unpack(supervised(spark, stage.collect, signals.check, 0.5 if scratch.can_rename else 5))


@contextmanager
def _connect(kind: str | None, meeting: Meeting) -> Iterator[Transport]:
    # Both import PyTorch, which a single worker does without.
    if kind == "horovod":
        from sparkwalk.engine.spark.horovod import connect
    else:
        from sparkwalk.engine.spark.torch import connect
    with ExitStack() as stack:
        with sealed_afterwards():
            transport = stack.enter_context(connect(meeting))
            # Each rank hears from every other, so that no connection is still to be made.
            transport.exchange(np.zeros(transport.size, np.int32), np.ones(transport.size, np.int64))
        yield transport


def _interface(address: str) -> str:
    """Gloo listens on the interface that it is given, and on no other."""
    wanted = "127.0.0.1" if address.startswith("127.") else address
    for name, addresses in psutil.net_if_addrs().items():
        if any(entry.address == wanted for entry in addresses):
            return str(name)
    raise SparkwalkError(f"No network interface has this executor's address {address}. Set SPARK_LOCAL_IP.")
