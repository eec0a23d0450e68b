"""A t-SNE of a bounded sample of the vectors."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.manifold import TSNE

from sparkwalk.kernels.random import shuffled_all, stream
from sparkwalk.store.labels import Labels
from sparkwalk.store.vectors import Vectors

_STEPS = "max_iter" if "max_iter" in TSNE().get_params() else "n_iter"  # renamed in scikit-learn 1.5
QUICK = {_STEPS: 400, "angle": 0.8}
"""Communities part early. The later steps only spread each one out."""


class Projection(NamedTuple):
    points: np.ndarray
    labels: list[str]
    """Each node's first top-level label, or nothing."""
    divergence: float


def sample_vectors(vectors: Vectors, size: int, hubs: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and vectors of the trained among `size` nodes: the `hubs` best connected, and others at random."""
    graph = vectors.graph
    size, hubs = min(size, graph.nodes), min(hubs, graph.nodes - 1)
    others = shuffled_all(stream(0, "t-SNE"), np.arange(size - hubs), graph.nodes - hubs)
    rows, shards = np.divmod(np.concatenate([np.arange(hubs), hubs + others]), graph.shards)
    found, matrices = [], []
    for shard in np.unique(shards):
        matrix, trained = vectors.read(shard)
        chosen = rows[shards == shard][trained[rows[shards == shard]]]
        found.append(chosen * graph.shards + shard)
        matrices.append(matrix[chosen])
    return np.concatenate(found), np.concatenate(matrices)


def t_sne(matrix: np.ndarray, labels: list[str], **options: Any) -> Projection | None:
    """None if there are too few different vectors to draw."""
    if len(np.unique(matrix, axis=0)) < 5 or matrix.shape[1] < 2:
        return None
    model = TSNE(perplexity=min(30, (len(matrix) - 1) / 3), random_state=0, **options)
    return Projection(model.fit_transform(matrix), labels, float(model.kl_divergence_))


def label_names(nodes: np.ndarray, labels: Labels | None) -> list[str]:
    if labels is None:
        return [""] * len(nodes)
    labelled, marks = labels.read()
    rows = np.minimum(np.searchsorted(labelled, nodes), len(labelled) - 1)
    classes = labels.classes  # sorted, so a path's root comes before the rest of it
    return [
        classes[marks[row].indices.min()] if labelled[row] == node else "" for node, row in zip(nodes, rows)
    ]
