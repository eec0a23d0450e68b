"""A partitioned graph: for each shard, its rows of the node table, and their adjacency.

Nodes are numbered by falling degree, then by key. Node `n` is row `n // shards` of shard `n % shards`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.store.ids import Ids
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part
from sparkwalk.store.stage import Stage


@dataclass(frozen=True)
class Graph(Stage):
    NAME = "partition"
    SEALED = True

    nodes: int
    linked: int
    """The nodes that have an edge; they come first."""
    edges: int
    """Arcs, if it is directed."""
    pairs: int
    """Pairs of nodes with an edge between them, either way."""
    shards: int
    directed: bool
    id_type: str
    own_type: str | None
    targets: int
    """In a bipartite graph, the nodes of the second type."""

    @property
    def ids(self) -> Ids:
        return Ids.stored(self.id_type, self.own_type)

    @property
    def end_types(self) -> tuple[int, int]:
        """The types of an edge's source and of its target."""
        return 0, max(0, len(self.ids.types) - 1)

    @property
    def bipartite(self) -> bool:
        return len(set(self.end_types)) == 2

    @property
    def rows(self) -> int:
        """In the fullest shard."""
        return -(-self.nodes // self.shards)

    def count_of(self, node_type: int) -> int:
        return self.targets if node_type else self.nodes - self.targets

    def nodes_of(self, shard: int) -> np.ndarray:
        return np.arange(shard, self.nodes, self.shards, dtype=np.int32)

    def keys_of(self, shard: int) -> pa.Array:
        return self._column(shard, "id").combine_chunks()

    def types_of(self, shard: int) -> np.ndarray:
        return to_array(self._column(shard, "target")).astype(np.int8)

    def degrees_of(self, shard: int) -> np.ndarray:
        return to_array(self._column(shard, "degree"))

    def strengths_of(self, shard: int) -> np.ndarray:
        return to_array(self._column(shard, "strength"))

    def by_node(self, values_of: Callable[[int], np.ndarray]) -> np.ndarray:
        """Every shard's values, in the order of the nodes."""
        first = values_of(0)
        values = np.empty(self.nodes, first.dtype)
        for shard in range(self.shards):
            values[shard :: self.shards] = values_of(shard) if shard else first
        return values

    def adjacency(self, shard: int) -> Adjacency:
        degree, edges = self.degrees_of(shard), read_part(self.file("edges", shard))
        weight = to_array(edges["weight"])
        weight_in = to_array(edges["weight_in"]) if "weight_in" in edges.column_names else weight
        return Adjacency(self.nodes_of(shard), degree, to_array(edges["neighbour"]), weight, weight_in)

    def _column(self, shard: int, name: str) -> pa.ChunkedArray:
        return read_part(self.file("nodes", shard), [name])[name]


def write_shard(
    folder: Location, shard: int, keys: pa.Array, types: np.ndarray, edges: Adjacency, directed: bool
) -> tuple[str, str]:
    """The names of the shard's node file and edge file."""
    entries = {"neighbour": edges.neighbour, "weight": edges.weight}
    if directed:
        entries["weight_in"] = edges.weight_in
    nodes = {
        "node": edges.nodes,
        "id": keys,
        "target": types.astype(bool),
        "degree": edges.degree,
        "strength": edges.strength.astype(float),
    }
    node_file = write_part(folder, f"nodes-{shard:04}", [nodes])
    return node_file, write_part(folder, f"edges-{shard:04}", [entries])


def default_shards(nodes: int) -> int:
    """A power of two. It depends on the graph alone, since the vectors and the splits depend on it.

    Every round of training reads the whole model, so a large graph gets no more shards than its threads need.
    """
    wanted = max(min(math.sqrt(nodes) / 6, 32), math.sqrt(nodes) / 24)
    return int(2 ** max(0, min(round(math.log2(wanted)), int(math.log2(nodes / 64)), 10)))
