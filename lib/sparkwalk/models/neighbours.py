"""Give new nodes the mean of their neighbours' rows."""

from collections.abc import Callable

import numpy as np

from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.store.graph import Graph


def mean_of_neighbours(
    graph: Graph, edges: Adjacency, rows_of: Callable[[int, np.ndarray], np.ndarray], width: int
) -> np.ndarray:
    """By the edges' weights, either way round; zero for a node with none. `rows_of` gives some rows of a shard."""
    from scipy import sparse  # slow to import

    weight, owner = edges.weight + edges.weight_in, edges.rows
    share = (weight / np.bincount(owner, weight)[owner]).astype(np.float32)
    (row, home), mean = (
        np.divmod(edges.neighbour, graph.shards),
        np.zeros((len(edges.degree), width), np.float32),
    )
    for shard in np.unique(home).tolist():
        own = home == shard
        rows, column = np.unique(row[own], return_inverse=True)
        mean += sparse.csr_matrix((share[own], (owner[own], column)), (len(mean), len(rows))) @ rows_of(
            shard, rows
        )
    return mean
