"""Pass shards by torch.distributed, over Gloo."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
import torch
from torch import distributed

from sparkwalk.engine.spark.meeting import Meeting
from sparkwalk.engine.transport import Transport, exchange_as_words


class _Torch:
    def __init__(self) -> None:
        self.rank: int = distributed.get_rank()
        self.size: int = distributed.get_world_size()

    def pass_on(self, shard: np.ndarray) -> Callable[[], np.ndarray]:
        received = np.empty_like(shard)
        transfers = [
            distributed.irecv(torch.from_numpy(received), (self.rank + 1) % self.size),
            distributed.isend(torch.from_numpy(shard), (self.rank - 1) % self.size),
        ]

        def wait() -> np.ndarray:
            for transfer in transfers:
                transfer.wait()
            return received

        return wait

    def add_up(self, values: np.ndarray) -> np.ndarray:
        total = values.copy()
        distributed.all_reduce(torch.from_numpy(total))
        return total

    def exchange(self, rows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def all_to_all(words: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            theirs = np.empty_like(sizes)
            distributed.all_to_all_single(torch.from_numpy(theirs), torch.from_numpy(sizes))
            received = np.empty(theirs.sum(), np.int32)
            distributed.all_to_all_single(
                *map(torch.from_numpy, (received, words)), theirs.tolist(), sizes.tolist()
            )
            return received, theirs

        return exchange_as_words(rows, counts, all_to_all)


@contextmanager
def connect(meeting: Meeting) -> Iterator[Transport]:
    timeout, first = timedelta(seconds=meeting.timeout), meeting.rank == 0
    # Left to itself, the store would listen on every interface.
    listener = socket.create_server((meeting.address, 0)) if first else None
    hosts, port = meeting.introduce(listener.getsockname()[1] if listener else None)
    size = len(hosts)
    # Before PyTorch 2.8, only the store that does without libuv takes a given socket.
    handle = listener.detach() if listener else None
    store = distributed.TCPStore(
        hosts[0], port, size, first, timeout, master_listen_fd=handle, use_libuv=False
    )
    os.environ["GLOO_SOCKET_IFNAME"] = meeting.interface
    distributed.init_process_group("gloo", store=store, rank=meeting.rank, world_size=size, timeout=timeout)
    try:
        yield _Torch()
        distributed.barrier()
    finally:
        distributed.destroy_process_group()
