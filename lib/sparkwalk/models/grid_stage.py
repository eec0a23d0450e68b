"""What the stages of the models that train on the block grid share. Each worker writes the shards that it owns."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import TypeVar

import numpy as np

from sparkwalk.engine.costs import Size
from sparkwalk.engine.run import Run
from sparkwalk.engine.team import Team
from sparkwalk.models import refresh
from sparkwalk.models.grid import Parameters, has_failed, train_grid
from sparkwalk.models.grid_costs import grid_shape, pair_bytes
from sparkwalk.models.model import Materials
from sparkwalk.models.skipgram.maths import schedule_for
from sparkwalk.models.workers import Worker, joined_files, train_on_workers
from sparkwalk.store.folder import key_of
from sparkwalk.store.location import Location
from sparkwalk.store.parts import write_matrix
from sparkwalk.store.stage import Files
from sparkwalk.store.vectors import Trained

R = TypeVar("R")

GRID_SETTINGS = ("walk.", "samples.", "train.decay", "train.start", "train.smooth", "cluster.pair_memory")


def grid_inputs(run: Run, materials: Materials) -> list[object]:
    """All that decides the result."""
    assert materials.samples
    stages = (materials.features, materials.start, materials.warm and materials.warm.start)
    return [
        materials.samples.identity,
        asdict(run.settings.train),
        *(stage and stage.key for stage in stages),
    ]


def space_of(run: Run, materials: Materials) -> str:
    return (
        materials.warm.earlier.space if materials.warm else key_of(Trained.NAME, grid_inputs(run, materials))
    )


def unwalked(materials: Materials, shard: int) -> np.ndarray:
    """The rows that no metapath led to. Unless they started from the graph, nothing has trained them."""
    sets, size = materials.samples, len(materials.graph.nodes_of(shard))
    assert sets
    return (
        sets.visits.read_counts()[shard, :size] == 0 if sets.settings.walk.metapaths else np.zeros(size, bool)
    )


def train_on_grid(
    run: Run,
    materials: Materials,
    folder: Location,
    begin: Callable[[range, Team], Parameters],
    finish: Callable[[Parameters, Team], tuple[Files, R]],
) -> tuple[Trained, list[R]]:
    """Each worker trains what `begin` gives for its shards, and stores that. `finish` may then overwrite it."""
    sets, warm, graph, settings = materials.samples, materials.warm, materials.graph, run.settings
    expanded = pair_bytes(Size.of(graph), settings, run.resources())
    assert sets

    def work(worker: Worker) -> tuple[tuple[Files, R] | None, list[float]]:
        team, shards = worker.team, worker.team.share(range(graph.shards))
        parameters = begin(shards, team)
        schedule = schedule_for(sets.visits.read_counts(), sets.episodes, settings)
        if warm:
            schedule = refresh.schedule(schedule, warm.is_new(), warm.new_share)
        losses = train_grid(parameters, sets.open(expanded), schedule, *worker)
        if has_failed(parameters, [] if warm else losses, team.transport):
            return None, [np.nan]

        def store(kind: str, matrix: np.ndarray) -> list[str]:
            def write(index: int) -> str:
                rows = matrix[index, : len(graph.nodes_of(shards[index])), : settings.train.dimensions]
                return write_matrix(folder, f"{kind}-{shards[index]:04}", rows)

            return team.map(write, range(len(shards)))

        stored = {
            "centres": store("centres", parameters.centres),
            "contexts": store("contexts", parameters.contexts),
        }
        files, result = finish(parameters, team)
        return (stored | files, result), losses

    shape = grid_shape(Size.of(graph), settings, run.resources())
    by_worker, model = train_on_workers(
        run, shape, grid_inputs(run, materials), space_of(run, materials), folder, work
    )
    files, results = zip(*filter(None, by_worker))
    return replace(model, earlier=warm.earlier.key if warm else None, names=joined_files(files)), list(
        results
    )
