"""What the map shows: a bounded sample of the nodes, each with its place, its groups and its neighbours."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from sparkwalk.engine.base import Engine
from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.reporting.projection import QUICK, Projection, label_names, sample_vectors, t_sne
from sparkwalk.store.graph import Graph
from sparkwalk.store.ids import as_text
from sparkwalk.store.labels import Labels
from sparkwalk.store.vectors import Vectors

SAMPLE = 5000
_CLUSTER_COUNTS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20)
_MOST_LINES = 50
_FEWEST_NAMES = 8


@dataclass(frozen=True)
class NodeMap:
    """A node is known by its place in `ids`. Those on the map come first, and then neighbours that are only named."""

    ids: list[str]
    types: list[str]
    """Of each id; empty if the graph has one type."""
    points: np.ndarray
    divergence: float
    groups: dict[str, list[str]]
    """For each way to colour the points, each one's group, or nothing. The first way is the default."""
    degrees: list[int]
    neighbours: list[list[int]]
    """Some of each point's: those on the map first, and then by falling weight."""
    nodes: int
    """In the whole graph."""
    hubs: int
    """In a sample, how many of the best connected nodes were taken for certain; otherwise 0."""


def map_nodes(engine: Engine, vectors: Vectors, labels: Labels | None) -> NodeMap | None:
    """None if there are too few different vectors to draw."""
    graph, size = vectors.graph, SAMPLE
    hubs = size // 10 if graph.nodes > size else 0

    def lay_out(_: int) -> tuple[np.ndarray, Projection | None, list[str]]:
        nodes, matrix = sample_vectors(vectors, size, hubs)
        nodes, matrix = np.sort(nodes), unit_rows(matrix[np.argsort(nodes)])  # alike means alike by cosine
        projection = t_sne(matrix, label_names(nodes, labels), **QUICK)
        return nodes, projection, _clusters(matrix) if projection else []

    [(nodes, projection, clusters)] = engine.map(lay_out, [0])
    if not projection:
        return None
    degrees, neighbours = _neighbours(engine, graph, nodes)
    named = np.concatenate([nodes, np.setdiff1d(np.concatenate(neighbours), nodes)])
    places = {node: place for place, node in enumerate(named.tolist())}
    ids, types = _names(engine, graph, named)
    groups = {graph.ids.type_column: types[: len(nodes)], "label": projection.labels, "cluster": clusters}
    return NodeMap(
        ids=ids,
        types=types,
        points=projection.points,
        divergence=projection.divergence,
        groups={name: own for name, own in groups.items() if any(own)},
        degrees=degrees,
        neighbours=[[places[node] for node in own.tolist()] for own in neighbours],
        nodes=graph.nodes,
        hubs=hubs,
    )


def _clusters(matrix: np.ndarray) -> list[str]:
    """By k-means, with the k that gives the best silhouette. They are numbered by falling size."""
    most = max(2, len(np.unique(matrix.round(3), axis=0)) // 5)
    tries = [KMeans(k, n_init=1, random_state=0).fit_predict(matrix) for k in _CLUSTER_COUNTS if k <= most]
    some = slice(None, None, 1 + len(matrix) // 1000)
    best = max(
        tries, key=lambda own: silhouette_score(matrix[some], own[some]) if np.ptp(own[some]) else -1.0
    )
    ranks = np.argsort(np.argsort(-np.bincount(best), kind="stable"))
    return [f"cluster {rank + 1}" for rank in ranks[best]]


def _neighbours(engine: Engine, graph: Graph, nodes: np.ndarray) -> tuple[list[int], list[np.ndarray]]:
    """Each node's degree, and the neighbours to show."""

    def read(shard: int) -> list[tuple[int, int, np.ndarray]]:
        edges, found = graph.adjacency(shard), []
        ends = np.cumsum(edges.degree)
        for node in nodes[nodes % graph.shards == shard].tolist():
            row = node // graph.shards
            own = slice(ends[row] - edges.degree[row], ends[row])
            others, weights = edges.neighbour[own], edges.weight[own] + edges.weight_in[own]
            drawn = nodes[np.searchsorted(nodes, others) % len(nodes)] == others
            count = np.clip(drawn.sum(), _FEWEST_NAMES, _MOST_LINES)
            found.append((node, len(others), others[np.lexsort((-weights, ~drawn))[:count]]))
        return found

    _, degrees, neighbours = zip(*sorted(chain(*engine.map_shards(read, graph.shards, 2 * graph.pairs))))
    return list(degrees), list(neighbours)


def _names(engine: Engine, graph: Graph, nodes: np.ndarray) -> tuple[list[str], list[str]]:
    """Their ids as text, and any types."""

    def read(shard: int) -> dict[int, tuple[str, ...]]:
        own = nodes[nodes % graph.shards == shard]
        columns = graph.ids.columns(graph.keys_of(shard).take(own // graph.shards)).values()
        return dict(zip(own.tolist(), zip(*(as_text(column).to_pylist() for column in columns))))

    found = dict(chain(*(own.items() for own in engine.map_shards(read, graph.shards, graph.nodes))))
    ids, *types = zip(*(found[node] for node in nodes.tolist()))
    return list(ids), list(chain(*types))
