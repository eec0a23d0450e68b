"""What scores a pair of nodes: the product of a query's row and a candidate's, which may be sparse."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from sparkwalk.errors import InputError
from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.store.graph import Graph
from sparkwalk.store.parts import read_matrix
from sparkwalk.store.vectors import Vectors

if TYPE_CHECKING:
    from sparkwalk.predict.ranker.scoring import Ranking


@dataclass(frozen=True)
class Scorer:
    name: str
    queries: Callable[[int], Any]
    candidates: Callable[[int], Any]
    """Each gives a shard's rows."""
    width: int
    of_vectors: Callable[[np.ndarray], np.ndarray] | None = None
    """Gives the rows of new nodes, if their vectors are enough."""
    first: "Ranking | None" = None
    """Gives some pairs scores of their own, which put them before all others."""


def rows_at(read: Callable[[int], np.ndarray], nodes: np.ndarray, shards: int) -> np.ndarray:
    """The rows of one or more nodes, from a function that gives a shard's."""
    order = np.argsort(nodes % shards, kind="stable")
    runs = np.split(nodes[order], np.flatnonzero(np.diff(nodes[order] % shards)) + 1)
    return np.concatenate([read(int(own[0] % shards))[own // shards] for own in runs])[np.argsort(order)]


def transposed(candidates: Any) -> Any:
    """Ready for `all_pairs`."""
    return candidates.T if isinstance(candidates, np.ndarray) else candidates.T.tocsr()


def all_pairs(queries: Any, columns: Any) -> np.ndarray:
    scores = queries @ columns
    return np.ascontiguousarray(scores if isinstance(scores, np.ndarray) else scores.toarray(), np.float32)


def row_by_row(queries: Any, candidates: Any) -> np.ndarray:
    return np.ravel(
        (queries * candidates if isinstance(queries, np.ndarray) else queries.multiply(candidates)).sum(
            axis=1
        )
    )


def model_scorer(vectors: Vectors, name: str | None) -> Scorer:
    """By default SDNE's own decoder, and the cosine for any other model."""
    has_decoder = "decoder" in vectors.model.names
    name = name or ("decoder" if has_decoder else "cosine")
    if name == "ranker":
        raise InputError("--score ranker finds new links, and so does not go with --pairs or --hide 0.")
    if name != "decoder":
        scaled = unit_rows if name == "cosine" else np.asarray

        def rows(shard: int) -> np.ndarray:
            return scaled(vectors.read(shard)[0])

        return Scorer(name, rows, rows, vectors.dimensions, scaled)
    if not has_decoder:
        raise InputError("--score decoder needs --model sdne.")

    # The logit of i → j; on an undirected graph, plus that of j → i.
    def halves(shard: int) -> list[np.ndarray]:
        return np.hsplit(read_matrix(vectors.model.file("decoder", shard)), 2)

    used = 1 if vectors.graph.directed else 2
    return Scorer(
        name,
        lambda shard: np.hstack(halves(shard)[:used]),
        lambda shard: np.hstack(halves(shard)[::-1][:used]),
        used * (vectors.model.layers[0] + 1),
    )


@dataclass(frozen=True)
class _Neighbours:
    """A shard's rows of the adjacency matrix, whatever the weights and the direction."""

    graph: Graph

    def ones(self, shard: int) -> Any:
        from scipy import sparse  # slow to import

        edges = self.graph.adjacency(shard)
        entries = (
            np.ones(len(edges.neighbour), np.float32),
            edges.neighbour,
            np.append(0, np.cumsum(edges.degree)),
        )
        return sparse.csr_matrix(entries, (len(edges.nodes), self.graph.nodes))

    def shares(self, shard: int) -> Any:
        rows = self.ones(shard)
        rows.data /= self._degrees[rows.indices]
        return rows

    @cached_property
    def _degrees(self) -> np.ndarray:
        return self.graph.by_node(self.graph.degrees_of)


def common_neighbours(graph: Graph) -> Scorer:
    return Scorer("common_neighbours", _Neighbours(graph).ones, _Neighbours(graph).ones, graph.nodes)


def resource_allocation(graph: Graph) -> Scorer:
    """Each common neighbour counts one over its degree (Zhou, Lü and Zhang 2009)."""
    return Scorer("resource_allocation", _Neighbours(graph).shares, _Neighbours(graph).ones, graph.nodes)


def popularity(graph: Graph) -> Scorer:
    """Every query gets the nodes with the most edges into them."""

    def counts(shard: int) -> np.ndarray:
        edges = graph.links(shard)
        return np.bincount(edges.rows, edges.weight_in > 0, len(edges.nodes)).astype(np.float32)[:, None]

    return Scorer("popularity", lambda shard: np.ones((len(graph.nodes_of(shard)), 1), np.float32), counts, 1)
