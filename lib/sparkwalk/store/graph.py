"""A partitioned graph: for each shard, its rows of the node table, and their adjacency.

Nodes are numbered by falling degree, then by key. Node `n` is row `n // shards` of shard `n % shards`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.store.ids import Ids
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part
from sparkwalk.store.relations import Relation, find_relation
from sparkwalk.store.stage import Stage
from sparkwalk.store.ties import Ties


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
    types: dict[str, int] = field(default_factory=dict)
    """A typed graph's count of nodes by type."""
    relations: list[Relation] = field(default_factory=list)
    relation_edges: list[int] = field(default_factory=list)
    mean_weights: list[float] = field(default_factory=list)
    """Of each relation's edges."""
    focus: int | None = None
    """The relation whose links are evaluated or predicted. Only `focused` sets it."""

    @property
    def ids(self) -> Ids:
        return Ids.stored(self.id_type, self.own_type, sorted(self.types))

    def focused(self, relation: str | None) -> "Graph":
        """The same files under the same key. So a stage that depends on the `focus` must add it to its own."""
        if not (self.relations or relation):
            return self
        return replace(self, focus=find_relation(self.relations, relation))

    @property
    def relation(self) -> Relation | None:
        """The one in focus."""
        return None if self.focus is None else self.relations[self.focus]

    @property
    def link_count(self) -> int:
        return self.edges if self.focus is None else self.relation_edges[self.focus]

    @property
    def end_types(self) -> tuple[int, int]:
        """The types of a link's source and of its target."""
        if self.relations:
            assert self.relation
            number = self.ids.types.index
            return number(self.relation["source_type"]), number(self.relation["target_type"])
        return 0, max(0, len(self.ids.types) - 1)

    @property
    def bipartite(self) -> bool:
        return len(set(self.end_types)) == 2

    @property
    def rows(self) -> int:
        """In the fullest shard."""
        return -(-self.nodes // self.shards)

    def count_of(self, node_type: int) -> int:
        if self.types:
            return self.types[self.ids.types[node_type]]
        return self.targets if node_type else self.nodes - self.targets

    def nodes_of(self, shard: int) -> np.ndarray:
        return np.arange(shard, self.nodes, self.shards, dtype=np.int32)

    def keys_of(self, shard: int) -> pa.Array:
        return self._column(shard, "id").combine_chunks()

    def types_of(self, shard: int) -> np.ndarray:
        return to_array(self._column(shard, "type" if self.types else "target")).astype(np.int8)

    def degrees_of(self, shard: int) -> np.ndarray:
        return to_array(self._column(shard, "degree"))

    def strengths_of(self, shard: int) -> np.ndarray:
        return self.adjacency(shard).strength if self.relations else to_array(self._column(shard, "strength"))

    def by_node(self, values_of: Callable[[int], np.ndarray]) -> np.ndarray:
        """Every shard's values, in the order of the nodes."""
        first = values_of(0)
        values = np.empty(self.nodes, first.dtype)
        for shard in range(self.shards):
            values[shard :: self.shards] = values_of(shard) if shard else first
        return values

    def ties(self, shard: int) -> Ties:
        columns = map(to_array, read_part(self.file("edges", shard), list(Ties._fields[2:])).columns)
        return Ties(self.nodes_of(shard), to_array(self._column(shard, "ties")), *columns)

    def steps(self, shard: int) -> Adjacency:
        """With the weights that walks and averages follow."""
        return self.balanced(self.ties(shard)) if self.relations else self.adjacency(shard)

    def balanced(self, ties: Ties) -> Adjacency:
        return self._in_units(ties).balanced(self._shares, self._degrees)

    def merged(self, ties: Ties) -> Adjacency:
        """With weights that are alike both ways: a relation's mean edge weighs its share."""
        return ties.merged(self._in_units(ties).weight * self._shares[ties.relation])

    def links(self, shard: int) -> Adjacency:
        """The edges of the relation in focus; in a graph with no relations, all."""
        if not self.relations:
            return self.adjacency(shard)
        assert self.relation
        ties = self.ties(shard)
        return self.merged(ties.where(ties.relation == self.focus))

    def adjacency(self, shard: int) -> Adjacency:
        if self.relations:
            return self.merged(self.ties(shard))
        degree, edges = self.degrees_of(shard), read_part(self.file("edges", shard))
        weight = to_array(edges["weight"])
        weight_in = to_array(edges["weight_in"]) if "weight_in" in edges.column_names else weight
        return Adjacency(self.nodes_of(shard), degree, to_array(edges["neighbour"]), weight, weight_in)

    def _in_units(self, ties: Ties) -> Ties:
        """Of each relation's mean weight, since one may count cents and another clicks."""
        return ties._replace(weight=ties.weight / np.array(self.mean_weights)[ties.relation])

    @property
    def _shares(self) -> np.ndarray:
        return np.array([relation["share"] for relation in self.relations])

    @cached_property
    def _degrees(self) -> np.ndarray:
        return self.by_node(self.degrees_of)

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


def write_typed_shard(
    folder: Location, shard: int, keys: pa.Array, types: np.ndarray, ties: Ties, degree: np.ndarray
) -> tuple[str, str]:
    nodes = {"node": ties.nodes, "id": keys, "type": types, "degree": degree, "ties": ties.degree}
    node_file = write_part(folder, f"nodes-{shard:04}", [nodes])
    return node_file, write_part(folder, f"edges-{shard:04}", [dict(list(ties._asdict().items())[2:])])


def default_shards(nodes: int) -> int:
    """A power of two. It depends on the graph alone, since the vectors and the splits depend on it.

    Every round of training reads the whole model, so a large graph gets no more shards than its threads need.
    """
    wanted = max(min(math.sqrt(nodes) / 6, 32), math.sqrt(nodes) / 24)
    return int(2 ** max(0, min(round(math.log2(wanted)), int(math.log2(nodes / 64)), 10)))
