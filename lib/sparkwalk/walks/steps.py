"""The step tables of a part of the graph: the nodes that are equal modulo `parts`. Node `n` is row `n // parts`."""

from collections.abc import Callable, Iterator

import numpy as np

from sparkwalk.kernels.steps import step_tables
from sparkwalk.kernels.walks import Steps
from sparkwalk.store.graph import Graph
from sparkwalk.walks.walk import Walk

_BY_NODE = ("start", "size", "dead_end")


def table_pieces(graph: Graph, walk: Walk, part: int, parts: int) -> Iterator[tuple[str, np.ndarray]]:
    """Consecutive pieces of the `Steps`. It holds one shard's edges at a time, and a few bytes for each node."""
    strength = graph.by_node(graph.strengths_of) if walk.reweigh else np.empty(0)
    edges_of = (
        graph.adjacency if walk.reweigh else graph.steps
    )  # Metropolis needs weights that are alike both ways

    def tables(shard: int) -> Steps:
        return step_tables(edges_of(shard), walk.reweigh, strength, walk.stays, walk.second_order)

    return joined_tables(graph, tables, part, parts)


def joined_tables(
    graph: Graph, tables: Callable[[int], Steps], part: int, parts: int, width: int = 1
) -> Iterator[tuple[str, np.ndarray]]:
    """From each shard's `tables`, in which a node has `width` rows."""
    shards, nodes = range(part, graph.shards, parts), len(range(part, graph.nodes, parts))
    by_node: dict[str, np.ndarray] = {}
    entries = 0
    for index, steps in enumerate(map(tables, shards)):
        for name, values in steps._replace(start=steps.start + entries)._asdict().items():
            if name in _BY_NODE:
                whole = by_node.setdefault(name, np.empty(nodes * width, values.dtype))
                whole.reshape(-1, width)[index :: len(shards)] = values.reshape(-1, width)
            else:
                yield name, values
        entries += len(steps.alias)
    yield from by_node.items()
