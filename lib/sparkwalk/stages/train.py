"""Train skip-gram or GeVI on the workers, each of which writes the shards that it owns."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import chain
from typing import TypeVar

import numpy as np

from sparkwalk.cluster.tasks import run_tasks
from sparkwalk.kernels.runs import pieces
from sparkwalk.models import gevi, skipgram
from sparkwalk.models.grid import Rows, own_shards, train_grid
from sparkwalk.stages.features import FLOATS_PER_TASK, Features
from sparkwalk.stages.run import Run
from sparkwalk.stages.sample import SampleSets
from sparkwalk.stages.workers import Worker, on_workers
from sparkwalk.store.folder import Facts, Files
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_matrix, write_matrix
from sparkwalk.store.vectors import Vectors, write_vectors

R = TypeVar("R")

_SOUND = 100
"""Trained entries are about 1. A rate that is too high sends them far beyond this, though seldom to infinity."""


def train_skipgram(run: Run, sets: SampleSets) -> Vectors:
    settings, graph = run.settings, sets.graph
    inputs = [sets.identity, asdict(settings.train)]

    def build(folder: Location) -> tuple[Files, Facts]:
        def save(shard: int, centres: np.ndarray, contexts: np.ndarray) -> tuple[str, str]:
            trained = graph.nodes_of(shard) < graph.linked
            centres[~trained] = 0
            vectors = write_vectors(folder, shard, graph.ids(shard), centres, trained)
            return vectors, write_matrix(folder, f"contexts-{shard:04}", contexts)

        saved, facts = _train(
            run,
            sets,
            folder,
            inputs,
            lambda own: skipgram.first_rows(own, graph.shards, graph.rows, settings),
            save,
        )
        vectors, contexts = zip(*saved)
        return {"vectors": list(vectors), "contexts": list(contexts)}, facts

    return Vectors(run.stage("train", inputs, build), graph)


def train_gevi(run: Run, sets: SampleSets, features: Features) -> Vectors:
    settings, graph = run.settings.train, sets.graph
    inputs = [sets.identity, asdict(settings), features.manifest.key]

    def build(folder: Location) -> tuple[Files, Facts]:
        def save(shard: int, phi: np.ndarray, contexts: np.ndarray) -> tuple[str, np.ndarray, int]:
            trained = phi[contexts.any(axis=1)]
            return (
                write_matrix(folder, f"centres-{shard:04}", phi),
                trained.sum(axis=0, dtype=float),
                len(trained),
            )

        saved, facts = _train(
            run,
            sets,
            folder,
            inputs,
            lambda own: gevi.first_rows(own, graph.rows, settings.dimensions, features.read),
            save,
        )
        centres, sums, counts = zip(*saved)
        mean = np.sum(sums, axis=0) / sum(counts)

        def finish(shard: int) -> str:
            vectors = gevi.output(
                settings.model, read_matrix(folder / centres[shard]), mean, features.read(shard)
            )
            return write_vectors(folder, shard, graph.ids(shard), vectors, np.abs(vectors).sum(axis=1) > 0)

        runs = pieces(graph.shards, graph.nodes * settings.dimensions, FLOATS_PER_TASK)
        vectors = chain(*run_tasks(run.spark, lambda own: list(map(finish, own)), runs))
        facts |= {
            "dimensions": gevi.width(settings.model, settings.dimensions),
            "features": features.manifest.key,
        }
        return {"vectors": list(vectors), "centres": list(centres)}, facts

    return Vectors(run.stage("train", inputs, build), graph)


def _train(
    run: Run,
    sets: SampleSets,
    folder: Location,
    inputs: object,
    first_rows: Callable[[range], Rows],
    save: Callable[[int, np.ndarray, np.ndarray], R],
) -> tuple[list[R], Facts]:
    """Gives what `save(shard, centres, contexts)` did for each shard, in order."""
    settings, graph, dimensions = run.settings, sets.graph, run.settings.train.dimensions

    def work(worker: Worker) -> tuple[list[R], list[float]]:
        own = own_shards(graph.shards, worker.transport)
        rows, schedule = first_rows(own), skipgram.schedule(sets.visits(), sets.episodes, settings)
        losses = train_grid(rows, sets.open(), schedule, *worker)
        if not all(np.abs(shard).max() < _SOUND for shard in rows.centres):
            return [], [np.nan]
        shards = zip(own, rows.centres[:, :, :dimensions], rows.contexts[:, :, :dimensions])
        return [
            save(shard, *(side[: len(graph.nodes_of(shard))] for side in sides)) for shard, *sides in shards
        ], losses

    saved, facts = on_workers(run, graph, folder, run.checkpoints("train", inputs), work)
    return list(chain(*saved)), facts
