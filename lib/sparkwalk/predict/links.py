"""Each node's best new links; in a bipartite graph, each source's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from sparkwalk.engine.rows import Rows, generated
from sparkwalk.engine.run import Run
from sparkwalk.graph.listed import Listed
from sparkwalk.graph.nodes import with_keys
from sparkwalk.kernels.nearest import NONE, keep_best
from sparkwalk.kernels.paths import Lists
from sparkwalk.kernels.reasons import REASONS, find_reasons
from sparkwalk.kernels.runs import pieces
from sparkwalk.kernels.shortlists import BY_THREE_STEPS, POPULAR
from sparkwalk.predict.new_nodes import Encoded, NewNodes
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.ranker.candidates import rows_of
from sparkwalk.predict.ranker.lists import Neighbourhoods, neighbourhoods
from sparkwalk.predict.ranker.scoring import Ranking
from sparkwalk.predict.search import Found, Queries, queries_of
from sparkwalk.predict.searching import Search, rough_search, tuned_search
from sparkwalk.store.graph import Graph
from sparkwalk.store.ids import SIDES, Ids
from sparkwalk.store.stage import Facts

FLOATS_PER_TASK = 2**23
RANKED_PER_TASK = 2500

_BECAUSE = [f"because_{index}" for index in range(REASONS)]

Asked = tuple[pa.Array, Queries]
"""Some sources' keys, and their queries."""
Reasons = Callable[[Queries, np.ndarray, np.ndarray], dict[str, np.ndarray]]


@dataclass(frozen=True)
class Finder:
    k: int
    search: Search
    ranking: Ranking | None

    def __call__(self, queries: Queries) -> Found:
        if not self.ranking:
            return self.search.find(queries, self.k)
        best = Found.nothing(len(queries.nodes), self.k)
        for some, found in self.ranking(queries):
            keep_best(*found, queries.spans[some], queries.barred, best.scores[some], best.nodes[some])
        short = np.flatnonzero(best.nodes[:, -1] == NONE)
        if len(short):
            rest, so_far = self.search.find(queries.some(short), self.k), Found(*(own[short] for own in best))
            spans = (np.arange(len(short))[:, None] + np.arange(2)) * self.k
            below = (np.minimum(rest.scores, 1) - 1) / 2
            keep_best(below, rest.nodes, spans, np.sort(so_far.nodes).ravel(), *so_far)
            best.scores[short], best.nodes[short] = so_far
        return best


def best_links(
    run: Run, pool: Pool, k: int, sources: Listed | Encoded | None = None, explain: bool = False
) -> tuple[Rows, Facts]:
    """`source, target, score` and perhaps `because`, with targets from the `pool`; and how they were searched for."""
    graph, ranking, k = pool.vectors.graph, pool.scorer.first, max(1, min(k, pool.size))
    ids, count, parts = _asking(pool, sources, k)
    search = link_search(run, pool, count, k)
    reasons = _explainer(run, graph, ranking) if explain else None
    rows = links_of(graph, ids, parts, Finder(k, search, ranking), reasons, partial(with_keys, run, graph))
    return rows, {} if ranking else search.facts


def link_search(run: Run, pool: Pool, sources: int, k: int) -> Search:
    if not (ranking := pool.scorer.first):
        return tuned_search(run, pool, sources, k)
    lacking = k > (POPULAR if pool.listed else BY_THREE_STEPS)  # then most nodes have too few candidates
    return rough_search(run, pool, sources if lacking else min(sources, ranking.candidates.thin))


def links_of(
    graph: Graph,
    ids: Ids,
    parts: list[Callable[[], Asked | None]],
    find: Finder,
    reasons: Reasons | None,
    add_keys: Callable[..., Rows],
) -> Rows:
    """The sources have those `ids`. `add_keys` does what `with_keys` does."""
    explain = reasons is not None

    def links(load: Callable[[], Asked | None]) -> Iterator[dict[str, object]]:
        if asked := load():
            (keys, queries), found = asked, find(asked[1])
            row, rank = np.nonzero(found.nodes != NONE)
            source, other = ids.columns(keys)["id"].take(row), found.nodes[row, rank]
            because = reasons(queries, row, other) if reasons else {}
            yield {"source": source, "other": other, "score": found.scores[row, rank], **because}

    through = [*_BECAUSE, "reasons"] * explain
    schema = {"source": ids.id_type, "other": pa.int32(), "score": pa.float32()} | dict.fromkeys(
        through, pa.int32()
    )
    return _named(graph, generated(links, parts, pa.schema(schema)), explain, add_keys)


def _asking(
    pool: Pool, sources: Listed | Encoded | None, k: int
) -> tuple[Ids, int, list[Callable[[], Asked | None]]]:
    """The kind of their ids, about how many they are, and for each task a function that loads some."""
    graph, scorer = pool.vectors.graph, pool.scorer
    if isinstance(sources, Encoded):

        def new(group: int) -> Asked | None:
            keys, nodes = sources.read(graph, group, asking=True)
            return (keys, new_queries(nodes, scorer.of_vectors)) if len(keys) else None

        return (
            sources.ids,
            sources.nodes,
            [partial(new, group) for group in range(len(sources.names["nodes"]))],
        )
    asking = replace(pool, node_type=graph.end_types[0], listed=sources)

    def known(shards: range) -> Asked | None:
        chosen = {shard: rows for shard in shards if len(rows := asking.members(shard))}
        if not chosen:
            return None
        keys = pa.concat_arrays([graph.keys_of(shard).take(rows) for shard, rows in chosen.items()])
        return keys, Queries.together([queries_of(graph, scorer, *own) for own in chosen.items()])

    each = FLOATS_PER_TASK / RANKED_PER_TASK if scorer.first else min(pool.size, 2**16) / 2**6
    runs = pieces(graph.shards, asking.size * max(each, scorer.width + 8 * k), FLOATS_PER_TASK)
    return graph.ids, asking.size, [partial(known, run) for run in runs]


def new_queries(nodes: NewNodes, as_rows: Callable[[np.ndarray], np.ndarray] | None) -> Queries:
    assert as_rows
    return Queries.of(nodes.links, np.arange(len(nodes.vectors)), as_rows(nodes.vectors))._replace(new=nodes)


def _explainer(run: Run, graph: Graph, ranking: Ranking | None) -> Reasons:
    around = ranking.candidates.around if ranking else neighbourhoods(run, graph, None, None)
    return partial(reasons_of, around, ranking.candidates.lists if ranking else around.replicate(run))


def reasons_of(
    around: Neighbourhoods, lists: Callable[[], Lists], queries: Queries, row: np.ndarray, other: np.ndarray
) -> dict[str, np.ndarray]:
    """Of the pairs of a query's `row` and another node. Node 0 stands in for those past the count of `reasons`."""
    own, rows, selves = rows_of(around, lists(), queries)
    slots = find_reasons(
        lists(), own, rows[row], selves[row], around.slots(other), np.zeros(around.size, bool)
    )
    return dict(zip(_BECAUSE, around.nodes(slots).clip(0).T)) | {"reasons": (slots != NONE).sum(axis=1)}


def _named(graph: Graph, rows: Rows, explain: bool, add_keys: Callable[..., Rows]) -> Rows:
    """With the user's ids for the numbers."""
    keys, ids = {"target": "other"} | {f"{name}_key": name for name in _BECAUSE * explain}, graph.ids

    end_types = {f"{end}_type": ids.types[own] for end, own in zip(SIDES, graph.end_types) if ids.named}

    def columns(table: pa.Table) -> dict[str, object]:
        others = [ids.columns(table[name].combine_chunks()) for name in keys]
        target, *through = (own["id"] for own in others)
        named = {"source": table["source"], "target": target, "score": table["score"]}
        named |= {name: pa.repeat(own, len(table)) for name, own in end_types.items()}
        if explain:
            counts = np.asarray(table["reasons"])
            row, place = np.nonzero(np.arange(REASONS) < counts[:, None])
            offsets = pa.array(np.append(0, np.cumsum(counts)), pa.int32())
            values = pa.concat_arrays(through).take(place * len(table) + row)
            named["because"] = pa.ListArray.from_arrays(offsets, values)
            if ids.named:
                types = pa.concat_arrays([own["type"] for own in others[1:]]).take(place * len(table) + row)
                named["because_types"] = pa.ListArray.from_arrays(offsets, types)
        return named

    fields = {"source": rows.schema.field("source").type, "target": ids.id_type, "score": pa.float32()}
    fields |= dict.fromkeys(end_types, pa.string())
    because = {"because": pa.list_(ids.id_type)} if explain else {}
    because |= {"because_types": pa.list_(pa.string())} if explain and ids.named else {}
    return add_keys(rows, **keys).map(columns, pa.schema(fields | because))
