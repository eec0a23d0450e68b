"""The methods that an experiment can name: sparkwalk's own by their settings, and the baselines."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.datasets import Dataset
from benchmarks.harness import peer_vectors, start
from benchmarks.line import line
from benchmarks.tadw import tadw
from sparkwalk.models.reduction import unit_rows
from sparkwalk.stages.features import match_features
from sparkwalk.stages.pipeline import learn
from sparkwalk.stages.run import Run
from sparkwalk.store.graph import Graph
from sparkwalk.store.vectors import Vectors

SVD_DIMENSIONS = 200


def whole(graph: Graph, read: Callable[[int], np.ndarray]) -> np.ndarray:
    """All shards' rows, by node number."""
    rows = np.concatenate([read(shard) for shard in range(graph.shards)])
    return rows[np.argsort(np.concatenate([graph.nodes_of(shard) for shard in range(graph.shards)]))]


def adjacency(graph: Graph) -> sparse.csr_matrix:
    arcs = [
        (edges.weight, edges.nodes[edges.rows], edges.neighbour)
        for edges in map(graph.adjacency, range(graph.shards))
    ]
    weight, source, target = map(np.concatenate, zip(*arcs))
    return sparse.csr_matrix((weight, (source, target)), (graph.nodes, graph.nodes))


def baseline(name: str, dataset: Dataset, run: Run, graph: Graph) -> Vectors:
    seed = run.settings.run.seed

    def svd() -> np.ndarray:
        other, inputs = start(dataset, model="gevi-v1", dimensions=SVD_DIMENSIONS)
        assert inputs.features
        return whole(graph, match_features(other, graph, inputs.features).read)

    def with_svd() -> np.ndarray:
        vectors = learn(run, graph)
        return np.hstack([unit_rows(whole(graph, lambda shard: vectors.read(shard)[0])), svd()])

    baselines: dict[str, Callable[[], Any]] = {
        "line": lambda: line(adjacency(graph), run.settings.train.dimensions, seed),
        "svd": svd,
        "with_svd": with_svd,
        "tadw": lambda: tadw(adjacency(graph), svd(), seed),
    }
    return peer_vectors(run, graph, [name, graph.manifest.key, repr(run.settings)], baselines[name])
