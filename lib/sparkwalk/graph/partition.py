"""Number the nodes, deal them into shards, and write each shard's adjacency."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkwalk.engine.costs import Cost, Size
from sparkwalk.engine.run import Run
from sparkwalk.engine.shape import Resources
from sparkwalk.errors import InputError
from sparkwalk.graph.edges import ROWS_PER_TASK, EdgeRows
from sparkwalk.graph.numbering import code_ids, merge_pairs, number_in_memory, rank_nodes, send_home
from sparkwalk.graph.pairs import Pairs, as_arcs, in_order, shard_rows, unpack
from sparkwalk.graph.typed import Census, census_of, ties_of, with_census, with_relation_numbers
from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.store.exchange import columns_of, gather
from sparkwalk.store.graph import Graph, default_shards, write_shard, write_typed_shard
from sparkwalk.store.ids import Ids, sql_type
from sparkwalk.store.location import Location
from sparkwalk.store.relations import Relation

MAX_NODES = 2**31 - 1

_SECONDS_PER_EDGE = 0.7e-6
_WRITERS = 2
"""Threads in a task that has the whole graph. More would wait for the GIL."""


class _Kind(NamedTuple):
    weighted: bool
    directed: bool
    ids: Ids
    relations: Sequence[Relation]


class _Shard(NamedTuple):
    node_file: str
    edge_file: str
    nodes: int
    linked: int
    entries: int
    arcs: int
    targets: int
    census: Census | None


def partition(run: Run, edges: EdgeRows) -> Graph:
    """Of the largest component, if the settings ask for that."""
    if run.settings.graph.largest_component:
        run.on_spark()
        from sparkwalk.graph.component import in_largest_component  # imports PySpark

        edges = in_largest_component(run, edges)
    return partition_whole(run, edges)


def partition_whole(run: Run, edges: EdgeRows) -> Graph:
    settings, kind = (
        run.settings.graph,
        _Kind(edges.weighted, run.settings.graph.directed, edges.ids, edges.relations),
    )
    if edges.relations:
        edges = replace(edges, rows=with_relation_numbers(edges.rows, edges.relations))

    def shard_count(nodes: int) -> int:
        if nodes > MAX_NODES:
            raise InputError(f"The graph has {nodes:,} nodes, and the limit is {MAX_NODES:,}.")
        if (settings.shards or 1) > nodes:
            raise InputError(f"--shards {settings.shards} is more than the graph's {nodes} nodes.")
        return settings.shards or default_shards(nodes)

    def in_one_task(folder: Location) -> list[_Shard]:
        def write(rows: pa.Table) -> list[_Shard]:
            keys, numbers, pairs = number_in_memory(rows, kind.weighted, kind.directed)
            nodes, shards = len(keys), shard_count(len(keys))
            arcs = in_order(as_arcs(pairs, numbers, shards))

            def write_one(shard: int) -> _Shard:
                own = keys.take(np.arange(shard, nodes, shards))
                return _write_shard(folder, own, *_adjacency(arcs, shard, nodes, shards), kind)

            with ThreadPoolExecutor(_WRITERS) as pool:
                return list(pool.map(write_one, range(shards)))

        return run.engine.map_whole(edges.rows, write)

    def by_exchange(folder: Location) -> list[_Shard]:
        engine, scratch = run.engine, folder / "exchange"
        coded = code_ids(engine, edges.rows, edges.size, ROWS_PER_TASK, kind.weighted, scratch)
        nodes, shards = coded.nodes, shard_count(coded.nodes)
        run.listener.advanced("partition", 0.2)
        merged = merge_pairs(engine, coded, kind.weighted, kind.directed)
        ranking = rank_nodes(engine, coded, merged, ROWS_PER_TASK)
        run.listener.advanced("partition", 0.5)
        per_home = math.ceil(shards / 2 ** math.ceil(math.log2(len(merged.pairs))))
        node_files, arc_files = send_home(engine, merged, ranking, shards, per_home, scratch)
        run.listener.advanced("partition", 0.7)

        def write(home: int) -> list[_Shard]:
            keys = gather(node_files, home).sort_by("slot")["id"].combine_chunks()
            arcs = in_order(columns_of(gather(arc_files, home)))
            written = []
            for shard in range(shards)[home * per_home : (home + 1) * per_home]:
                own, relation = _adjacency(arcs, shard, nodes, shards)
                written.append(_write_shard(folder, keys[: len(own.nodes)], own, relation, kind))
                keys = keys[len(own.nodes) :]
            return written

        written = engine.map(write, range(math.ceil(shards / per_home)))
        scratch.discard()
        return list(chain(*written))

    def build(folder: Location) -> Graph:
        shards = (in_one_task if edges.size <= ROWS_PER_TASK else by_exchange)(folder)
        node_files, edge_files, nodes, linked, entries, arcs, targets, censuses = zip(*shards)
        graph = Graph(
            nodes=sum(nodes),
            linked=sum(linked),
            edges=sum(arcs) if kind.directed else sum(entries) // 2,
            pairs=sum(entries) // 2,
            shards=len(node_files),
            directed=kind.directed,
            id_type=sql_type(kind.ids.key_type),
            own_type=sql_type(kind.ids.id_type) if kind.ids.types else None,
            targets=sum(targets),
            names={"nodes": list(node_files), "edges": list(edge_files)},
        )
        return with_census(graph, kind.ids.types, kind.relations, censuses) if kind.relations else graph

    return run.stage(Graph, [edges.content, repr(kind), settings.shards], build)


def partition_cost(size: Size, resources: Resources) -> Cost:
    memory = 200 * size.edges / size.shards * resources.sharing(size.shards)
    exchanges = 35 * size.edges * (size.edges > ROWS_PER_TASK)
    disk = 10 * size.edges + 24 * size.nodes + exchanges
    return Cost("partition", size.edges * _SECONDS_PER_EDGE / resources.cores, memory, disk, "raise --shards")


def _write_shard(
    folder: Location, keys: pa.Array, edges: Adjacency, relation: np.ndarray | None, kind: _Kind
) -> _Shard:
    types = kind.ids.type_numbers(keys)
    census = None
    if relation is None:
        names = write_shard(folder, edges.nodes[0], keys, types, edges, kind.directed)
    else:
        ties = ties_of(edges, relation, kind.relations)
        edges, census = (
            ties.merged(ties.weight),
            census_of(types, len(kind.ids.types), ties, len(kind.relations)),
        )
        names = write_typed_shard(folder, edges.nodes[0], keys, types, ties, edges.degree)
    counts = (
        len(keys),
        np.count_nonzero(edges.degree),
        len(edges.weight),
        np.count_nonzero(edges.weight),
        0 if kind.ids.named else np.count_nonzero(types),
    )
    return _Shard._make([*names, *np.array(counts).tolist(), census])


def _adjacency(arcs: Pairs, shard: int, nodes: int, shards: int) -> tuple[Adjacency, np.ndarray | None]:
    """One shard's part of some sorted arcs; and in a typed graph, each one's relation."""
    numbers = np.arange(shard, nodes, shards, dtype=np.int32)
    first = shard * shard_rows(nodes, shards)
    slots = np.arange(first, first + len(numbers) + 1, dtype=np.uint64)
    bounds = np.searchsorted(arcs["pair"], slots << np.uint64(32))
    own = {name: column[bounds[0] : bounds[-1]] for name, column in arcs.items()}
    neighbour = unpack(own["pair"])[1].astype(np.int32)
    weight = own["weight"].astype(np.float64) if "weight" in own else np.ones(len(neighbour))
    weight_in = own["weight_in"].astype(np.float64) if "weight_in" in own else weight
    if not max(weight.sum(), weight_in.sum()) < 1e300:
        raise InputError("The weights add up to more than 1e300. Scale them down.")
    return Adjacency(numbers, np.diff(bounds).astype(np.int32), neighbour, weight, weight_in), own.get(
        "relation"
    )
