"""Fit the ranker on the graph that it will serve: hide a few of its edges, embed the rest anew, and learn to find them.

It sees nothing but that graph. In an evaluation that is the kept one, so no test edge reaches it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from sparkwalk.engine.run import Run
from sparkwalk.evaluate.bounds import INNER_SHARE, inner_rounds
from sparkwalk.evaluate.hidden import hidden_arcs
from sparkwalk.evaluate.holdout import Holdout, NothingToHideError, hold_out
from sparkwalk.evaluate.later import split_at_moment
from sparkwalk.graph.edges import EdgeRows
from sparkwalk.graph.listed import Listed
from sparkwalk.graph.timeline import Timeline, before, match_times
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.ranker.examples import write_examples
from sparkwalk.predict.ranker.lists import Neighbourhoods, neighbourhoods
from sparkwalk.predict.ranker.scoring import FEWEST_EDGES, Ranker, fit_ranker, ranking_scorer
from sparkwalk.predict.scorers import Scorer, model_scorer
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.vectors import Vectors

_FIRST_REPEAT = 1000
"""Past those of any evaluation."""


@dataclass(frozen=True)
class Origin:
    """How a model came about."""

    embed: Callable[[Run, Graph], Vectors] | str
    """Trains the same model on another graph; or else says why that cannot be done without a leak."""
    timed: EdgeRows | None
    """Rows with a `time`, among them all those of its graph."""


def ranker_for(run: Run, vectors: Vectors, origin: Origin, targets: Listed | None = None) -> Scorer:
    return ranking_scorer(run.aside(), *fitted_ranker(run, vectors, origin), _pool(vectors, targets))


def fitted_ranker(run: Run, vectors: Vectors, origin: Origin) -> tuple[Ranker, Neighbourhoods]:
    graph, without = vectors.graph, origin.embed if isinstance(origin.embed, str) else None
    timeline = match_times(run.aside(), graph, origin.timed) if origin.timed else None

    def build(folder: Location) -> Ranker:
        inner, examples, in_time = _inner_run(run.within(Ranker, inputs), graph), [], False
        for holdout, timed in _splits(inner, graph, origin.timed, timeline):
            kept, in_time = holdout.partition_kept(inner), holdout.apart
            own = None if isinstance(origin.embed, str) else origin.embed(inner, kept)
            around = neighbourhoods(inner, kept, own, match_times(inner, kept, timed) if timed else None)
            around = replace(around, weighted=served.weighted)
            arcs = holdout.split.hidden * (1 if graph.directed or graph.bipartite else 2)
            hidden, rounds = hidden_arcs(inner, holdout, kept).read, inner_rounds(graph.link_count)
            examples += write_examples(
                inner, around, _pool(own) if own else None, hidden, arcs, rounds, folder / "examples"
            )
        ranker = fit_ranker(run, examples, folder)
        (folder / "examples").discard()
        return replace(ranker, in_time=in_time, without=without)

    with run.engine.working_on("the ranker stage"):
        served = neighbourhoods(run, graph, None if without else vectors, timeline)
    inputs = [served.key, vectors.model.key, run.settings.run.seed]
    return run.stage(Ranker, inputs, build), served


def _pool(vectors: Vectors, targets: Listed | None = None) -> Pool:
    return Pool(vectors, model_scorer(vectors, "cosine"), vectors.graph.end_types[1], targets)


def _inner_run(run: Run, graph: Graph) -> Run:
    """The graph is the largest component already, if that was asked for. `--search` must not change what is learned."""
    settings = run.settings
    shards = settings.graph.shards if (settings.graph.shards or 0) <= graph.linked // 16 else None
    return run.with_settings(
        replace(
            settings,
            graph=replace(settings.graph, largest_component=False, shards=shards),
            predict=replace(settings.predict, search=None),
        )
    )


def _splits(
    run: Run, graph: Graph, timed: EdgeRows | None, timeline: Timeline | None
) -> Iterator[tuple[Holdout, EdgeRows | None]]:
    """Each with the timed rows of its kept graph. They are in time, unless that hides too little to learn from."""
    rounds, splits = inner_rounds(graph.link_count), []
    if timed and timeline:
        timed = timeline.edge_rows(run, graph, timed)
        moments = {timeline.moment(1 - INNER_SHARE * back) for back in range(1, rounds + 1)}
        for moment in sorted(own for own in moments if own is not None):
            with suppress(NothingToHideError):
                splits.append(
                    (split_at_moment(run, timed, moment, 0, True, graph.relation), before(timed, moment))
                )
        if sum(holdout.split.hidden for holdout, _ in splits) >= min(
            FEWEST_EDGES, INNER_SHARE * graph.link_count / 2
        ):
            yield from splits
            return
    for repeat in range(_FIRST_REPEAT, _FIRST_REPEAT + rounds):
        try:
            yield hold_out(run, graph, INNER_SHARE, repeat, ranking=True), timed
        except NothingToHideError:
            return
