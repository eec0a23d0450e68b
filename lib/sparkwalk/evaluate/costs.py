"""What an evaluation is expected to take, besides partitioning and embedding its graph.

The seconds are of one core, and are fitted to generated graphs of 20,000 to a million nodes, in 128 dimensions.
"""

import math

from sparkwalk.engine.costs import Cost, Size
from sparkwalk.engine.shape import Resources
from sparkwalk.evaluate import bounds
from sparkwalk.models.table import MODELS
from sparkwalk.settings import Settings

_SURVEY_SECONDS_PER_EDGE = 1.5e-7
_SPLIT_SECONDS_PER_EDGE = 3e-7
_READ_SECONDS_PER_BYTE = 1.2e-9
_RENUMBER_SECONDS_PER_ROW = 8e-7
_LINK_SECONDS_PER_FEATURE = 4.5e-8
"""For all four operators."""
_BASELINE_SECONDS_PER_EDGE = 1e-7
_RANK_SECONDS_PER_PAIR = 1.6e-8
"""For the model and three baselines."""
_SHORTLIST_SECONDS = 3.5e-4
_FIT_SECONDS = 1.5
_FITTED_QUERIES = 16_000
_CLASS_SECONDS_PER_FEATURE = 2e-7
"""With some tens of classes."""

_TASK_BYTES = 1e8
"""What a task holds of a few shards' edges, or of a block of scores."""
_OPERATORS = 4


def evaluation_costs(
    kind: str, size: Size, settings: Settings, resources: Resources, labelled: int | None = None
) -> list[Cost]:
    """The split, if there is one, and the scores, for one repeat. Unless told, it takes all nodes to be `labelled`."""
    width = settings.train.dimensions * MODELS[settings.train.model].width
    if kind == "links":
        costs = [_split_cost(size, resources), _links_cost(size, width, resources)]
    elif kind == "classes":
        costs = [_classes_cost(size, width, labelled or size.nodes, settings, resources)]
    else:
        hides = settings.evaluate.hides
        costs = [_split_cost(size, resources)] * hides + [_ranking_cost(size, width, settings, resources)]
    return [cost._replace(seconds=cost.seconds + resources.stage_seconds) for cost in costs]


def uses_ranker(kind: str, settings: Settings) -> bool:
    return kind == "ranking" and settings.evaluate.hides and settings.evaluate.score in (None, "ranker")


def ranker_cost(size: Size, settings: Settings, resources: Resources, embedding: list[Cost]) -> Cost:
    """`embedding` has the costs of partitioning and embedding such a graph, which each inner split does again."""
    inner, rounds = [_split_cost(size, resources), *embedding], bounds.inner_rounds(size.edges)
    queries = rounds * min(size.nodes, _FITTED_QUERIES) + min(size.nodes, bounds.queries_for(size.nodes))
    own = _FIT_SECONDS + queries * _SHORTLIST_SECONDS / resources.cores
    seconds = own + rounds * sum(cost.seconds for cost in inner)
    largest = max(inner, key=lambda cost: cost.memory)
    return Cost("ranker", seconds, largest.memory, rounds * sum(cost.disk for cost in inner), largest.remedy)


def _scored_edges(size: Size) -> int:
    return size.edges if size.edges <= bounds.MOST_EDGES else 2 * bounds.SAMPLED_EDGES


def _split_cost(size: Size, resources: Resources) -> Cost:
    """One task finds the forest."""
    seconds = size.edges * (_SURVEY_SECONDS_PER_EDGE + _SPLIT_SECONDS_PER_EDGE / resources.cores)
    memory = 40 * size.nodes + min(100 * size.edges, _TASK_BYTES)
    disk = 6 * size.edges + 10 * _scored_edges(size)
    return Cost("split", seconds, memory, disk, "give it more")


def _links_cost(size: Size, width: int, resources: Resources) -> Cost:
    """A task holds the vectors of the pairs' nodes, and the features of half the pairs."""
    pairs, tasks = 2 * _scored_edges(size), min(_OPERATORS, resources.cores)
    fitting = pairs * width * _LINK_SECONDS_PER_FEATURE / tasks
    reading = 4 * size.nodes * width * _READ_SECONDS_PER_BYTE
    seconds = (
        size.nodes * _RENUMBER_SECONDS_PER_ROW + reading + fitting + size.edges * _BASELINE_SECONDS_PER_EDGE
    )
    memory = 4 * width * (min(size.nodes, pairs) + pairs / 2) * resources.sharing(tasks)
    return Cost("score", seconds, memory + 8 * size.nodes, 5 * pairs, "lower --dimensions")


def _ranking_cost(size: Size, width: int, settings: Settings, resources: Resources) -> Cost:
    """It takes every node to rank and be ranked, which overstates a small bipartite graph."""
    queries, hidden = min(size.nodes, bounds.queries_for(size.nodes)), settings.evaluate.hide * size.edges
    pairs, passes = queries * size.nodes, 0
    tasks = min(size.shards, resources.cores)
    if queries < size.nodes:
        passes = min(size.shards, math.ceil(pairs / bounds.RANKED_PAIRS_PER_TASK))
        tasks = min(tasks, passes)
    reading = (
        2
        * passes
        * (4 * size.nodes * width * _READ_SECONDS_PER_BYTE + size.edges * _BASELINE_SECONDS_PER_EDGE)
    )
    seconds = (
        pairs * _RANK_SECONDS_PER_PAIR + reading
    ) / tasks + hidden * _RENUMBER_SECONDS_PER_ROW / resources.cores
    memory = (min(20 * pairs / size.shards, _TASK_BYTES) + 20 * size.nodes) * resources.sharing(tasks)
    return Cost("score", seconds, memory, 10 * hidden, "give it more")


def _classes_cost(size: Size, width: int, labelled: int, settings: Settings, resources: Resources) -> Cost:
    """The repeats run side by side, so this is one's share of the time."""
    most = labelled if labelled <= bounds.MOST_LABELLED else bounds.SAMPLED_NODES
    training = [min(most, ratio * labelled) for ratio in settings.evaluate.train_ratio or (0.1, 0.5)]
    tasks = min(settings.evaluate.repeats or 10, resources.cores)
    reading = 4 * size.nodes * width * _READ_SECONDS_PER_BYTE
    seconds = (reading + sum(training) * width * _CLASS_SECONDS_PER_FEATURE) / tasks
    memory = 4 * width * (min(labelled, 2 * most) + max(training)) + 40 * labelled
    return Cost("score", seconds, memory * resources.sharing(tasks), 0, "lower --dimensions")
