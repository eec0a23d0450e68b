"""Each query node's best-scored other nodes, exactly."""

from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.kernels.nearest import NONE, keep_best
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.scorers import Scorer
from sparkwalk.store.graph import Graph

if TYPE_CHECKING:
    from sparkwalk.predict.new_nodes import NewNodes

Arcs = tuple[np.ndarray, np.ndarray]
"""Some rows, in order, and the nodes that they lead to."""


class Queries(NamedTuple):
    nodes: np.ndarray
    """`NONE` for those that the graph lacks."""
    rows: Any
    """The scorer's."""
    spans: np.ndarray
    barred: np.ndarray
    """Each query's span holds the nodes that it must not get, in order."""
    new: "NewNodes | None" = None

    @staticmethod
    def of(edges: Adjacency, chosen: np.ndarray, rows: Any) -> "Queries":
        """Each is barred from itself, and from the nodes that it has an edge to."""
        arcs = arcs_from(chosen, (edges.rows[edges.weight > 0], edges.neighbour[edges.weight > 0]))
        return Queries.barring(edges.nodes[chosen], rows, *arcs)

    @staticmethod
    def alone(nodes: np.ndarray, rows: Any) -> "Queries":
        """Each is barred only from itself."""
        return Queries.barring(nodes, rows, np.empty(0, np.int64), np.empty(0, np.int32))

    @staticmethod
    def barring(nodes: np.ndarray, rows: Any, row: np.ndarray, node: np.ndarray) -> "Queries":
        """Each is barred from itself; and the query of each `row` from that `node`."""
        known = np.flatnonzero(nodes != NONE)
        barred = np.sort(np.concatenate([row << 32 | node, known << 32 | nodes[known]]))
        bounds = np.searchsorted(barred, np.arange(len(nodes) + 1) << 32)
        return Queries(nodes, rows, np.column_stack([bounds[:-1], bounds[1:]]), barred.astype(np.int32))

    @staticmethod
    def together(parts: list["Queries"]) -> "Queries":
        nodes, rows, spans, barred, _ = zip(*parts)
        if isinstance(rows[0], np.ndarray):
            matrix = np.concatenate(rows)
        else:
            from scipy import sparse

            matrix = sparse.vstack(rows, "csr")
        shifted = [own + first for own, first in zip(spans, accumulate(map(len, barred), initial=0))]
        return Queries(np.concatenate(nodes), matrix, np.concatenate(shifted), np.concatenate(barred))

    def some(self, chosen: np.ndarray | slice) -> "Queries":
        """For a search, which needs nothing more of new nodes than their rows."""
        return Queries(self.nodes[chosen], self.rows[chosen], self.spans[chosen], self.barred)


class Found(NamedTuple):
    """A row for each query, filled up with `NONE`."""

    scores: np.ndarray
    nodes: np.ndarray

    @staticmethod
    def nothing(queries: int, k: int) -> "Found":
        return Found(np.full((queries, k), -np.inf, np.float32), np.full((queries, k), NONE, np.int32))


def arcs_from(chosen: np.ndarray, arcs: Arcs) -> Arcs:
    """Those of some rows, which are in order, and are counted anew."""
    own = np.isin(arcs[0], chosen)
    return np.searchsorted(chosen, arcs[0][own]), arcs[1][own]


def queries_of(graph: Graph, scorer: Scorer | None, shard: int, chosen: np.ndarray) -> Queries:
    """For some rows of a shard."""
    rows = scorer.queries(shard)[chosen] if scorer else np.empty((len(chosen), 0), np.float32)
    return Queries.of(graph.links(shard), chosen, rows)


def search_exactly(pool: Pool, queries: Queries, k: int) -> Found:
    """Best first."""
    found = Found.nothing(len(queries.nodes), k)
    for some, nodes, scores in pool.scores(queries.rows):
        keep_best(
            scores, nodes[None], queries.spans[some], queries.barred, found.scores[some], found.nodes[some]
        )
    return found
