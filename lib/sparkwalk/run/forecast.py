"""Say what a run will take before it starts, and refuse what cannot fit."""

import shutil
from dataclasses import replace
from functools import partial

from sparkwalk.engine.costs import Cost, Forecast, Size, in_bytes
from sparkwalk.engine.run import Run
from sparkwalk.engine.shape import Resources
from sparkwalk.errors import InputError
from sparkwalk.graph.partition import partition_cost
from sparkwalk.models import refresh
from sparkwalk.models.defaults import initial_settings
from sparkwalk.models.grid_costs import start_cost
from sparkwalk.models.table import MODELS
from sparkwalk.run.gates import scored_kinds
from sparkwalk.run.suitability import refuse_untestable
from sparkwalk.settings import Settings
from sparkwalk.store.copies import EdgeCopy
from sparkwalk.store.location import Location
from sparkwalk.walks.costs import sample_cost, walk_cost, walk_parts

STAGES = ("partition", "walk", "sample", "train", "publish")
"""Those that a command can stop after."""
_FORECAST = (*STAGES[:3], "features", "warm", "start", *STAGES[3:])

_KEY_BYTES = 64
"""For each node, in a join."""
_COPIED_PER_SECOND = 5e8
_FEATURE_SECONDS_PER_NODE, _NODES_PER_PART = 6e-5, 40_000
"""To weigh, reduce and match about 50 features of each. A forecast does not read them."""
_WARM_SECONDS_PER_ENTRY, _WARM_SECONDS_PER_EDGE = 8e-8, 4e-7
"""To match the earlier vectors and measure their drift, and to compare the two graphs."""


def expect(run: Run, edges: EdgeCopy, last: str, evaluation: str | None = None) -> None:
    """The forecast comes before the first long stage that has to be built, and leaves out those that are finished."""
    _choose_engine(run, edges)
    run.before_work[:] = [partial(forecast, run, edges, last=last, evaluation=evaluation)]


def forecast(run: Run, edges: EdgeCopy, first: str, last: str, evaluation: str | None = None) -> Forecast:
    """For the stages from `first` to `last`, and an `evaluation`'s own. The listener hears of it."""
    _choose_engine(run, edges)
    settings, resources = run.settings, run.resources()
    size = Size.about(edges.about_nodes, edges.usable, settings)
    wanted = _FORECAST[_FORECAST.index(first) if first in _FORECAST else 0 : _FORECAST.index(last) + 1]
    if "train" not in wanted:  # so the workers need not be there yet
        settings = replace(settings, cluster=replace(settings.cluster, workers=1))
    cold = replace(settings, warm=replace(settings.warm, start=None))  # as wherever edges are hidden
    if settings.warm.start:
        settings = refresh.shortened(settings, size.shards, 0)
    costs = [cost for cost in stage_costs(size, settings, resources) if cost.stage in wanted]
    if evaluation:
        refuse_untestable(settings, edges, evaluation)
        costs = _with_evaluation(costs, evaluation, size, cold, resources, len(edges.relations))
    elif (first, last) == ("partition", "publish"):
        embedding = costs[:-1]
        for kind in scored_kinds(settings.gates):
            costs[-1:-1] = [
                own
                for own in _with_evaluation(embedding, kind, size, cold, resources, len(edges.relations))
                if own not in embedding
            ]
    walks = any(cost.stage == "walk" for cost in costs)
    result = Forecast(
        size.nodes,
        size.edges,
        resources.cores,
        MODELS[settings.train.model].shape(size, settings, resources).workers,
        ("partitioned" if walk_parts(size, settings.walk, resources) else "replicated") if walks else None,
        costs,
        resources.memory,
        _free_disk(run.folder.location),
    )
    run.listener.expects(result)
    _refuse_excess(result, run)
    return result


def stage_costs(size: Size, settings: Settings, resources: Resources) -> list[Cost]:
    vectors = size.vector_bytes(settings) * MODELS[settings.train.model].width
    publishing = Cost("publish", vectors / _COPIED_PER_SECOND, 0, vectors, "")
    costs = [partition_cost(size, resources), *_learning_costs(size, settings, resources), publishing]
    return [cost._replace(seconds=cost.seconds + resources.stage_seconds) for cost in costs]


def _with_evaluation(
    costs: list[Cost], kind: str, size: Size, settings: Settings, resources: Resources, relations: int
) -> list[Cost]:
    """Where edges are hidden, the model is that of the kept ones, which are partitioned again."""
    from sparkwalk.evaluate.bounds import class_repeats
    from sparkwalk.evaluate.costs import evaluation_costs, ranker_cost, uses_ranker
    from sparkwalk.evaluate.links import HIDDEN_SHARE

    *split, score = evaluation_costs(kind, size, settings, resources)
    learns_labels = MODELS[settings.train.model].labels
    by_ratio = kind == "classes" and not settings.evaluate.split_path
    times = settings.evaluate.repeats or (class_repeats(learns_labels) if by_ratio else 1)
    if kind == "links" and relations and not settings.evaluate.relation:  # each is split and embedded in turn
        times *= relations

    def repeated(own: list[Cost]) -> list[Cost]:
        return [cost._replace(seconds=times * cost.seconds, disk=times * cost.disk) for cost in own]

    first = [cost for cost in costs if cost.stage == "partition"]
    if by_ratio and not learns_labels:  # the repeats share one model
        return [*costs, *repeated([score])]
    if not split:
        return first + repeated([*costs[len(first) :], score])
    hidden = 0 if settings.evaluate.test_path else HIDDEN_SHARE if kind == "links" else settings.evaluate.hide
    kept = size._replace(edges=round(size.edges * (1 - hidden)))
    embedding = stage_costs(kept, settings, resources)[:-1]
    ranker = [ranker_cost(kept, settings, resources, embedding)] if uses_ranker(kind, settings) else []
    return first + repeated([*split, *embedding, *ranker, score])


def _learning_costs(size: Size, settings: Settings, resources: Resources) -> list[Cost]:
    model, initial = MODELS[settings.train.model], initial_settings(settings)
    costs = _learning_costs(size, initial, resources) if initial else []
    costs += (
        [walk_cost(size, settings, resources), sample_cost(size, settings, resources)] if model.walk else []
    )
    if model.features == "reduced":
        seconds = (
            size.nodes * _FEATURE_SECONDS_PER_NODE / min(resources.cores, 1 + size.nodes // _NODES_PER_PART)
        )
        costs.append(Cost("features", seconds, 0, 3 * size.vector_bytes(settings), ""))
    if settings.warm.start:
        seconds = (
            size.vector_bytes(settings) / 4 * _WARM_SECONDS_PER_ENTRY + size.edges * _WARM_SECONDS_PER_EDGE
        )
        disk = 2 * size.vector_bytes(settings) + 8 * size.edges
        costs.append(Cost("warm", seconds, 0, disk, ""))
    if model.starts_cold(settings):
        costs.append(start_cost(size, settings, resources))
    return [*costs, model.cost(size, settings, resources)]


def _choose_engine(run: Run, edges: EdgeCopy) -> None:
    """By the largest tables that a later stage may join: the vectors, and the keys."""
    run.engines.allow_for(edges.about_nodes * (4 * run.settings.train.dimensions + _KEY_BYTES))
    run.engines.allow_for(16 * edges.rows)


def _refuse_excess(expected: Forecast, run: Run) -> None:
    for cost in expected.costs:
        if cost.memory > expected.memory:
            raise InputError(
                f"The {cost.stage} stage needs about {in_bytes(cost.memory)} on an executor, which has "
                f"{in_bytes(expected.memory)}: {cost.remedy}. If it has more, say so with --worker-memory."
            )
    disk = sum(cost.disk for cost in expected.costs)
    if expected.free_disk is not None and disk > expected.free_disk:
        largest = max(expected.costs, key=lambda cost: cost.disk).stage
        stored = largest == "sample" and run.settings.samples.store
        remedy = "lower --walks-per-node or --walk-length" if largest == "walk" else "lower --dimensions"
        raise InputError(
            f"The run needs about {in_bytes(disk)} in {run.folder.location}, which has {in_bytes(expected.free_disk)} "
            f"free: {'drop --store-samples' if stored else remedy}, or make room."
        )


def _free_disk(place: Location) -> int | None:
    if place.root:
        return None
    while not place.exists():
        place = place.parent
    usage = shutil.disk_usage(place.path)
    return usage.free if usage.total else None  # a mounted object store may report no size
