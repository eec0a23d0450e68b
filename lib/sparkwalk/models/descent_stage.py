"""What the stages of the PyTorch models share. PyTorch itself is imported only by the workers."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from sparkwalk.engine.costs import Cost, Size
from sparkwalk.engine.machine import reused_memory
from sparkwalk.engine.run import Run
from sparkwalk.engine.shape import Resources, Shape, choose_shape
from sparkwalk.models.workers import Worker, joined_files, train_on_workers
from sparkwalk.settings import Settings
from sparkwalk.store.folder import key_of
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.stage import Files
from sparkwalk.store.vectors import Trained, Vectors, VectorWriter

Work = Callable[[VectorWriter, Worker], tuple[Files, list[float]]]
"""Gives one worker's files, and the loss over time."""

_USUAL_RATE = 0.005
_PAIRS_PER_NODE = 1e5  # about the same work, for choosing threads and workers
_SECONDS_PER_OPERATION = 4e-11


def plan_of(settings: Settings, usual_epochs: int, examples: int) -> tuple[int, int, int, float, int]:
    """The arguments of a `Plan`."""
    deep, rate = settings.deep, settings.train.rate or _USUAL_RATE
    return examples, deep.batch_size, deep.epochs_for(usual_epochs, examples), rate, settings.run.seed


def train_by_descent(
    run: Run, graph: Graph, inputs: list[Any], work: Work, layers: tuple[int, ...] = ()
) -> Vectors:
    settings = run.settings
    inputs = [graph.key, *inputs, asdict(settings.train), asdict(settings.deep), settings.run.seed]
    space = key_of(Trained.NAME, inputs)

    def build(folder: Location) -> Trained:
        def task(worker: Worker) -> tuple[Files, list[float]]:
            from sparkwalk.models.descent import torch_threads

            with reused_memory(), torch_threads(worker.team.threads):
                return work(VectorWriter(folder, graph, space), worker)

        shape = descent_shape(Size.of(graph), settings, run.resources())
        results, model = train_on_workers(run, shape, inputs, space, folder, task)
        return replace(model, layers=list(layers), names=joined_files(results))

    return Vectors(run.stage(Trained, inputs, build), graph)


def descent_shape(size: Size, settings: Settings, resources: Resources) -> Shape:
    return choose_shape(settings.cluster, resources, size.shards, size.nodes * _PAIRS_PER_NODE, 0)


def descent_cost(
    shape: Shape, resources: Resources, operations: float, held: float, disk: float, remedy: str
) -> Cost:
    """Of so many `operations` in all, where each worker has `held` bytes."""
    seconds = operations * _SECONDS_PER_OPERATION / min(shape.busy, resources.cores)
    return Cost("train", seconds, held * resources.workers_sharing(shape.workers), disk, remedy)
