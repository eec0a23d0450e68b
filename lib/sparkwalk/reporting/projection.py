"""A t-SNE of a bounded sample of the vectors."""

from typing import NamedTuple

import numpy as np
from sklearn.manifold import TSNE

from sparkwalk.engine.base import Engine
from sparkwalk.kernels.random import shuffled_all, stream
from sparkwalk.store.labels import Labels
from sparkwalk.store.vectors import Vectors

SAMPLE = 2000


class Projection(NamedTuple):
    points: np.ndarray
    labels: list[str]
    """Each node's first top-level label, or nothing; in a typed graph, after its type."""
    divergence: float


def project(engine: Engine, vectors: Vectors, labels: Labels | None, size: int = SAMPLE) -> Projection | None:
    """None if there are too few different vectors to draw."""

    def task(_: int) -> Projection | None:
        graph = vectors.graph
        rows, shards = np.divmod(
            shuffled_all(stream(0, "t-SNE"), np.arange(min(size, graph.nodes)), graph.nodes), graph.shards
        )
        found, matrices = [], []
        for shard in np.unique(shards):
            matrix, trained = vectors.read(shard)
            chosen = rows[shards == shard][trained[rows[shards == shard]]]
            found.append(chosen * graph.shards + shard)
            matrices.append(matrix[chosen])
        nodes, matrix = np.concatenate(found), np.concatenate(matrices)
        if len(np.unique(matrix, axis=0)) < 5 or matrix.shape[1] < 2:
            return None
        model = TSNE(perplexity=min(30, (len(nodes) - 1) / 3), random_state=0)
        names = _names(nodes, labels)
        if graph.ids.named:
            types = graph.by_node(graph.types_of)[nodes]
            names = [": ".join(filter(None, (graph.ids.types[own], name))) for own, name in zip(types, names)]
        return Projection(model.fit_transform(matrix), names, float(model.kl_divergence_))

    return engine.map(task, [0])[0]


def _names(nodes: np.ndarray, labels: Labels | None) -> list[str]:
    if labels is None:
        return [""] * len(nodes)
    labelled, marks = labels.read()
    rows = np.minimum(np.searchsorted(labelled, nodes), len(labelled) - 1)
    classes = labels.classes  # sorted, so a path's root comes before the rest of it
    return [
        classes[marks[row].indices.min()] if labelled[row] == node else "" for node, row in zip(nodes, rows)
    ]
