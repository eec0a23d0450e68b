"""Give each node that has no vector one that follows from its neighbours', hop by hop."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from sparkwalk.engine.base import FLOATS_PER_TASK, Engine
from sparkwalk.kernels.runs import pieces
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import (
    from_matrix,
    read_arrays,
    read_matrix,
    read_part,
    save_arrays,
    to_array,
    to_matrix,
    write_matrix,
    write_part,
)

MAX_HOPS = 32

Settle = Callable[[np.ndarray], np.ndarray]
"""From the weighted sums of some nodes' neighbours' vectors to their own."""


def write_known(folder: Location, shard: int, vectors: np.ndarray) -> Location:
    """A row of zeros is not known. A small file beside the matrix says which are."""
    file = folder / write_matrix(folder, f"rows-{shard:04}", vectors)
    save_arrays(_flags(file), {"known": np.asarray(vectors.any(axis=1))})
    return file


def _flags(file: Location) -> Location:
    return file.parent / f"{file.name}.known.npz"


def estimate(
    engine: Engine, graph: Graph, files: Sequence[Location], width: int, missing: int, settle: Settle
) -> tuple[list[str], int]:
    """Replaces the files of `write_known`, where `missing` linked nodes are not known. Counts those it reaches."""
    reached = 0
    for _ in range(MAX_HOPS):
        if reached == missing:
            break
        files, gained = _hop(engine, graph, files, width, settle)
        if not gained:
            break
        reached += gained
    for file in files:
        _flags(file).delete()
    return [file.name for file in files], reached


def _hop(
    engine: Engine, graph: Graph, files: Sequence[Location], dimensions: int, settle: Settle
) -> tuple[list[Location], int]:
    """Whichever way arcs point. Each task adds up what its own nodes give, and so needs no other's rows."""
    runs, folder = pieces(graph.shards, graph.nodes * dimensions, FLOATS_PER_TASK), files[0].parent

    def give(own: range) -> Location:
        known = np.empty(graph.nodes, bool)
        for shard, file in enumerate(files):
            known[shard :: graph.shards] = dict(read_arrays(_flags(file)))["known"]
        takers, givers, weights, first = [], [], [], 0
        for edges in map(graph.adjacency, own):
            crossing = known[edges.nodes][edges.rows] & ~known[edges.neighbour]
            takers.append(edges.neighbour[crossing])
            givers.append(first + edges.rows[crossing])
            weights.append((edges.weight + edges.weight_in)[crossing])
            first += len(edges.nodes)
        nodes, index = np.unique(np.concatenate(takers), return_inverse=True)
        links = sparse.csr_matrix(
            (np.concatenate(weights), (index, np.concatenate(givers))), (len(nodes), first)
        )
        vectors, home = np.concatenate([read_matrix(files[shard]) for shard in own]), nodes % graph.shards
        chosen = (np.flatnonzero((run.start <= home) & (home < run.stop)) for run in runs)
        groups = ({"node": nodes[rows], "sum": from_matrix(links[rows] @ vectors)} for rows in chosen)
        return folder / write_part(folder, "sums", groups, compress=False)

    sums_sent = engine.map(give, runs)

    def take(index: int) -> tuple[list[Location], int]:
        own = runs[index]
        sums = np.zeros((len(own), graph.rows, dimensions))
        for file in sums_sent:
            table = read_part(file, groups=range(index, index + 1))
            row, home = np.divmod(to_array(table["node"]), graph.shards)
            sums[home - own.start, row] += to_matrix(table["sum"], dimensions)
        written, gained = [], 0
        for shard, total in zip(own, sums):
            vectors = read_matrix(files[shard])
            reached = np.flatnonzero(total.any(axis=1))
            vectors[reached] = settle(total[reached])
            written.append(write_known(folder, shard, vectors))
            gained += len(reached)
        return written, gained

    written, gained = zip(*engine.map(take, range(len(runs))))
    for file in [*sums_sent, *files, *map(_flags, files)]:
        file.delete()
    return [file for own in written for file in own], sum(gained)
