"""Choose how to search: exactly, or by an index, and with what effort."""

from dataclasses import dataclass

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.kernels.nearest import NONE
from sparkwalk.predict.index import EFFORTS, Index, Searcher, build_index
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.search import Found, Queries, queries_of, search_exactly
from sparkwalk.store.stage import Facts, Stage

EXACT_PAIRS = 2**32
MOST_EXACT_PAIRS = 2**37
"""Beyond, the search is approximate even if it misses its aim."""
ROUGH_PAIRS = 2**30

_SAMPLE = 1000
_AIM = 0.97
"""Above the 0.95 that is promised, by several standard errors of the sample."""
_ROUGH_EFFORT = 1
_SLOW_SHARE = 0.25
"""If a query must read more of the index, an exact search is about as quick."""


@dataclass(frozen=True)
class Tuning(Stage):
    NAME = "tune"

    effort: int
    """The least that meets the aim on a sample, or the last."""
    share: float | None
    """Of the index, that a query reads; None if the aim is not met."""
    recall: float
    """On a second sample."""


@dataclass(frozen=True)
class Search:
    pool: Pool
    index: Index | None = None
    effort: int = 0
    recall: float | None = None
    """On a sample."""

    @property
    def facts(self) -> Facts:
        measured = {} if self.recall is None else {"recall": self.recall}
        return {"search": "approximate" if self.index else "exact", **measured}

    def find(self, queries: Queries, k: int) -> Found:
        if self.index:
            return Searcher(self.pool, self.index)(queries, k, self.effort)
        return search_exactly(self.pool, queries, k)


def rough_search(run: Run, pool: Pool, queries: float) -> Search:
    """For so many queries, where near nodes will do for the nearest."""
    if _is_exact(run, queries * pool.size, ROUGH_PAIRS):
        return Search(pool)
    return Search(pool, build_index(run, pool), _ROUGH_EFFORT)


def tuned_search(run: Run, pool: Pool, queries: int, k: int, links: bool = True) -> Search:
    """For new `links`; or else for the nodes that are nearest to the pool's own."""
    if _is_exact(run, queries * pool.size, EXACT_PAIRS):
        return Search(pool)
    index = build_index(run, pool)
    inputs = [index.key, k, links, links and pool.vectors.graph.focus]
    tuning = run.stage(
        Tuning, inputs, lambda _: run.engine.map(lambda _: _tune(pool, index, k, links), [0])[0]
    )
    useful = tuning.share is not None and (tuning.share <= _SLOW_SHARE or run.settings.predict.search)
    return (
        Search(pool, index, tuning.effort, tuning.recall)
        if useful or queries * pool.size > MOST_EXACT_PAIRS
        else Search(pool)
    )


def _is_exact(run: Run, pairs: float, most: int) -> bool:
    return (run.settings.predict.search or ("exact" if pairs <= most else "approximate")) == "exact"


def _tune(pool: Pool, index: Index, k: int, links: bool) -> Tuning:
    graph, search = pool.vectors.graph, Searcher(pool, index)
    sources = Pool(pool.vectors, pool.scorer, graph.end_types[0] if links else pool.node_type)

    def asking(shard: int) -> Queries:
        if links:
            return queries_of(graph, pool.scorer, shard, sources.members(shard))
        return Queries.alone(*sources.candidates(shard))

    # Nodes are dealt into shards by degree, so a few shards stand for all.
    shards = range(min(graph.shards, -(-2 * _SAMPLE * graph.shards // sources.size)))
    queries = Queries.together(list(map(asking, shards)))
    order = np.random.default_rng(0).permutation(len(queries.nodes))[: 2 * _SAMPLE]
    truth = search_exactly(pool, queries.some(order), k)

    def recall(half: int, effort: int) -> float:
        found = search(queries.some(order[half::2]), k, effort)
        return _recall(found, Found(truth.scores[half::2], truth.nodes[half::2]))

    for effort in EFFORTS:
        if (met := recall(0, effort) >= _AIM) or (effort > 2 and search.share_read(effort) >= _SLOW_SHARE):
            break
    return Tuning(effort, search.share_read(effort) if met else None, recall(1, effort))


def _recall(found: Found, truth: Found) -> float:
    """A node that ties with the last of the true ones, within rounding, is as good."""
    lowest = truth.scores[:, -1:]
    hits = (found.nodes != NONE) & (found.scores >= lowest - 1e-6 * np.maximum(1, np.abs(lowest)))
    return float(hits.sum() / max(1, np.count_nonzero(truth.nodes != NONE)))
