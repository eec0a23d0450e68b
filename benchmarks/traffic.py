"""What each of many workers receives, and how long one of its threads works.

The workers are threads of this process, joined by a counting transport. They run one at a time, and so do their own
threads, so the time is that of the work alone: it leaves out the network, and any waiting.
"""

import argparse
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import sparkwalk
from benchmarks.commands import scratch_folder
from benchmarks.datasets import generated
from benchmarks.harness import markdown
from sparkwalk.engine.local import LocalEngine
from sparkwalk.engine.transport import Transport
from sparkwalk.models.share import Share


@dataclass
class Counting:
    rank: int
    size: int
    board: list[Any]
    barrier: threading.Barrier
    turn: threading.Lock
    received: int = 0
    seconds: float = 0

    @contextmanager
    def _untimed(self) -> Iterator[None]:
        before = time.thread_time()
        yield
        self.seconds -= time.thread_time() - before

    def pass_on(self, shard: np.ndarray) -> Callable[[], np.ndarray]:
        with self._untimed():
            arrived = self._of_all(shard.copy())[(self.rank + 1) % self.size]
        self.received += arrived.nbytes
        return lambda: arrived

    def add_up(self, values: np.ndarray) -> np.ndarray:
        self.received += 2 * values.nbytes  # as in a ring
        with self._untimed():
            return np.sum(self._of_all(values.copy()), axis=0)

    def exchange(self, rows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with self._untimed():
            parts = [own[self.rank] for own in self._of_all(np.split(rows.copy(), np.cumsum(counts)[:-1]))]
            self.received += sum(part.nbytes for part in parts) - parts[self.rank].nbytes
            return np.concatenate(parts), np.array(list(map(len, parts)))

    def _of_all(self, value: Any) -> list[Any]:
        self.board[self.rank] = value
        self.turn.release()
        self.barrier.wait()
        values = list(self.board)
        self.barrier.wait()
        self.turn.acquire()
        return values

    def run(self, work: Callable[[Transport], Any]) -> Any:
        with self.turn:
            before = time.thread_time()
            result = work(self)
            self.seconds += time.thread_time() - before
        return result


class InTurn(Executor):
    """Stands in for a worker's pool of threads."""

    def __init__(self, threads: int) -> None:
        pass

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> "Future[Any]":
        future: Future[Any] = Future()
        future.set_result(work(*arguments, **options))
        return future


def train(edges: Path, workers: int, threads: int) -> tuple[list[list[Counting]], float]:
    """The workers of the start and of training, and the bytes of all walks. Each thread has a shard."""
    stages: list[list[Counting]] = []

    def launch(_: object, __: object, ___: object, work: Callable[[Transport], Any]) -> list[Any]:
        shared = [None] * workers, threading.Barrier(workers, timeout=600), threading.Lock()
        stages.append([Counting(rank, workers, *shared) for rank in range(workers)])
        with threadpool_limits(1), ThreadPoolExecutor(workers) as pool:
            return list(pool.map(lambda worker: worker.run(work), stages[-1]))

    with (
        scratch_folder() as out,
        patch.object(LocalEngine, "launch", launch),
        patch("sparkwalk.engine.team.ThreadPoolExecutor", InTurn),
        patch("sparkwalk.models.grid.ThreadPoolExecutor", InTurn),
        # Before Python 3.12, all instances share a cached property's lock, and the workers would wait for each other.
        patch.object(vars(Share)["_steps"], "lock", nullcontext(), create=True),
    ):
        shards = workers * threads if workers > 1 else None
        walks = sparkwalk.train(edges, out / "run", shards=shards, threads=threads)["walk"]
    return stages, 4 * walks["walks"] * walks["length"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10**6)
    parser.add_argument("--workers", type=int, default=32)
    parser.add_argument("--threads", type=int, default=16)
    arguments = parser.parse_args()
    nodes, workers, threads = arguments.nodes, arguments.workers, arguments.threads
    train(generated("small", 20_000).edges, 2, 2)  # so that nothing is compiled later
    edges = generated("traffic", nodes).edges
    (stages, walks), (alone, _) = train(edges, workers, threads), train(edges, 1, 1)

    figures = np.array(
        [
            (max(own.received for own in team), max(own.seconds for own in team) / threads, one.seconds)
            for team, (one,) in zip(stages, alone)
        ]
    )
    totals = figures.sum(axis=0) + np.array([walks / workers, 0, 0])
    rows = (
        [
            title,
            f"{size / nodes:,.0f}",
            f"{share:.3f}",
            f"{whole:.1f}",
            f"{whole / share / workers / threads:.0%}",
        ]
        for title, (size, share, whole) in zip(["start", "train", "both, with its walks"], [*figures, totals])
    )
    header = ["bytes received for each node", "a thread's share (s)", "one thread alone (s)", "efficiency"]
    print(markdown([f"the busiest of {workers} workers of {threads} threads", *header], rows))


if __name__ == "__main__":
    main()
