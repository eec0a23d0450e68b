"""Spanning forests and common neighbours. A pair of nodes `low < high` is the number `low << 32 | high`."""

import numpy as np

from sparkwalk.kernels.compiler import kernel
from sparkwalk.kernels.random import bits
from sparkwalk.kernels.search import locate


@kernel
def crossing_pairs(
    pairs: np.ndarray, root: np.ndarray, key: np.uint64, limit: np.uint64
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that join two trees and whose random rank is at most `limit`, and those ranks. No two are equal."""
    found, ranks, count = np.empty_like(pairs), np.empty(len(pairs), np.uint64), 0
    for pair in pairs:
        rank = bits(key, pair)
        if rank <= limit and root[pair >> 32] != root[pair & 0xFFFFFFFF]:
            found[count], ranks[count] = pair, rank
            count += 1
    return found[:count].copy(), ranks[:count].copy()


@kernel
def _find(root: np.ndarray, node: int) -> int:
    while root[node] != node:
        root[node] = root[root[node]]
        node = root[node]
    return node


@kernel
def join_trees(pairs: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Kruskal's step: give the pairs that join two trees, in turn. Every node then points straight at its root."""
    joins = np.zeros(len(pairs), np.bool_)
    for i, pair in enumerate(pairs):
        one, other = _find(root, pair >> 32), _find(root, pair & 0xFFFFFFFF)
        joins[i] = one != other
        root[max(one, other)] = min(one, other)
    for node in range(len(root)):
        root[node] = _find(root, node)
    return pairs[joins]


@kernel
def common_neighbours(
    offsets: np.ndarray, neighbours: np.ndarray, degrees: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Two rows: how many values each two nodes' sorted lists share, and the sum of one over their `degrees`.

    The shorter list is looked up in the longer, for hubs' sake.
    """
    sums = np.zeros((2, len(left)))
    for i in range(len(left)):
        short = neighbours[offsets[left[i]] : offsets[left[i] + 1]]
        long = neighbours[offsets[right[i]] : offsets[right[i] + 1]]
        if len(short) > len(long):
            short, long = long, short
        for value in short:
            if long[locate(long, 0, len(long), value)] == value:
                sums[0, i] += 1
                sums[1, i] += 1 / degrees[value]
    return sums
