"""What the stages of the PyTorch models share."""

from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from itertools import chain
from typing import Any

from sparkwalk.cluster.machine import reused_memory
from sparkwalk.errors import InputError
from sparkwalk.settings import Settings
from sparkwalk.stages.run import Run
from sparkwalk.stages.workers import Worker, on_workers
from sparkwalk.store.folder import Facts, Files, key_of
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.vectors import Vectors, VectorWriter

Work = Callable[[VectorWriter, Worker], tuple[Files, list[float]]]
"""Gives one worker's files, and the loss over time."""


def require_torch(model: str) -> None:
    if find_spec("torch") is None:
        raise InputError(f"--model {model} needs PyTorch. Install sparkwalk[torch].")


def plan_of(settings: Settings, examples: int) -> tuple[int, int, int, float, int]:
    """The arguments of a `Plan`."""
    deep, train = settings.deep, settings.train
    return (
        examples,
        deep.batch_size,
        deep.epochs_for(train.model, examples),
        settings.first_rate,
        settings.run.seed,
    )


def train_deep(run: Run, graph: Graph, inputs: list[Any], facts: Facts, work: Work) -> Vectors:
    settings = run.settings
    inputs = [graph.manifest.key, *inputs, asdict(settings.train), asdict(settings.deep), settings.run.seed]

    def build(folder: Location) -> tuple[Files, Facts]:
        write = VectorWriter(folder, graph, key_of("train", inputs))

        def task(worker: Worker) -> tuple[Files, list[float]]:
            with reused_memory():
                return work(write, worker)

        results, trained = on_workers(run, graph, folder, run.checkpoints("train", inputs), task)
        files = {kind: list(chain(*(own.get(kind, []) for own in results))) for kind in results[0]}
        return files, trained | facts | {"space": write.space}

    return Vectors(run.stage("train", inputs, build), graph)
