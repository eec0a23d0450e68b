"""Number the nodes, deal them into shards, and write each shard's adjacency."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkwalk.cluster.tasks import map_parts, numbered, read_files, run_tasks
from sparkwalk.errors import InputError
from sparkwalk.inputs.edges import edge_rows, read_edge_rows
from sparkwalk.inputs.ids import id_as_text
from sparkwalk.kernels.steps import Adjacency
from sparkwalk.stages.component import largest_component
from sparkwalk.stages.costs import ROWS_PER_TASK
from sparkwalk.stages.numbering import number_arcs, number_in_memory, rank_nodes
from sparkwalk.stages.run import Run
from sparkwalk.store.exchange import gather, split_rows
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.graph import Graph, default_shards, write_shard
from sparkwalk.store.location import Location
from sparkwalk.store.parts import to_array
from sparkwalk.store.sides import is_target, own_id_sql

MAX_NODES = 2**31 - 1


@dataclass(frozen=True)
class EdgeRows:
    """Rows of `source, target, weight`. One that weighs 0 only declares its nodes."""

    frame: Callable[[], DataFrame]
    size: int
    """About how many."""
    content: str
    id_type: str
    own_type: str | None
    """Of the user's ids, in a bipartite graph."""
    weighted: bool
    read: Callable[[], pa.Table] | None = None
    """A way for a task to get them all without the JVM."""


class _Kind(NamedTuple):
    weighted: bool
    directed: bool
    bipartite: bool


class _Shard(NamedTuple):
    node_file: str
    edge_file: str
    nodes: int
    linked: int
    entries: int
    arcs: int
    targets: int


def partition(run: Run, edges: Manifest, features: Manifest | None = None) -> Graph:
    rows = rows_of(run, edges)
    if features:
        rows = _with_lone_nodes(run, rows, features)
    return partition_rows(run, in_largest_component(run, rows))


def rows_of(run: Run, edges: Manifest) -> EdgeRows:
    files, facts = edges.files("rows"), edges.facts
    return EdgeRows(
        frame=lambda: edge_rows(run.spark, files, facts).drop("time"),
        size=facts["rows"] + facts["declared"],
        content=facts["content"],
        id_type=facts["id_type"],
        own_type=facts["own_type"],
        weighted=facts["weight"] is not None,
        read=lambda: read_edge_rows(files, facts),
    )


def in_largest_component(run: Run, rows: EdgeRows) -> EdgeRows:
    """If the settings ask for that."""
    if not run.settings.graph.largest_component:
        return rows
    component = largest_component(run, rows.frame, [rows.content, rows.id_type])

    def frame() -> DataFrame:
        kept, ids = rows.frame(), read_files(run.spark, component.files("ids"), f"id {rows.id_type}")
        for end in ("source", "target"):
            kept = kept.join(ids.withColumnRenamed("id", end), end, "left_semi")
        return kept

    return replace(rows, frame=frame, content=component.key, read=None)


def _with_lone_nodes(run: Run, rows: EdgeRows, features: Manifest) -> EdgeRows:
    """An id that has features is a node too, provided that it is of the edges' id type."""

    def frame() -> DataFrame:
        texts = read_files(run.spark, features.files("weighted"), "id string")
        own_type = rows.own_type or rows.id_type
        text = own_id_sql("id", "string") if rows.own_type else "id"
        typed = texts.selectExpr("id AS whole", f"{text} AS text", f"try_cast({text} AS {own_type}) AS id")
        nodes = typed.where(typed.text == id_as_text(own_type)).selectExpr(
            "whole AS id" if rows.own_type else "id"
        )
        return rows.frame().union(nodes.selectExpr("id AS source", "id AS target", "0D AS weight"))

    size, content = rows.size + features.facts["ids"], rows.content + features.key
    return replace(rows, frame=frame, size=size, content=content, read=None)


def partition_rows(run: Run, rows: EdgeRows) -> Graph:
    settings, weighted, read = run.settings.graph, rows.weighted, rows.read
    kind = _Kind(weighted, settings.directed, bool(rows.own_type))

    def shard_count(nodes: int) -> int:
        if nodes > MAX_NODES:
            raise InputError(f"The graph has {nodes:,} nodes, and the limit is {MAX_NODES:,}.")
        if (settings.shards or 1) > nodes:
            raise InputError(f"--shards {settings.shards} is more than the graph's {nodes} nodes.")
        return settings.shards or default_shards(nodes)

    def in_one_task(folder: Location) -> list[_Shard]:
        def write(batches: Iterator[pa.RecordBatch]) -> list[_Shard]:
            nodes, arcs = number_in_memory(read() if read else pa.Table.from_batches(list(batches)))
            shards = shard_count(len(nodes))
            return [
                _write_shard(*own, folder, shards, kind)
                for own in zip(_by_shard(nodes, shards), _by_shard(arcs, shards))
            ]

        return map_parts(numbered(run.spark, 1) if read else rows.frame().coalesce(1), write)[0]

    def by_exchange(folder: Location) -> list[_Shard]:
        buckets = rank_nodes(rows.frame(), rows.id_type, rows.size, ROWS_PER_TASK, folder / "exchange")
        shards = shard_count(buckets.nodes)
        homes = min(shards, 2 ** math.ceil(math.log2(buckets.total)))
        run.listener.advanced("partition", 0.5)
        files = number_arcs(run.spark, buckets, homes)
        run.listener.advanced("partition", 0.8)

        def write(home: int) -> list[_Shard]:
            nodes, arcs = (_by_shard(gather(own, home), shards) for own in files)
            return [
                _write_shard(*own, folder, shards, kind)
                for own in islice(zip(nodes, arcs), home, None, homes)
            ]

        written = run_tasks(run.spark, write, range(homes))
        buckets.scratch.discard()
        return list(chain(*zip(*written)))

    def build(folder: Location) -> tuple[Files, Facts]:
        shards = (in_one_task if rows.size <= ROWS_PER_TASK else by_exchange)(folder)
        node_files, edge_files, nodes, linked, entries, arcs, targets = zip(*shards)
        return {"nodes": list(node_files), "edges": list(edge_files)}, {
            "nodes": sum(nodes),
            "linked": sum(linked),
            "edges": sum(arcs) if settings.directed else sum(entries) // 2,
            "pairs": sum(entries) // 2,
            "shards": len(node_files),
            "directed": settings.directed,
            "id_type": rows.id_type,
            "own_type": rows.own_type,
            "targets": sum(targets),
        }

    inputs = [rows.content, rows.id_type, rows.own_type, weighted, settings.directed, settings.shards]
    return Graph(run.stage("partition", inputs, build))


def node_numbers(run: Run, graph: Graph) -> DataFrame:
    """The id map: `node, id, degree`."""
    return read_files(run.spark, graph.manifest.files("nodes"), f"node int, id {graph.id_type}, degree int")


def _by_shard(table: pa.Table, shards: int) -> Iterator[pa.Table]:
    return split_rows(table, to_array(table["node"]) % shards, shards)


def _write_shard(nodes: pa.Table, arcs: pa.Table, folder: Location, shards: int, kind: _Kind) -> _Shard:
    nodes = nodes.sort_by("node")
    edges, ids = (
        _adjacency(to_array(nodes["node"]), arcs, shards, kind.weighted, kind.directed),
        nodes["id"].combine_chunks(),
    )
    target = np.asarray(is_target(ids)) if kind.bipartite else np.zeros(len(ids), bool)
    names = write_shard(folder, edges.nodes[0], ids, target, edges, kind.directed)
    counts = (
        len(nodes),
        np.count_nonzero(edges.degree),
        len(edges.weight),
        np.count_nonzero(edges.weight),
        target.sum(),
    )
    return _Shard(*names, *np.array(counts).tolist())


def _adjacency(nodes: np.ndarray, arcs: pa.Table, shards: int, weighted: bool, directed: bool) -> Adjacency:
    """Merge repeated arcs. Their weights are added in sorted order, so that row order cannot round them."""
    pair = (to_array(arcs["node"]).astype(np.int64) // shards << 32) + to_array(arcs["neighbour"])
    weight, outward = to_array(arcs["weight"]), to_array(arcs["outward"])
    order = np.lexsort((weight, pair)) if weighted else np.argsort(pair)
    fresh = np.diff(pair[order], prepend=-1) > 0
    distinct, index = pair[order][fresh], np.cumsum(fresh) - 1

    def total(counted: np.ndarray | bool) -> np.ndarray:
        sums = np.bincount(index, (weight * counted)[order], len(distinct)).astype(np.float64)
        if not sums.sum() < 1e300:
            raise InputError("The weights add up to more than 1e300. Scale them down.")
        return sums if weighted else np.minimum(sums, 1)

    degree = np.bincount(distinct >> 32, minlength=len(nodes)).astype(np.int32)
    weights = (total(outward), total(~outward)) if directed else (total(True),) * 2
    return Adjacency(nodes, degree, distinct.astype(np.int32), *weights)
