"""What share of an earlier graph's edges is gone.

An edge is known by a hash of its two ids, whose lowest two bits say which ways it runs. So two graphs can be
compared without a join, and without keeping the earlier one's ids.

In a typed graph each relation is judged by itself, since a small one could vanish unnoticed among the others.
"""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from sparkwalk.engine.run import Run
from sparkwalk.inputs.content import hash_column, hash_rows
from sparkwalk.kernels.runs import pieces
from sparkwalk.store.exchange import scatter
from sparkwalk.store.graph import Graph
from sparkwalk.store.ids import as_text
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array
from sparkwalk.store.relations import MOST_RELATIONS
from sparkwalk.store.sets import is_among
from sparkwalk.store.stage import Stage

EDGES_PER_TASK = 2**23
_BUCKET_BITS = 8
_WAYS = np.uint64(3)


@dataclass(frozen=True)
class EdgeHashes(Stage):
    NAME = "hashes"

    pairs: int
    directed: bool
    buckets: int
    """A file of a large graph has a row group for each."""
    relations: list[str] = field(default_factory=list)
    """The names of those that a typed graph's files give by number."""


@dataclass(frozen=True)
class Lost(Stage):
    NAME = "lost"

    earlier_edges: int
    gone: int
    lost: float
    relation: str | None = None
    """In a typed graph, the one that has lost the largest share. The counts are its own."""


def write_hashes(run: Run, graph: Graph, folder: Location) -> EdgeHashes:
    buckets = 2**_BUCKET_BITS if graph.pairs > EDGES_PER_TASK else 1

    def write(shards: range) -> str:
        ids = graph.by_node(lambda shard: hash_column(as_text(graph.keys_of(shard))))
        table = pa.concat_tables(_hashed(graph, shard, ids) for shard in shards)
        return scatter(folder, table, _bucket(to_array(table["edge"])) % buckets, buckets).name

    names = run.engine.map(write, pieces(graph.shards, graph.pairs, EDGES_PER_TASK))
    return EdgeHashes(
        graph.pairs, graph.directed, buckets, [own["name"] for own in graph.relations], names={"edges": names}
    )


def hash_edges(run: Run, graph: Graph) -> EdgeHashes:
    return run.stage(EdgeHashes, [graph.key], lambda folder: write_hashes(run, graph, folder), long=False)


def measure_lost(run: Run, graph: Graph, earlier: EdgeHashes) -> Lost:
    """Arcs count if both graphs are directed, and otherwise pairs of nodes."""
    now, by_arc = hash_edges(run, graph), graph.directed and earlier.directed

    def count(buckets: range) -> np.ndarray:
        (old, relation), (new, _) = (_read(stage, buckets) for stage in (earlier, now))
        old, new = _members(old, by_arc), _members(new, by_arc)
        relation = relation if earlier.relations else np.zeros(len(old), np.int8)
        return np.array(
            [np.bincount(own, minlength=MOST_RELATIONS) for own in (relation, relation[~is_among(old, new)])]
        )

    def build(folder: Location) -> Lost:
        runs = pieces(2**_BUCKET_BITS, graph.pairs + earlier.pairs, EDGES_PER_TASK)
        counts = np.sum(run.engine.map(count, runs), axis=0)
        worst = int(np.argmax(np.where(counts[0] > 0, counts[1] / np.maximum(counts[0], 1), -1)))
        edges, gone = counts[:, worst].tolist()
        return Lost(edges, gone, gone / edges, earlier.relations[worst] if earlier.relations else None)

    return run.stage(Lost, [now.key, earlier.key], build, long=False)


def _bucket(hashes: np.ndarray) -> np.ndarray:
    return (hashes >> np.uint64(64 - _BUCKET_BITS)).astype(np.int64)


def _hashed(graph: Graph, shard: int, ids: np.ndarray) -> pa.Table:
    """`ids` has a hash for each node."""
    if graph.relations:
        ties, codes = graph.ties(shard), np.array([own["code"] for own in graph.relations])
        low, high = ids[ties.nodes[ties.rows]], ids[ties.neighbour]
        hashes = hash_rows([pa.array(own) for own in (low, high, codes[ties.relation])]) | _WAYS
        return pa.table({"edge": hashes[low < high], "relation": ties.relation[low < high]})
    edges = graph.adjacency(shard)
    low, high = ids[edges.nodes[edges.rows]], ids[edges.neighbour]
    ways = ((edges.weight > 0) + 2 * (edges.weight_in > 0)).astype(np.uint64)
    return pa.table({"edge": (hash_rows([pa.array(low), pa.array(high)]) & ~_WAYS | ways)[low < high]})


def _read(stage: EdgeHashes, buckets: range) -> tuple[np.ndarray, np.ndarray]:
    """The hashes, and any numbers of relations."""
    groups = buckets if stage.buckets > 1 else None
    table = pa.concat_tables(read_part(file, groups=groups) for file in stage.files("edges"))
    hashes = to_array(table["edge"])
    wanted = (buckets.start <= _bucket(hashes)) & (_bucket(hashes) < buckets.stop)
    return hashes[wanted], to_array(table["relation"])[wanted] if stage.relations else np.empty(0, np.int8)


def _members(hashes: np.ndarray, by_arc: bool) -> np.ndarray:
    if not by_arc:
        return hashes & ~_WAYS
    return np.concatenate([hashes[hashes & way > 0] & ~_WAYS | way for way in map(np.uint64, (1, 2))])
