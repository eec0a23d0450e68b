"""metapath2vec's walks: Dong, Chawla and Swami, "metapath2vec: scalable representation learning for heterogeneous
networks", 2017.

A metapath is a cycle of types. A step goes to a neighbour of the next type, by the edges' weights, and a walk ends
where there is none. Walks start at every node, and so at every place of a cycle that has its type.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from sparkwalk.kernels import walkers as kernels
from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.kernels.random import uniforms
from sparkwalk.kernels.steps import step_tables
from sparkwalk.kernels.walks import END, Steps
from sparkwalk.store.graph import Graph
from sparkwalk.store.parts import to_array
from sparkwalk.store.relations import Relation
from sparkwalk.walks.steps import joined_tables
from sparkwalk.walks.walkers import Moved, Mover


def why_unwalkable(path: str, types: Sequence[str], relations: Sequence[Relation]) -> str | None:
    """In a graph of those `types`. A bipartite one has no `relations`."""
    if not types:
        return "it needs a graph with types of node, and this one has none"
    steps = path.split(",")
    if unknown := [name for name in steps if name not in types]:
        return f"the graph has the types {', '.join(types)}, not {unknown[0]!r}"
    joined = {frozenset((own["source_type"], own["target_type"])) for own in relations} or {frozenset(types)}
    gaps = (pair for pair in pairwise(steps) if frozenset(pair) not in joined)
    return next((f"no relation joins {one} and {other}" for one, other in gaps), None)


@dataclass(frozen=True)
class Metapaths:
    """The cycles, laid end to end. A walker's *phase* is its place there."""

    graph: Graph
    types: list[int]
    following: list[int]
    """By phase: the type of the node, and the next phase."""

    @staticmethod
    def of(graph: Graph, paths: Sequence[str]) -> "Metapaths":
        names, types, following = graph.ids.types, list[int](), list[int]()
        for path in paths:
            steps = path.split(",")
            following += [*range(len(types) + 1, len(types) + len(steps) - 1), len(types)]
            types += map(names.index, steps[:-1])
        return Metapaths(graph, types, following)

    @cached_property
    def used(self) -> np.ndarray:
        """The types on any path. A node has a row of the step tables for each."""
        return np.unique(self.types)

    def table_pieces(self, part: int, parts: int) -> Iterator[tuple[str, np.ndarray]]:
        """As `steps.table_pieces`."""
        graph, width = self.graph, len(self.used)
        places = np.full(len(graph.ids.types), -1, np.int8)
        places[self.used] = np.arange(width)
        place_of = places[graph.by_node(graph.types_of)]

        def tables(shard: int) -> Steps:
            edges = graph.adjacency(shard)
            kept = np.flatnonzero(place_of[edges.neighbour] >= 0)
            row = edges.rows[kept] * width + place_of[edges.neighbour[kept]]
            kept, degree = (
                kept[np.argsort(row, kind="stable")],
                np.bincount(row, minlength=width * len(edges.nodes)),
            )
            weight = edges.weight[kept]
            by_type = Adjacency(edges.nodes.repeat(width), degree, edges.neighbour[kept], weight, weight)
            return step_tables(by_type, None, np.empty(0), False, False)._replace(dead_end=degree == 0)

        return joined_tables(graph, tables, part, parts, width)

    def first_phases(self, nodes: np.ndarray, turns: np.ndarray, key: np.uint64) -> np.ndarray:
        """A node's walks take the phases of its type in turn, from a random one. −1 if its type is on no path."""
        counts = np.bincount(self.types, minlength=len(self.graph.ids.types))
        node_type, by_type = self._node_types[nodes], np.append(np.argsort(self.types, kind="stable"), -1)
        choices = np.maximum(counts[node_type], 1)
        turn = (turns + (uniforms(key, nodes.astype(np.int64)) * choices).astype(int)) % choices
        return np.asarray(
            by_type[np.where(counts[node_type], (np.cumsum(counts) - counts)[node_type] + turn, -1)]
        )

    @cached_property
    def _node_types(self) -> np.ndarray:
        return self.graph.by_node(self.graph.types_of)


@dataclass(frozen=True)
class MetapathMover(Mover):
    """Both routes move their walkers with it. On the replicated one the whole graph is a single part."""

    paths: Metapaths

    def start(self, wanted: range) -> Moved:
        numbers = np.arange(wanted.start, wanted.stop)
        nodes = kernels.first_nodes(numbers, self.starts, self.key)
        phases = self.paths.first_phases(nodes, numbers // self.starts, ~self.key).astype(np.int32)
        return Moved(pa.table({"number": numbers, "node": nodes, "phase": phases}), nodes, [])

    def move(self, steps: Steps, walkers: pa.Table, position: int) -> Moved:
        """A walk that cannot take its first step is empty."""
        paths, (numbers, nodes, phases) = self.paths, map(to_array, walkers.columns)
        following = np.array(paths.following, np.int32)[phases]
        wanted = np.searchsorted(paths.used, paths.types)[following]
        rows = (nodes // max(1, len(self.tables))).astype(np.int64) * len(paths.used) + wanted
        going = (phases >= 0) & ~steps.dead_end[rows]
        taken = [(numbers, 0, np.where(going, nodes, np.int32(END)))] if position == 1 else []
        numbers = numbers[going]
        reached = kernels.plain_steps(steps, rows[going], numbers, position, self.key)
        state = pa.table({"number": numbers, "node": reached, "phase": following[going]})
        return Moved(state, reached, [*taken, (numbers, position, reached)])

    def walks(self, steps: Steps, wanted: range, length: int) -> np.ndarray:
        """From start to end, on the tables of the whole graph."""
        walks, moved = np.full((len(wanted), length), END, np.int32), self.start(wanted)
        for position in range(1, length):
            moved = self.move(steps, moved.walkers, position)
            for numbers, place, nodes in moved.steps:
                walks[numbers - wanted.start, place] = nodes
        return walks
