"""Launch the workers that train a model, and gather what they report."""

import math
from collections.abc import Callable
from typing import TypeVar

from sparkwalk.cluster.barrier import launch
from sparkwalk.cluster.resources import choose_shape, survey
from sparkwalk.errors import InputError
from sparkwalk.models.transport import Transport
from sparkwalk.stages.progress import Ticker
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location

R = TypeVar("R")

Progress = Callable[[float], None]


def on_workers(
    run: Run,
    graph: Graph,
    folder: Location,
    pairs: float,
    work: Callable[[Transport, int, Progress], tuple[R, list[float]]],
) -> tuple[list[R], Facts]:
    """`work(transport, threads, progress)` gives its result, and the loss over time, with a NaN if it diverged."""
    settings, ticker = run.settings.train, Ticker(folder / "progress")

    def task(transport: Transport, threads: int) -> tuple[R, list[float], int]:
        return *work(transport, threads, ticker if transport.rank == 0 else lambda share: None), threads

    offer = survey(run.spark)
    shape = choose_shape(run.settings.cluster, offer, graph.shards, pairs)
    with run.watching("train", ticker.folder, ticker.files):
        results, losses, threads = zip(*launch(run.spark, shape, task))
    ticker.folder.delete()
    if not all(math.isfinite(loss) for own in losses for loss in own):
        raise InputError(f"Training diverged. Lower --learning-rate from {settings.first_rate}.")
    busy = sum(threads) if settings.is_deep else min(sum(threads), graph.shards)
    return list(results), {
        "model": settings.model,
        "dimensions": settings.dimensions,
        "workers": shape.workers,
        "threads": busy,
        "transport": shape.transport,
        "idle_cores": offer.cores and max(0, offer.cores - busy),
        "loss": losses[0],
    }
