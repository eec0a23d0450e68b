"""A partitioned graph: for each shard, its nodes and their adjacency.

Nodes are numbered by falling degree, then by id. Node `n` is row `n // shards` of shard `n % shards`.
"""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sparkwalk.kernels.steps import Adjacency
from sparkwalk.store.folder import Manifest
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part
from sparkwalk.store.sides import split_ids


@dataclass(frozen=True)
class Graph:
    manifest: Manifest

    @property
    def nodes(self) -> int:
        return int(self.manifest.facts["nodes"])

    @property
    def linked(self) -> int:
        """The nodes that have an edge; they come first."""
        return int(self.manifest.facts["linked"])

    @property
    def pairs(self) -> int:
        """Pairs of nodes with an edge between them, either way."""
        return int(self.manifest.facts["pairs"])

    @property
    def shards(self) -> int:
        return int(self.manifest.facts["shards"])

    @property
    def directed(self) -> bool:
        return bool(self.manifest.facts["directed"])

    @property
    def id_type(self) -> str:
        return str(self.manifest.facts["id_type"])

    @property
    def name_columns(self) -> str:
        """By which users know a node."""
        return f"id {self.own_type}, side string" if self.own_type else f"id {self.id_type}"

    @property
    def own_type(self) -> str | None:
        """That of the user's ids, if the graph is bipartite and so has others: see `sides`."""
        return self.manifest.facts["own_type"] or None

    @property
    def targets(self) -> int:
        """In a bipartite graph, the nodes of that side."""
        return int(self.manifest.facts["targets"])

    @property
    def rows(self) -> int:
        """In the fullest shard."""
        return -(-self.nodes // self.shards)

    def nodes_of(self, shard: int) -> np.ndarray:
        return np.arange(shard, self.nodes, self.shards, dtype=np.int32)

    def ids(self, shard: int) -> pa.Array:
        return read_part(self.manifest.file("nodes", shard), ["id"])["id"].combine_chunks()

    def names(self, shard: int) -> dict[str, pa.Array]:
        """The `name_columns`."""
        return split_ids(self.ids(shard), self.own_type) if self.own_type else {"id": self.ids(shard)}

    def is_target(self, shard: int) -> np.ndarray:
        return to_array(read_part(self.manifest.file("nodes", shard), ["target"])["target"])

    def by_node(self, column: str, kind: type) -> np.ndarray:
        """`strength` or `target`, for every node."""
        values: np.ndarray = np.empty(self.nodes, kind)
        for shard, file in enumerate(self.manifest.files("nodes")):
            values[shard :: self.shards] = read_part(file, [column])[column]
        return values

    def adjacency(self, shard: int) -> Adjacency:
        degree = read_part(self.manifest.file("nodes", shard), ["degree"])["degree"]
        edges = read_part(self.manifest.file("edges", shard))
        weight = to_array(edges["weight"])
        weight_in = to_array(edges["weight_in"]) if "weight_in" in edges.column_names else weight
        return Adjacency(
            self.nodes_of(shard), to_array(degree), to_array(edges["neighbour"]), weight, weight_in
        )


def write_shard(
    folder: Location, shard: int, ids: pa.Array, target: np.ndarray, edges: Adjacency, directed: bool
) -> tuple[str, str]:
    """The names of the shard's node file and edge file."""
    entries = {"neighbour": edges.neighbour, "weight": edges.weight}
    if directed:
        entries["weight_in"] = edges.weight_in
    nodes = {
        "node": edges.nodes,
        "id": ids,
        "target": target,
        "degree": edges.degree,
        "strength": edges.strength.astype(float),
    }
    return write_part(folder, f"nodes-{shard:04}", [nodes]), write_part(
        folder, f"edges-{shard:04}", [entries]
    )


def default_shards(nodes: int) -> int:
    """A power of two near √nodes / 6. It depends on the graph alone, since the vectors depend on it."""
    return int(2 ** max(0, min(round(math.log2(math.sqrt(nodes) / 6)), int(math.log2(nodes / 64)), 10)))
