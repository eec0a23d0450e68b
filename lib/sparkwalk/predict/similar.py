"""Some nodes' nearest nodes by cosine, exactly. Where nodes have types, those of the same type."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.rows import Rows, Tables
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.graph.nodes import with_ids, with_numbers
from sparkwalk.predict.pool import FOUND, Pool
from sparkwalk.predict.scorers import model_scorer, rows_at
from sparkwalk.predict.untrained import require_trained
from sparkwalk.store.copies import IDS
from sparkwalk.store.ids import Ids, as_text, typed_keys
from sparkwalk.store.parts import to_array
from sparkwalk.store.vectors import Vectors

QUERIES_PER_TASK = 10_000


def nearest(
    run: Run, vectors: Vectors, nodes: Rows, node_type: str | None, k: int
) -> tuple[Rows, str | None]:
    """`id, rank, neighbour, similarity`, and perhaps `side` or `type`; and a sentence about any unknown ids.

    Those are left out, unless all are. A node that is not trained has no neighbours.
    """
    graph, scorer = vectors.graph, model_scorer(vectors, "cosine")
    keys_in(nodes.schema.empty_table(), graph.ids, node_type)
    keys = nodes.map(lambda table: {"id": keys_in(table, graph.ids, node_type)}, IDS)
    wanted = with_numbers(run, graph, keys, node="id")
    surveys = run.engine.map_parts(wanted, partial(_survey, graph.ids)) or [_survey(graph.ids, iter(()))]
    counts, unknown, examples, asked_types = zip(*surveys)
    names = ", ".join([repr(key) for own in examples for key in own][:3]) + ", …" * (sum(unknown) > 3)
    if sum(unknown) and not sum(counts):
        raise InputError(f"The published vectors have no node {names}.")
    remark = (
        f"Unknown ids are left out: {sum(unknown):,} of {sum(counts + unknown):,} ({names})."
        if names
        else None
    )
    if any(asked_types):
        require_trained(vectors, set().union(*asked_types))

    def search(tables: Tables) -> Iterator[dict[str, np.ndarray]]:
        numbers = np.unique(np.concatenate([np.empty(0, np.int32), *(table["node"] for table in tables)]))
        if not len(numbers):
            return
        trained, types = (rows_at(read, numbers, graph.shards) for read in (vectors.trained, graph.types_of))
        for node_type in np.unique(types[trained]).tolist():
            own = numbers[trained & (types == node_type)]
            yield _best(Pool(vectors, scorer, node_type), own, k)

    tasks = 1 + sum(counts) // QUERIES_PER_TASK
    queries = run.engine.grouped(
        wanted.select("node").map(pc.drop_null), lambda table: to_array(table["node"]) % tasks, tasks
    )
    found = with_ids(run, graph, queries.stream(search, FOUND), id="node", neighbour="other")
    side = {graph.ids.type_column: f"id_{graph.ids.type_column}"} if graph.ids.types else {}
    return found.select("id", **side, rank="rank", neighbour="neighbour", similarity="score"), remark


def _best(pool: Pool, nodes: np.ndarray, k: int) -> dict[str, np.ndarray]:
    """Rows of `FOUND`, with the lower of two equal nodes first. Loading a kernel would take longer than a look-up."""
    floor = np.full(len(nodes), -np.inf, np.float32)
    kept = [(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))]
    for some, others, scores in pool.scores(rows_at(pool.scorer.queries, nodes, pool.vectors.graph.shards)):
        if len(others) > k and np.isinf(floor[some]).any():  # one of the best k + 1 may be the node itself
            floor[some] = np.maximum(floor[some], np.partition(scores, -k - 1)[:, -k - 1])
        query, column = np.nonzero((scores >= floor[some, None]) & (others != nodes[some, None]))
        kept.append((query + some.start, others[column], scores[query, column]))
        if sum(len(own[0]) for own in kept) > 4 * k * len(nodes):
            rank, *best = _ranked(kept, k)
            floor[best[0][rank == k]], kept = best[2][rank == k], [(best[0], best[1], best[2])]
    rank, query, other, score = _ranked(kept, k)
    return {"node": nodes[query], "rank": rank, "other": other, "score": score}


def _ranked(parts: list[tuple[np.ndarray, np.ndarray, np.ndarray]], k: int) -> list[np.ndarray]:
    """From queries, other nodes and scores: each query's best `k`, with their ranks first."""
    query, other, score = map(np.concatenate, zip(*parts))
    order = np.lexsort((other, -score, query))
    rank = 1 + np.arange(len(order)) - np.searchsorted(query[order], query[order])
    return [rank[rank <= k], *(values[order[rank <= k]] for values in (query, other, score))]


def keys_in(table: pa.Table, ids: Ids, node_type: str | None) -> pa.ChunkedArray:
    """As text. The nodes are of that type, or else of the one in their column of types."""
    columns, types, side = table.column_names, ids.types, ids.type_column
    names = [name for name in columns if not (types and name == side)]
    if "id" not in names and len(names) != 1:
        raise InputError(f"Give the nodes as a column named id, not as {', '.join(columns)}.")
    if types and not node_type and side not in columns:
        raise InputError(
            f"The graph {'has types' if ids.named else 'is bipartite'}. "
            f"Add {' or '.join(f'--{side} {own}' for own in types)}, or give a column `{side}`."
        )
    own = table["id" if "id" in names else names[0]]
    keys = typed_keys(node_type or as_text(table[side]), own) if types else as_text(own)
    return keys if isinstance(keys, pa.ChunkedArray) else pa.chunked_array([keys])


def _survey(ids: Ids, tables: Tables) -> tuple[int, int, list[str], set[str]]:
    """How many ids are nodes, how many are not, a few of the latter, and in a typed graph the types of the former."""
    count, unknown, keys, types = 0, 0, list[str](), set[str]()
    for table in tables:
        count += len(table) - table["node"].null_count
        unknown += table["node"].null_count
        keys = (keys + table["id"].filter(pc.is_null(table["node"]))[:3].to_pylist())[:3]
        if ids.named:
            known = table["id"].filter(pc.is_valid(table["node"])).combine_chunks()
            types.update(ids.columns(known)["type"].unique().to_pylist())
    return count, unknown, keys, types
