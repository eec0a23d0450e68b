"""Give each node of a graph its reduced features, or an estimate from its neighbours'."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession
from scipy import sparse

from sparkwalk.cluster.tasks import map_groups, read_files, run_tasks
from sparkwalk.errors import InputError
from sparkwalk.inputs.ids import id_as_text
from sparkwalk.kernels.runs import pieces
from sparkwalk.models.reduction import unit_rows
from sparkwalk.stages.partition import node_numbers
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import from_matrix, read_matrix, read_part, to_array, to_matrix, write_part

R = TypeVar("R")

FLOATS_PER_TASK = 2**24
MAX_HOPS = 32


@dataclass(frozen=True)
class Features:
    manifest: Manifest

    def read(self, shard: int) -> np.ndarray:
        """A row of length 1 for each node, or of zeros where no features are within reach."""
        return read_matrix(self.manifest.file("features", shard))


def match_features(run: Run, graph: Graph, reduced: Manifest) -> Features:
    dimensions = reduced.facts["dimensions"]

    def build(folder: Location) -> tuple[Files, Facts]:
        def write(shard: int, rows: pa.Table) -> tuple[Location, int, int, int]:
            matched = np.asarray(pc.is_valid(rows["vector"]))
            vectors = np.zeros((len(rows), dimensions), np.float32)
            vectors[matched] = to_matrix(rows["vector"], dimensions)
            known = vectors.any(axis=1)
            linked = known & (graph.nodes_of(shard) < graph.linked)
            return _write(folder, shard, vectors), int(matched.sum()), int(known.sum()), int(linked.sum())

        parts = reduced.files("reduced")
        files, matched, known, linked = zip(
            *by_shard(run, graph, parts, "vector array<float>", graph.nodes * dimensions, write)
        )
        refuse_no_match(sum(linked), graph, parts[0])

        estimated = 0
        for _ in range(MAX_HOPS):
            if sum(linked) + estimated == graph.linked:
                break
            files, gained = _spread(run.spark, graph, files, dimensions, folder)
            if not gained:
                break
            estimated += gained
        return {"features": [file.name for file in files]}, {
            "dimensions": dimensions,
            "given": sum(known),
            "estimated": estimated,
            "without": graph.nodes - sum(known) - estimated,
            "unknown_nodes": reduced.facts["ids"] - sum(matched),
        }

    return Features(run.stage("features", [graph.manifest.key, reduced.key], build))


def by_shard(
    run: Run, graph: Graph, files: list[Location], columns: str, size: int, work: Callable[[int, pa.Table], R]
) -> list[R]:
    """Join rows of `id` and `columns`, of about `size` numbers in all, to the nodes. A node with none gets nulls."""
    nodes = node_numbers(run, graph).select("node", id_as_text(graph.id_type).alias("id"))
    rows = nodes.join(read_files(run.spark, files, f"id string, {columns}").hint("merge"), "id", "left").drop(
        "id"
    )
    tasks = math.ceil(size / FLOATS_PER_TASK)
    return map_groups(
        rows, rows.node % graph.shards, tasks, lambda shard, own: work(shard, own.sort_by("node"))
    )


def refuse_no_match(matches: int, graph: Graph, file: Location) -> None:
    if not matches:
        theirs, ours = (
            read_part(file, ["id"], range(1))["id"],
            graph.ids(0)[: graph.linked // graph.shards or 1],
        )
        raise InputError(
            f"No node with an edge has features. The features have ids such as {theirs[:3].to_pylist()}, "
            f"and the graph such as {ours[:3].to_pylist()}."
        )


def _write(folder: Location, shard: int, vectors: np.ndarray) -> Location:
    columns = {"vector": from_matrix(vectors), "known": vectors.any(axis=1)}
    return folder / write_part(folder, f"features-{shard:04}", [columns], compress=False)


def _spread(
    spark: SparkSession, graph: Graph, files: tuple[Location, ...], dimensions: int, folder: Location
) -> tuple[tuple[Location, ...], int]:
    """One hop: a node with no features takes the direction of its neighbours' weighted sum, whichever way arcs point.

    Each run of shards adds up what its own nodes offer, so no task needs another's vectors.
    """
    runs = pieces(graph.shards, graph.nodes * dimensions, FLOATS_PER_TASK)

    def offer(own: range) -> Location:
        known = np.empty(graph.nodes, bool)
        for shard, file in enumerate(files):
            known[shard :: graph.shards] = to_array(read_part(file, ["known"])["known"])
        takers, givers, weights, first = [], [], [], 0
        for edges in map(graph.adjacency, own):
            offered = known[edges.nodes][edges.rows] & ~known[edges.neighbour]
            takers.append(edges.neighbour[offered])
            givers.append(first + edges.rows[offered])
            weights.append((edges.weight + edges.weight_in)[offered])
            first += len(edges.nodes)
        nodes, index = np.unique(np.concatenate(takers), return_inverse=True)
        links = sparse.csr_matrix(
            (np.concatenate(weights), (index, np.concatenate(givers))), (len(nodes), first)
        )
        vectors, home = np.concatenate([read_matrix(files[shard]) for shard in own]), nodes % graph.shards
        chosen = (np.flatnonzero((run.start <= home) & (home < run.stop)) for run in runs)
        groups = ({"node": nodes[rows], "sum": from_matrix(links[rows] @ vectors)} for rows in chosen)
        return folder / write_part(folder, "offers", groups, compress=False)

    offers = run_tasks(spark, offer, runs)

    def take(index: int) -> tuple[list[Location], int]:
        own = runs[index]
        sums = np.zeros((len(own), graph.rows, dimensions))
        for file in offers:
            table = read_part(file, groups=range(index, index + 1))
            row, home = np.divmod(to_array(table["node"]), graph.shards)
            sums[home - own.start, row] += to_matrix(table["sum"], dimensions)
        written, gained = [], 0
        for shard, total in zip(own, sums):
            vectors = read_matrix(files[shard])
            reached = np.flatnonzero(total.any(axis=1))
            vectors[reached] = unit_rows(total[reached] / np.abs(total[reached]).max(axis=1, keepdims=True))
            written.append(_write(folder, shard, vectors))
            gained += len(reached)
        return written, gained

    written, gained = zip(*run_tasks(spark, take, range(len(runs))))
    for file in [*offers, *files]:
        file.delete()
    return tuple(file for own in written for file in own), sum(gained)
