"""Spanning forests and common neighbours. A pair of nodes `low < high` is the number `low << 32 | high`."""

import numpy as np

from sparkwalk.kernels.compiler import kernel
from sparkwalk.kernels.random import bits
from sparkwalk.kernels.search import locate


@kernel
def offer_pairs(pairs: np.ndarray, root: np.ndarray, best: np.ndarray, key: np.uint64) -> None:
    """Borůvka's step: keep, for each tree, the pair of lowest random rank that leaves it."""
    for pair in pairs:
        ends = root[pair >> 32], root[pair & 0xFFFFFFFF]
        if ends[0] != ends[1]:
            for tree in ends:
                if best[tree] < 0 or bits(key, pair) < bits(key, best[tree]):
                    best[tree] = pair


@kernel
def _find(root: np.ndarray, node: int) -> int:
    while root[node] != node:
        root[node] = root[root[node]]
        node = root[node]
    return node


@kernel
def join_trees(pairs: np.ndarray, root: np.ndarray) -> None:
    """Join the ends of each pair, and point every node straight at its root."""
    for pair in pairs:
        root[_find(root, pair >> 32)] = _find(root, pair & 0xFFFFFFFF)
    for node in range(len(root)):
        root[node] = _find(root, node)


@kernel
def common_neighbours(
    left: np.ndarray, left_spans: np.ndarray, right: np.ndarray, right_spans: np.ndarray
) -> np.ndarray:
    """How many values each two sorted spans share. The shorter is looked up in the longer, for hubs' sake."""
    counts = np.zeros(len(left_spans), np.int64)
    for i in range(len(counts)):
        short, long = left[left_spans[i, 0] : left_spans[i, 1]], right[right_spans[i, 0] : right_spans[i, 1]]
        if len(short) > len(long):
            short, long = long, short
        for value in short:
            counts[i] += long[locate(long, 0, len(long), value)] == value
    return counts
