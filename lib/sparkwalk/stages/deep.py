"""What the stages of the PyTorch models share."""

import math
from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from itertools import chain
from typing import Any

from sparkwalk.errors import InputError
from sparkwalk.models.transport import Transport
from sparkwalk.settings import Settings
from sparkwalk.stages.run import Run
from sparkwalk.stages.workers import Progress, on_workers
from sparkwalk.store.checkpoints import Checkpoints
from sparkwalk.store.folder import Facts, Files, key_of
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.vectors import Vectors

Work = Callable[[Location, Checkpoints, Transport, int, Progress], tuple[Files, list[float]]]
"""Takes the attempt's folder and the threads; gives one worker's files, and the loss over time."""

_FEWEST_EPOCHS = {"sdne": 10, "hlane": 25}
_FEWEST_STEPS = 200
_PAIRS_PER_NODE = 1e5  # about the same work, for choosing threads and workers


def require_torch(model: str) -> None:
    if find_spec("torch") is None:
        raise InputError(f"--model {model} needs PyTorch. Install sparkwalk[torch].")


def plan_of(settings: Settings, examples: int) -> tuple[int, int, int, float, int]:
    """The arguments of a `Plan`. A small graph gets more epochs, so as to take enough steps."""
    deep = settings.deep
    epochs = deep.epochs or max(
        _FEWEST_EPOCHS[settings.train.model], math.ceil(_FEWEST_STEPS / math.ceil(examples / deep.batch_size))
    )
    return examples, deep.batch_size, epochs, settings.train.first_rate, settings.run.seed


def train_deep(run: Run, graph: Graph, inputs: list[Any], facts: Facts, work: Work) -> Vectors:
    settings = run.settings
    inputs = [graph.manifest.key, *inputs, asdict(settings.train), asdict(settings.deep), settings.run.seed]
    checkpoints = Checkpoints(
        run.folder.checkpoints(key_of("train", inputs)), settings.cluster.checkpoint_interval
    )

    def build(folder: Location) -> tuple[Files, Facts]:
        resumed, size = checkpoints.latest(), graph.nodes * _PAIRS_PER_NODE
        results, trained = on_workers(
            run, graph, folder, size, lambda *given: work(folder, checkpoints, *given)
        )
        files = {kind: list(chain(*(own.get(kind, []) for own in results))) for kind in results[0]}
        return files, trained | facts | {"resumed_at": resumed}

    vectors = Vectors(run.stage("train", inputs, build), graph)
    checkpoints.folder.delete()
    return vectors
