"""Precision, MAP, recall and NDCG. Each query node ranks all the others, a shard of them at a time.

A task takes some query shards. It first scores their true pairs, and then streams every candidate shard past them,
counting the false pairs that outrank each. So it keeps nothing of size `n²`, nor even a whole row of scores.
In a large graph the queries are a sample.
"""

import math
from collections.abc import Callable
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.evaluate import bounds
from sparkwalk.evaluate.hidden import HiddenArcs, hidden_arcs
from sparkwalk.evaluate.holdout import Holdout
from sparkwalk.evaluate.results import SAMPLE, STANDARD_ERROR, Scores, portion
from sparkwalk.kernels.nearest import NONE
from sparkwalk.kernels.random import shuffled_all, stream
from sparkwalk.kernels.ranks import LEFT_OUT, count_rivals, pair_keys
from sparkwalk.kernels.runs import pieces
from sparkwalk.predict.scorers import Scorer, all_pairs, row_by_row, transposed
from sparkwalk.predict.search import Arcs, Queries, arcs_from, queries_of
from sparkwalk.store.graph import Graph
from sparkwalk.store.sets import sorted_set

CUTOFFS = (10, 100, 300, 500, 1000, 10_000)
LIST_LENGTHS = (5, 10, 20, 50, 100)
PAIRS_PER_TASK = 2**27
QUERIES_PER_TASK = 2**14
PAIRS_PER_BLOCK = 2**20

_ABOVE_ALL = np.iinfo(np.int64).max

_LIFT = np.float32(2.0**100)
"""Puts the score of any candidate above any cosine, and keeps their order."""


class _Tally(NamedTuple):
    sums: np.ndarray
    """Over the queries: average precision; then recall, and then NDCG, at each list length."""
    squares: np.ndarray
    """The sums of their squares."""
    queries: int
    best: np.ndarray | None
    """The highest keys, with the lowest bit set for a true pair; if they are wanted."""


def score_ranking(run: Run, graph: Graph, holdout: Holdout | None, scorer: Scorer, repeat: int = 0) -> Scores:
    """Rank the graph's own arcs; or, where it is the kept part of a holdout, the hidden ones.

    In a bipartite graph, the sources rank the targets. A sample of queries depends on the seed and the `repeat`.
    """
    hidden = hidden_arcs(run, holdout, graph) if holdout else None
    sources, targets = (min(graph.linked, graph.count_of(end)) for end in graph.end_types)
    if sources <= bounds.queries_for(targets):
        return _rank_all(run, graph, hidden, scorer, sources, targets)
    return _rank_sample(run, graph, hidden, scorer, targets, stream(run.settings.run.seed, "queries", repeat))


def with_baselines(scores: Scores, baselines: dict[str, Scores]) -> Scores:
    """One result. Its errors, if it has any, are laid out as its scores are."""
    figures = {
        name: {key: value for key, value in own.items() if key not in (STANDARD_ERROR, SAMPLE)}
        for name, own in baselines.items()
    }
    if STANDARD_ERROR in scores:
        errors = {name: own[STANDARD_ERROR] for name, own in baselines.items()}
        scores = scores | {STANDARD_ERROR: scores[STANDARD_ERROR] | {"baselines": errors}}
    return scores | {"baselines": figures}


def _rank_all(
    run: Run, graph: Graph, hidden: HiddenArcs | None, scorer: Scorer, sources: int, targets: int
) -> Scores:
    def task(own: range) -> _Tally:
        return _rank_shards(graph, hidden, scorer, own, lambda _, asking, __: asking, whole_graph=True)

    tasks = max(sources * targets / PAIRS_PER_TASK, sources / QUERIES_PER_TASK)
    tallies = run.engine.map(task, pieces(graph.shards, tasks, 1))
    hits = np.cumsum(_highest(*(tally.best for tally in tallies if tally.best is not None))[::-1] & 1)
    means = np.sum([tally.sums for tally in tallies], axis=0) / sum(tally.queries for tally in tallies)
    return _named(means) | {
        "precision_at": {str(k): float(hits[k - 1] / k) for k in CUTOFFS if k <= len(hits)}
    }


def _rank_sample(
    run: Run, graph: Graph, hidden: HiddenArcs | None, scorer: Scorer, target_count: int, key: np.uint64
) -> Scores:
    """Of the nodes that have a true arc. The whole graph's best pairs lie mostly outside it, so it has no precision."""

    def count(own: range) -> list[int]:
        sources = _ends(graph)[0]
        return [len(sorted_set(_true_arcs(graph, hidden, sources, shard)[0])) for shard in own]

    counts = chain(*run.engine.map(count, pieces(graph.shards, graph.pairs, 2**23)))
    firsts = list(accumulate(counts, initial=0))
    whole = firsts[-1]
    size = min(whole, bounds.queries_for(target_count))

    def drawn(shard: int, _: np.ndarray, true: Arcs) -> np.ndarray:
        return sorted_set(true[0])[
            shuffled_all(key, np.arange(firsts[shard], firsts[shard + 1]), whole) < size
        ]

    def task(own: range) -> _Tally:
        return _rank_shards(graph, hidden, scorer, own, drawn, whole_graph=False)

    tallies = run.engine.map(task, pieces(graph.shards, size * target_count, bounds.RANKED_PAIRS_PER_TASK))
    means = np.sum([tally.sums for tally in tallies], axis=0) / size
    variances = np.maximum(np.sum([tally.squares for tally in tallies], axis=0) / size - means**2, 0)
    errors = np.sqrt(variances / max(1, size - 1) * (1 - size / whole))
    sampling = {STANDARD_ERROR: _named(errors), SAMPLE: {"query_nodes": portion(size, whole)}}
    return _named(means) | {"precision_at": {}} | sampling


def _rank_shards(
    graph: Graph,
    hidden: HiddenArcs | None,
    scorer: Scorer,
    shards: range,
    choose: Callable[[int, np.ndarray, Arcs], np.ndarray],
    whole_graph: bool,
) -> _Tally:
    """`choose` gives a shard's queries, from its rows that may ask and their true arcs."""
    (sources, targets), parts, arcs, first = _ends(graph), [], [], 0
    for shard in shards:
        true = _true_arcs(graph, hidden, sources, shard)
        chosen = choose(shard, np.flatnonzero(sources[shard :: graph.shards]), true)
        rows, others = arcs_from(chosen, true)
        arcs.append((first + rows, others))
        parts.append(queries_of(graph, scorer, shard, chosen))
        first += len(chosen)
    rows, others = map(np.concatenate, zip(*arcs))
    return _rank(graph, scorer, Queries.together(parts), (rows, others), targets, whole_graph)


def _named(figures: np.ndarray) -> Scores:
    mean, *at = figures.tolist()
    return {
        "map": mean,
        "recall_at": dict(zip(map(str, LIST_LENGTHS), at)),
        "ndcg_at": dict(zip(map(str, LIST_LENGTHS), at[len(LIST_LENGTHS) :])),
    }


def _ends(graph: Graph) -> list[np.ndarray]:
    """For each node, whether it ranks; and whether it is ranked."""
    linked, types = np.arange(graph.nodes) < graph.linked, graph.by_node(graph.types_of)
    return [linked & (types == end) for end in graph.end_types]


def _true_arcs(graph: Graph, hidden: HiddenArcs | None, sources: np.ndarray, shard: int) -> Arcs:
    if hidden:
        rows, others = hidden.read(shard)
    else:
        edges = graph.links(shard)
        rows, others = edges.rows[edges.weight > 0], edges.neighbour[edges.weight > 0]
    from_source = sources[shard :: graph.shards][rows]
    return rows[from_source], others[from_source]


def _lifted(scorer: Scorer, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that the scorer puts first, in order, each as a row and a node in one number; and their scores."""
    pairs, scores = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
    for some, found in scorer.first(queries) if scorer.first else ():
        row, column = np.nonzero(found.nodes != NONE)
        pairs.append((row + some.start) << 32 | found.nodes[row, column])
        scores.append(found.scores[row, column] * _LIFT)
    order = np.argsort(np.concatenate(pairs))
    return np.concatenate(pairs)[order], np.concatenate(scores)[order]


def _true_scores(shards: int, queries: Queries, true: Arcs, candidates: Callable[[int], Any]) -> np.ndarray:
    scores, homes = np.empty(len(true[0]), np.float32), true[1] % shards
    for other in np.unique(homes):
        arcs, rows = np.flatnonzero(homes == other), candidates(other)
        for some in np.array_split(arcs, math.ceil(len(arcs) / 4096)):
            scores[some] = row_by_row(queries.rows[true[0][some]], rows[true[1][some] // shards])
    return scores


def _rank(
    graph: Graph,
    scorer: Scorer,
    queries: Queries,
    true: Arcs,
    targets: np.ndarray,
    whole_graph: bool,
) -> _Tally:
    nodes, shards, (lifted, lifted_scores) = queries.nodes, graph.shards, _lifted(scorer, queries)
    scores, true_pairs = _true_scores(shards, queries, true, scorer.candidates), true[0] << 32 | true[1]
    _, among_true, among_lifted = np.intersect1d(true_pairs, lifted, True, return_indices=True)
    scores[among_true] = lifted_scores[among_lifted]
    keys = pair_keys(scores, nodes[true[0]], true[1])
    keys, counts = keys[np.lexsort((keys, true[0]))], np.bincount(true[0], minlength=len(nodes))
    offsets, beaten = np.concatenate([[0], np.cumsum(counts)]), np.zeros(len(keys), np.int64)
    best = _highest(keys | 1) if whole_graph else None

    # The lifted pairs, and those that are no rival, get their scores apart. They are sorted by shard, and then by row.
    barred = np.repeat(np.arange(len(nodes)), np.diff(queries.spans)[:, 0]) << 32 | queries.barred
    pairs = np.concatenate([np.delete(lifted, among_lifted), true_pairs, barred])
    values = np.pad(
        np.delete(lifted_scores, among_lifted), (0, len(true_pairs) + len(barred)), constant_values=-np.inf
    )
    set_nodes = pairs & 0xFFFFFFFF
    places = set_nodes % shards * len(nodes) + (pairs >> 32)
    order = np.flatnonzero(targets[set_nodes])
    order = order[np.argsort(places[order])]
    places, set_nodes, values = places[order], set_nodes[order], values[order]

    for other in range(shards):
        chosen = np.flatnonzero(targets[other::shards])
        rows, others = transposed(scorer.candidates(other)[chosen]), graph.nodes_of(other)[chosen]
        for span in pieces(len(nodes), len(nodes) * len(others), PAIRS_PER_BLOCK):
            part, first = slice(span.start, span.stop), other * len(nodes) + span.start
            block, own = (
                all_pairs(queries.rows[part], rows),
                slice(*np.searchsorted(places, [first, first + len(span)])),
            )
            block[places[own] - first, np.searchsorted(others, set_nodes[own])] = values[own]
            high = count_rivals(block, nodes[part], others, offsets[span.start :], keys, beaten, _floor(best))
            best = _highest(best, high & ~1) if best is not None and len(high) else best

    # A true pair's rank is its place among the true ones, plus the rivals that beat it or a better one.
    ends, running = np.repeat(offsets[1:], counts), np.concatenate([[0], np.cumsum(beaten)])
    place = ends - np.arange(len(keys))
    terms = _terms(place, place + running[ends] - running[:-1], np.repeat(counts, counts))
    by_query = np.add.reduceat(terms, offsets[:-1][counts > 0], axis=1)
    return _Tally(terms.sum(axis=1), (by_query**2).sum(axis=1), by_query.shape[1], best)


def _floor(best: np.ndarray | None) -> int:
    """A key must be higher to be among the best."""
    if best is None:
        return _ABOVE_ALL
    return int(best[0]) if len(best) == CUTOFFS[-1] else LEFT_OUT


def _terms(place: np.ndarray, rank: np.ndarray, count: np.ndarray) -> np.ndarray:
    """What each true pair adds to each measure.

    From its place among its query's true ones, its rank among all, and how many true ones those are.
    """
    ideal = np.cumsum(1 / np.log2(np.arange(LIST_LENGTHS[-1]) + 2))
    recalls = [(rank <= k) / count for k in LIST_LENGTHS]
    gains = [(rank <= k) / np.log2(rank + 1) / ideal[np.minimum(count, k) - 1] for k in LIST_LENGTHS]
    return np.array([place / rank / count, *recalls, *gains])


def _highest(*keys: np.ndarray) -> np.ndarray:
    return np.sort(np.concatenate(keys))[-CUTOFFS[-1] :]
