"""Score a typed graph's links one relation at a time, and take the mean."""

import math
from collections.abc import Callable
from statistics import fmean
from typing import TypeVar

from sparkwalk.engine.run import Run
from sparkwalk.evaluate.holdout import NothingToHideError
from sparkwalk.evaluate.results import SAMPLE, STANDARD_ERROR, Scores, across
from sparkwalk.store.graph import Graph
from sparkwalk.store.stage import Facts

R = TypeVar("R")


def each_relation(run: Run, graph: Graph, work: Callable[[Graph], R]) -> dict[str, R]:
    """By name, for `--relation` or else for all that have an edge to test on. An untyped graph's has the name ""."""
    named = run.settings.evaluate.relation
    if named or len(graph.relations) < 2:
        graph = graph.focused(named)
        return {graph.relation["name"] if graph.relation else "": work(graph)}
    results, failures = {}, []
    for name in (relation["name"] for relation in graph.relations):
        try:
            results[name] = work(graph.focused(name))
        except NothingToHideError as error:
            failures.append(f"{name}: {error}")
    if not results:
        raise NothingToHideError(" ".join(failures))
    return results


def mean_scores(by_name: dict[str, Scores]) -> Scores:
    """Each relation counts the same. Its own scores stand under `relations`."""
    every = list(by_name.values())
    if "" in by_name:
        return every[0]
    scores = across(every, fmean) | {
        "relations": {name: across([own], fmean) for name, own in by_name.items()}
    }
    if sampled := [own for own in every if SAMPLE in own]:
        errors = [own[STANDARD_ERROR] for own in sampled]
        scores[STANDARD_ERROR] = across(errors, lambda own: math.hypot(*own) / len(every))
        scores[SAMPLE] = across([own[SAMPLE] for own in sampled], sum)
    return scores


def total_facts(splits: list[Facts]) -> Facts:
    return {
        name: (any if isinstance(value, bool) else sum)(own[name] for own in splits)
        for name, value in splits[0].items()
    }
