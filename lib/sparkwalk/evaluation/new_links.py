"""Each node's best new links; in a bipartite graph, each source's."""

from collections.abc import Iterator

import numpy as np
from pyspark.sql import DataFrame

from sparkwalk.cluster.tasks import run_tasks, stream_tasks
from sparkwalk.evaluation.index import EFFORTS, Searcher, build_index
from sparkwalk.evaluation.scorers import Scorer
from sparkwalk.evaluation.search import FOUND, Found, Pool, Queries, search_exactly
from sparkwalk.kernels.nearest import NONE
from sparkwalk.kernels.runs import pieces
from sparkwalk.stages.naming import in_ids
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Manifest
from sparkwalk.store.vectors import Vectors

EXACT_PAIRS = 2**32
FLOATS_PER_TASK = 2**23
_SAMPLE = 1000
_AIM = 0.97
"""Above the 0.95 that is promised, by several standard errors of the sample."""


def best_links(run: Run, vectors: Vectors, scorer: Scorer, k: int) -> tuple[DataFrame, Facts]:
    """`source, target, score`; and the search, with its recall on a sample if it is approximate."""
    graph, pool = vectors.graph, Pool(vectors, scorer, target=True)
    sources, targets = (graph.nodes - graph.targets, graph.targets) if graph.own_type else (graph.nodes,) * 2
    k, search = min(k, targets), run.settings.predict.search
    index, facts = None, dict[str, object](search="exact")
    if search == "approximate" or (not search and sources * targets > EXACT_PAIRS):
        built = build_index(run, pool, scorer.width)
        with run.step("tune"):
            (tuned,) = run_tasks(run.spark, lambda _: _tune(pool, built, k), [0])
        if tuned:
            index, (effort, recall) = built, tuned
            facts = {"search": "approximate", "recall": recall}

    def find(own: range) -> Iterator[dict[str, np.ndarray]]:
        queries = _queries(pool, own)
        found = Searcher(pool, index)(queries, k, effort) if index else search_exactly(pool, queries, k)
        yield found.columns(queries)

    work = max(sources * (scorer.width + 8 * k), 0 if index else sources * targets / 2**6)
    rows = stream_tasks(run.spark, find, pieces(graph.shards, work, FLOATS_PER_TASK), FOUND)
    named = in_ids(run, graph, rows, "node", "other")
    return named.selectExpr("node AS source", "other AS target", "score"), facts


def _queries(pool: Pool, own: range) -> Queries:
    """Each is barred from itself, and from the nodes that it has an edge to."""
    graph, sources = pool.vectors.graph, Pool(pool.vectors, pool.scorer, target=False)
    parts, first = [], 0
    for shard in own:
        edges, chosen = graph.adjacency(shard), sources.members(shard)
        arcs = (edges.rows << 32 | edges.neighbour)[edges.weight > 0]
        barred = np.sort(np.concatenate([arcs, chosen << 32 | edges.nodes[chosen]]))
        spans = first + np.searchsorted(barred, np.column_stack([chosen, chosen + 1]) << 32)
        parts.append(
            (edges.nodes[chosen], pool.scorer.queries(shard)[chosen], spans, barred.astype(np.int32))
        )
        first += len(barred)
    return Queries(*map(np.concatenate, zip(*parts)))


def _tune(pool: Pool, index: Manifest, k: int) -> tuple[int, float] | None:
    """The least effort that meets the aim on one sample, if any does; and its recall on another sample."""
    graph, search = pool.vectors.graph, Searcher(pool, index)
    # Nodes are dealt into shards by degree, so a few shards stand for all.
    sources = graph.nodes - (graph.targets if graph.own_type else 0)
    queries = _queries(pool, range(min(graph.shards, -(-2 * _SAMPLE * graph.shards // sources))))
    order = np.random.default_rng(0).permutation(len(queries.nodes))[: 2 * _SAMPLE]
    truth = search_exactly(pool, queries.some(order), k)

    def recall(half: int, effort: int) -> float:
        found = search(queries.some(order[half::2]), k, effort)
        return _recall(found, Found(truth.scores[half::2], truth.nodes[half::2]))

    effort = next((effort for effort in EFFORTS if recall(0, effort) >= _AIM), None)
    return None if effort is None else (effort, recall(1, effort))


def _recall(found: Found, truth: Found) -> float:
    """A node that ties with the last of the true ones, within rounding, is as good."""
    lowest = truth.scores[:, -1:]
    hits = (found.nodes != NONE) & (found.scores >= lowest - 1e-6 * np.maximum(1, np.abs(lowest)))
    return float(hits.sum() / max(1, np.count_nonzero(truth.nodes != NONE)))
