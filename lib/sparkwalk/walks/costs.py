"""What walking and sampling are expected to take, and the route that follows from it."""

import math

from sparkwalk.engine.costs import Cost, Size
from sparkwalk.engine.shape import Resources
from sparkwalk.kernels.noise import GROUP
from sparkwalk.settings import Settings, WalkSettings
from sparkwalk.walks.table import WALKS

PART_BYTES = 2**28

# Seconds of one core.
_PER_TABLED_EDGE = 1.6e-7
_PER_STEP = 3e-8
_PER_EXCHANGED_STEP = 2e-7
_PER_STORED_PAIR = 3e-8

_STAGES_PER_EXCHANGE = 0.3


def walk_parts(size: Size, settings: WalkSettings, resources: Resources) -> int:
    """Into how many parts the partitioned route cuts the graph; 0 for the replicated route."""
    tables = _table_bytes(size, settings)
    fits = tables < min(resources.memory / 2, resources.scratch * 0.8)
    if settings.route == "replicated" or (fits and not settings.route):
        return 0
    budget = min(PART_BYTES, resources.memory / resources.sharing() / 8)
    return int(min(size.shards, 2 ** max(1, math.ceil(math.log2(tables / budget)))))


def walk_cost(size: Size, settings: Settings, resources: Resources) -> Cost:
    walk, steps, tables = settings.walk, size.steps(settings), _table_bytes(size, settings.walk)
    tries = 1 if (walk.p, walk.q) == (1, 1) else 2
    if parts := walk_parts(size, walk, resources):
        waiting = walk.length * _STAGES_PER_EXCHANGE * resources.stage_seconds
        seconds = tries * (steps * _PER_EXCHANGED_STEP / resources.cores + waiting)
        memory = resources.sharing(parts) * (2 * tables / parts + 8 * size.nodes)
        return Cost(
            "walk", seconds, memory, 12 * steps + tables, "raise --shards, or give each executor fewer cores"
        )
    seconds = size.edges * _PER_TABLED_EDGE + tries**2 * steps * _PER_STEP / resources.cores
    return Cost("walk", seconds, tables, 4 * steps, "use --route partitioned")


def sample_cost(size: Size, settings: Settings, resources: Resources) -> Cost:
    stored = size.positives(settings) * (1 + settings.samples.draws / GROUP) * settings.samples.store
    seconds = (size.steps(settings) * _PER_STEP / 4 + stored * _PER_STORED_PAIR) / resources.cores
    memory = 8 * size.nodes * resources.sharing()
    return Cost("sample", seconds, memory, 12 * size.nodes + 5 * stored, "give each executor fewer cores")


def _table_bytes(size: Size, settings: WalkSettings) -> float:
    per_entry, types = (
        WALKS[str(settings.kind)].bytes_per_entry,
        set(",".join(settings.metapaths or ()).split(",")),
    )
    per_node = len(types) * (13 + per_entry) if settings.metapaths else 13
    return 2 * size.edges * per_entry + per_node * size.nodes
