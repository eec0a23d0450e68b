"""Say what a run will take before it starts, and refuse what cannot fit."""

import shutil
from dataclasses import replace

from sparkwalk.errors import InputError
from sparkwalk.models import refresh
from sparkwalk.stages.costs import Forecast, Size, stage_costs, training_shape, walk_parts
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts
from sparkwalk.store.location import Location

STAGES = ("partition", "walk", "sample", "train", "publish")


def forecast(run: Run, edges: Facts, first: str, last: str, models: int = 1) -> Forecast:
    """For the stages from `first` to `last`, given what was read of the edges. The listener hears of it."""
    settings, offer = run.settings, run.offer()
    size = Size.about(edges["about_nodes"], edges["usable"], settings)
    if settings.warm.start:
        settings = refresh.shortened(settings, size.shards, 0)
    wanted = STAGES[STAGES.index(first) if first in STAGES else 0 : STAGES.index(last) + 1]
    if "train" not in wanted:  # so the workers need not be there yet
        settings = replace(settings, cluster=replace(settings.cluster, workers=1))
    costs = [cost for cost in stage_costs(size, settings, offer) if cost.stage in wanted]
    costs = [cost._replace(seconds=models * cost.seconds, disk=models * cost.disk) for cost in costs]
    walks = any(cost.stage == "walk" for cost in costs)
    result = Forecast(
        size.nodes,
        size.edges,
        offer.cores,
        training_shape(size, settings, offer).workers,
        ("partitioned" if walk_parts(size, settings.walk, offer) else "replicated") if walks else None,
        costs,
        offer.memory,
        _free_disk(run.folder.location),
    )
    run.listener.expects(result)
    _refuse_excess(result, run)
    return result


def in_bytes(number: float) -> str:
    power = min(4, max(2, (len(str(int(number))) - 1) // 3))
    return f"{number / 1000**power:,.1f} {'MGT'[power - 2]}B"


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
