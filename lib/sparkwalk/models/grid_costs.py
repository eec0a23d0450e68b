"""What the start, and training on the block grid, are expected to take."""

import math
from dataclasses import replace

from sparkwalk.engine.costs import Cost, Size
from sparkwalk.engine.shape import Resources, Shape, choose_shape
from sparkwalk.kernels.noise import GROUP
from sparkwalk.settings import Settings

START_ROUNDS = 9

_SHARED = 0.4  # the work of a pair of noise, whose rows are shared, beside a positive's

# Seconds of one core.
_PER_PAIR, _PER_PAIR_DIMENSION = 5e-9, 6.5e-11
_PER_AVERAGED_ENTRY, _PER_WHITENED_ENTRY, _PER_WRITTEN_BYTE = 1.8e-10, 6e-11, 3e-9
_PER_FETCHED_FLOAT, _PER_MEETING = 8.3e-10, 4.4e-9


def grid_shape(size: Size, settings: Settings, resources: Resources) -> Shape:
    """A thread needs a shard of its own."""
    model = 2 * size.vector_bytes(settings)
    shape = choose_shape(settings.cluster, resources, size.shards, size.positives(settings), model)
    return replace(shape, busy=min(shape.busy, size.shards))


def grid_cost(size: Size, settings: Settings, resources: Resources) -> Cost:
    shape = grid_shape(size, settings, resources)
    finishing = _averaging(size, settings, settings.train.smooth) + _writing(4, size, settings)
    seconds = (_work(size, settings) + finishing) / min(shape.busy, resources.cores)

    model = 2 * size.vector_bytes(settings)
    episode, expanded = _episode_bytes(size, settings, shape)
    pairs = min(expanded, shape.threads * pair_bytes(size, settings, resources))
    # Smoothing comes after the last episode. It holds the worker's edges, and half a matrix.
    smoothing = (16 * size.edges + model / 4) / shape.workers * (settings.train.smooth > 0)
    memory = resources.workers_sharing(shape.workers) * (
        model / shape.workers + max(episode + pairs, smoothing) + 32 * size.nodes
    )
    remedy = max(
        (model / shape.workers, "raise --workers, each on an executor of its own, or lower --dimensions"),
        (episode, "raise --episodes"),
    )[1]
    checkpoints = min(3, seconds // max(1, settings.cluster.checkpoint_interval))
    return Cost("train", seconds, memory, model * (1.5 + checkpoints) + _start_bytes(size, settings), remedy)


def pair_bytes(size: Size, settings: Settings, resources: Resources) -> int:
    """Of expanded pairs, for each thread: as many as the setting allows, and half of what training leaves free."""
    shape = grid_shape(size, settings, resources)
    held = (
        2 * size.vector_bytes(settings) / shape.workers
        + _episode_bytes(size, settings, shape)[0]
        + 32 * size.nodes
    )
    free = resources.memory / resources.workers_sharing(shape.workers) - held
    return int(min(settings.cluster.pair_memory * 2**20, max(2**20, free / 2 / shape.threads)))


def _episode_bytes(size: Size, settings: Settings, shape: Shape) -> tuple[float, float]:
    """What a worker holds of an episode, and what all its pairs would take."""
    visits = (
        size.steps(settings)
        / settings.episodes_for(size.shards)
        / shape.workers
        * (not settings.samples.store)
    )
    seats = settings.pairs_per_visit * settings.samples.draws / GROUP
    windows = 4 + 8 * (1 + settings.pairs_per_visit) * (shape.workers > 1)
    return visits * (28 + windows + 4 * seats), 8 * visits * settings.pairs_per_visit


def start_cost(size: Size, settings: Settings, resources: Resources) -> Cost:
    """A worker holds two packed matrices, and its edges."""
    shape = grid_shape(size, settings, resources)
    work = START_ROUNDS * _averaging(size, settings, 2) + _writing(0.5, size, settings)
    held = (size.vector_bytes(settings) + 32 * size.edges) / shape.workers + 128 * size.nodes
    return Cost(
        "start",
        work / min(shape.busy, resources.cores),
        resources.workers_sharing(shape.workers) * held,
        _start_bytes(size, settings),
        "raise --workers, each on an executor of its own, or lower --dimensions",
    )


def _start_bytes(size: Size, settings: Settings) -> float:
    return size.vector_bytes(settings) / 2 * (settings.train.start == "graph")


def _work(size: Size, settings: Settings) -> float:
    """In each episode a node meets every shard, and its two rows come from memory if it has a pair there."""
    pairs, dimensions, draws = size.positives(settings), settings.train.dimensions, settings.samples.draws
    meetings = settings.episodes_for(size.shards) * size.shards * size.nodes
    fetched = 2 * dimensions * meetings * -math.expm1(-pairs * (1 + draws / GROUP) / meetings)
    arithmetic = pairs * (1 + draws * _SHARED) * (_PER_PAIR + _PER_PAIR_DIMENSION * dimensions)
    return arithmetic + fetched * _PER_FETCHED_FLOAT + meetings * _PER_MEETING


def _averaging(size: Size, settings: Settings, passes: int) -> float:
    """So many passes, and then one whitening."""
    dimensions = settings.train.dimensions
    averaged, stretched = passes * 2 * size.edges * dimensions, size.nodes * dimensions**2
    return averaged * _PER_AVERAGED_ENTRY + stretched * _PER_WHITENED_ENTRY


def _writing(matrices: float, size: Size, settings: Settings) -> float:
    return matrices * size.vector_bytes(settings) * _PER_WRITTEN_BYTE
