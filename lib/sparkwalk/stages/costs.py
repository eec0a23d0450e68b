"""The cost model: each stage's time, memory and disk, and the choices that follow from them.

The constants are fitted to the runs of `benchmarks/scale.py`; docs/sizing.md sets the two side by side.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from sparkwalk.cluster.resources import Resources
from sparkwalk.cluster.shape import Shape, choose_shape
from sparkwalk.kernels.noise import GROUP
from sparkwalk.settings import Settings, WalkSettings
from sparkwalk.store.graph import Graph, default_shards

ROWS_PER_TASK = 2_000_000
"""Of the partition stage."""

_PART_BYTES = 2**28
_PAIRS_PER_DEEP_NODE = 1e5  # about the same work, for choosing threads and workers
_SHARED = 0.4  # the work of a pair of noise, whose rows are shared, beside a positive's

# Seconds of one core.
_PER_EDGE, _PER_TABLED_EDGE = 3.5e-6, 1.6e-7
_PER_STEP = 3e-8
_PER_EXCHANGED_STEP = 2e-7
_PER_PAIR, _PER_PAIR_DIMENSION = 5e-9, 6.5e-11
_PER_FETCHED_FLOAT, _PER_MEETING = 8.3e-10, 4.4e-9
_PER_OPERATION = 4e-11
# Seconds, however many cores.
_PER_STAGE, _PER_EXCHANGE = 1.0, 0.3


class Size(NamedTuple):
    nodes: int
    edges: int
    shards: int

    @staticmethod
    def of(graph: Graph) -> "Size":
        return Size(graph.nodes, graph.pairs, graph.shards)

    @staticmethod
    def about(nodes: int, edges: int, settings: Settings) -> "Size":
        return Size(nodes, edges, settings.graph.shards or default_shards(nodes))


class Cost(NamedTuple):
    stage: str
    seconds: float
    memory: float
    """Bytes of data on the fullest executor."""
    disk: float
    """Bytes in `OUT`, at most."""
    remedy: str
    """For a lack of memory."""


@dataclass(frozen=True)
class Forecast:
    """What the stages are expected to take. The times hold within a factor of about two."""

    nodes: int
    edges: int
    cores: int
    workers: int
    route: str | None
    costs: list[Cost]
    memory: float
    """Bytes that an executor has."""
    free_disk: float | None
    """None on an object store."""


def walk_parts(size: Size, settings: WalkSettings, offer: Resources) -> int:
    """Into how many parts the partitioned route cuts the graph; 0 for the replicated route."""
    tables = _table_bytes(size, settings)
    fits = tables < min(offer.memory / 2, offer.scratch * 0.8)
    if settings.route == "replicated" or (fits and not settings.route):
        return 0
    budget = min(_PART_BYTES, offer.memory / offer.executor_cores / 8)
    return int(min(size.shards, 2 ** max(1, math.ceil(math.log2(tables / budget)))))


def training_shape(size: Size, settings: Settings, offer: Resources) -> Shape:
    if settings.train.is_deep:
        return choose_shape(settings.cluster, offer, size.shards, size.nodes * _PAIRS_PER_DEEP_NODE, 0)
    pairs, model = _positives(size, settings), 2 * _vector_bytes(size, settings)
    return choose_shape(settings.cluster, offer, size.shards, pairs, model)


def stage_costs(size: Size, settings: Settings, offer: Resources) -> list[Cost]:
    model, vectors = settings.train.model, _vector_bytes(size, settings)
    learning = _deep(size, settings, offer) if settings.train.is_deep else _grid(size, settings, offer)
    walking = [] if model == "sdne" else [_walk(size, settings, offer), _sample(size, settings, offer)]
    if model == "hlane":
        initial = replace(settings, train=replace(settings.train, model=settings.hlane.initial))
        walking = stage_costs(size, initial, offer)[1:-1] if settings.hlane.initial_is_model else []
    publishing = Cost("publish", vectors / 2e9, 0, vectors * (1 + (model == "gevi-v1")), "")
    costs = [_partition(size, offer), *walking, learning, publishing]
    return [cost._replace(seconds=cost.seconds + _PER_STAGE) for cost in costs]


def _partition(size: Size, offer: Resources) -> Cost:
    memory = 200 * size.edges / size.shards * min(offer.executor_cores, size.shards)
    exchanges = 100 * size.edges * (size.edges > ROWS_PER_TASK)
    disk = 10 * size.edges + 24 * size.nodes + exchanges
    return Cost("partition", size.edges * _PER_EDGE / offer.cores, memory, disk, "raise --shards")


def _walk(size: Size, settings: Settings, offer: Resources) -> Cost:
    walk, steps, tables = settings.walk, _steps(size, settings), _table_bytes(size, settings.walk)
    tries = 1 if (walk.p, walk.q) == (1, 1) else 2
    if parts := walk_parts(size, walk, offer):
        seconds = tries * (steps * _PER_EXCHANGED_STEP / offer.cores + walk.length * _PER_EXCHANGE)
        memory = min(offer.executor_cores, parts) * (2 * tables / parts + 8 * size.nodes)
        return Cost(
            "walk", seconds, memory, 12 * steps + tables, "raise --shards, or give each executor fewer cores"
        )
    seconds = size.edges * _PER_TABLED_EDGE + tries**2 * steps * _PER_STEP / offer.cores
    return Cost("walk", seconds, tables, 4 * steps, "use --route partitioned")


def _sample(size: Size, settings: Settings, offer: Resources) -> Cost:
    stored = _positives(size, settings) * (1 + settings.samples.draws / GROUP) * settings.samples.store
    seconds = (_steps(size, settings) * _PER_STEP / 4 + stored * 6 * _PER_PAIR) / offer.cores
    memory = 8 * size.nodes * offer.executor_cores
    return Cost("sample", seconds, memory, 12 * size.nodes + 5 * stored, "give each executor fewer cores")


def _grid(size: Size, settings: Settings, offer: Resources) -> Cost:
    shape, samples, model = (
        training_shape(size, settings, offer),
        settings.samples,
        2 * _vector_bytes(size, settings),
    )
    busy = min(shape.workers * shape.threads, size.shards, offer.cores)
    seconds = _grid_work(size, settings) / busy

    visits = _steps(size, settings) / settings.episodes_for(size.shards)
    seats = settings.pairs_per_visit * settings.samples.draws / GROUP
    episode = 0 if samples.store else visits * (4 + (12 + 4 * seats) / shape.workers)
    expanded = 8 * visits * settings.pairs_per_visit / shape.workers
    pairs = 0 if samples.store else min(expanded, shape.threads * settings.cluster.pair_memory * 2**20)
    memory = math.ceil(shape.workers / offer.executors) * (
        model / shape.workers + episode + pairs + 32 * size.nodes
    )
    remedy = max(
        (model / shape.workers, "raise --workers, each on an executor of its own, or lower --dimensions"),
        (episode, "raise --episodes"),
        (pairs, "lower --pair-memory"),
    )[1]
    checkpoints = min(3, seconds // max(1, settings.cluster.checkpoint_interval))
    return Cost("train", seconds, memory, model * (1 + checkpoints), remedy)


def _grid_work(size: Size, settings: Settings) -> float:
    """In each episode a node meets every shard, and its two rows come from memory if it has a pair there."""
    pairs, dimensions = _positives(size, settings), settings.train.dimensions
    meetings = settings.episodes_for(size.shards) * size.shards * size.nodes
    fetched = (
        2 * dimensions * meetings * -math.expm1(-pairs * (1 + settings.samples.draws / GROUP) / meetings)
    )
    arithmetic = (
        pairs * (1 + settings.samples.draws * _SHARED) * (_PER_PAIR + _PER_PAIR_DIMENSION * dimensions)
    )
    return arithmetic + fetched * _PER_FETCHED_FLOAT + meetings * _PER_MEETING


def _deep(size: Size, settings: Settings, offer: Resources) -> Cost:
    shape, model, batch = (
        training_shape(size, settings, offer),
        settings.train.model,
        settings.deep.batch_size,
    )
    examples, vectors = (
        size.nodes * settings.deep.epochs_for(model, size.nodes),
        _vector_bytes(size, settings),
    )
    held: float
    if model == "sdne":
        width = settings.sdne.layers[0]
        columns = min(
            size.nodes, settings.sdne.zero_columns(size.nodes) + 2 * batch * size.edges / size.nodes
        )
        operations, held = 6 * columns * width, 24 * size.nodes * width + 100 * size.edges
        disk, remedy = vectors + 16 * size.nodes * width, "lower the first of --layers"
    else:  # the attributes and the labels are not known yet
        operations, held = 200 * settings.train.dimensions**2, 3 * vectors / shape.workers
        disk, remedy = 3 * vectors, "raise --workers"
    seconds = examples * operations * _PER_OPERATION / min(shape.workers * shape.threads, offer.cores)
    return Cost("train", seconds, held * math.ceil(shape.workers / offer.executors), disk, remedy)


def _table_bytes(size: Size, settings: WalkSettings) -> float:
    return 2 * size.edges * {"node2vec": 24, "rw": 16}.get(str(settings.kind), 12) + 13 * size.nodes


def _vector_bytes(size: Size, settings: Settings) -> float:
    return 4 * size.nodes * settings.train.dimensions


def _steps(size: Size, settings: Settings) -> float:
    return size.nodes * settings.walk.per_node * settings.walk.length


def _positives(size: Size, settings: Settings) -> float:
    return _steps(size, settings) * settings.pairs_per_visit
