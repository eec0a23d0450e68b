"""Pass shards by Horovod, over Gloo."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import horovod.torch as hvd
import numpy as np
import torch
from horovod.runner.http.http_server import RendezvousHandler, RendezvousHTTPServer

from sparkwalk.engine.spark.meeting import Meeting
from sparkwalk.engine.transport import Transport, exchange_as_words


class _Horovod:
    def __init__(self) -> None:
        self.rank: int = hvd.rank()
        self.size: int = hvd.size()

    def pass_on(self, shard: np.ndarray) -> Callable[[], np.ndarray]:
        splits = torch.zeros(self.size, dtype=torch.int32)
        splits[self.rank - 1] = len(shard)
        sending = hvd.alltoall_async(torch.from_numpy(shard), splits, name="shard")
        return lambda: hvd.synchronize(sending)[0].numpy()

    def add_up(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(hvd.allreduce(torch.from_numpy(values), op=hvd.Sum, name="sum").numpy())

    def exchange(self, rows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def all_to_all(words: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            received, theirs = hvd.alltoall(
                torch.from_numpy(words), torch.from_numpy(sizes).int(), name="rows"
            )
            return received.numpy(), theirs.numpy()

        return exchange_as_words(rows, counts, all_to_all)


@contextmanager
def connect(meeting: Meeting) -> Iterator[Transport]:
    # `horovod.spark.run` needs a SparkContext, and listens on every interface.
    with _rendezvous(meeting) as own_port:
        environment = _environment(meeting, *meeting.introduce(own_port))
        os.environ.update({f"HOROVOD_{name}": str(value) for name, value in environment.items()})
        hvd.init()
        transport = _Horovod()
        transport.add_up(np.zeros(1))  # after which no rank needs the server
    try:
        yield transport
    finally:
        hvd.shutdown()


@contextmanager
def _rendezvous(meeting: Meeting) -> Iterator[int | None]:
    """Rank 0's server has no authentication: it listens on one address, and only until the ranks have met."""
    if meeting.rank:
        yield None
        return
    server = RendezvousHTTPServer((meeting.address, 0), RendezvousHandler, False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()


def _environment(meeting: Meeting, hosts: list[str], port: int) -> dict[str, object]:
    rank = meeting.rank
    local_rank = hosts[:rank].count(hosts[rank])
    across = sorted(host for host in set(hosts) if hosts.count(host) > local_rank)
    return {
        "HOSTNAME": hosts[rank],
        "RANK": rank,
        "SIZE": len(hosts),
        "LOCAL_RANK": local_rank,
        "LOCAL_SIZE": hosts.count(hosts[rank]),
        "CROSS_RANK": across.index(hosts[rank]),
        "CROSS_SIZE": len(across),
        "CONTROLLER": "gloo",
        "CPU_OPERATIONS": "gloo",
        "GLOO_RENDEZVOUS_ADDR": hosts[0],
        "GLOO_RENDEZVOUS_PORT": port,
        "GLOO_IFACE": meeting.interface,
        # Milliseconds. Its thread talks to the others in every cycle, and so takes time from training.
        "CYCLE_TIME": 4,
        # By default a stalled collective waits for ever.
        "GLOO_TIMEOUT_SECONDS": meeting.timeout,
        "STALL_CHECK_TIME_SECONDS": max(1, meeting.timeout // 2),
        "STALL_SHUTDOWN_TIME_SECONDS": meeting.timeout,
    }
