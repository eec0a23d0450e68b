"""Turn a shard's edges into the step probabilities of a walk."""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.alias import alias_tables
from sparkwalk.kernels.walks import Steps

WEIGH_STRENGTHS = ("mhrw", "rlp-mhrw")


class Adjacency(NamedTuple):
    """The neighbours of some nodes, whichever way the edges point, as CSR arrays."""

    nodes: np.ndarray
    degree: np.ndarray
    neighbour: np.ndarray
    """Ascending for each node."""
    weight: np.ndarray
    """Of the arc to the neighbour; 0 if there is none."""
    weight_in: np.ndarray
    """Of the arc from the neighbour; the same as `weight` in an undirected graph."""

    @property
    def rows(self) -> np.ndarray:
        """For each entry, the index of its node in `nodes`."""
        return np.repeat(np.arange(len(self.nodes)), self.degree)

    @property
    def dead_end(self) -> np.ndarray:
        """Whether arcs enter the node, and none leaves it."""
        return (self.strength == 0) & (self.degree > 0)

    @property
    def strength(self) -> np.ndarray:
        return np.bincount(self.rows, self.weight, len(self.nodes))


def step_tables(edges: Adjacency, kind: str, strength: np.ndarray) -> Steps:
    """The steps out of `edges.nodes`, given, for the two MHRW walks, the strength of every node of the graph."""
    size, rows, target = len(edges.nodes), edges.rows, edges.neighbour
    dead_end = edges.dead_end
    stay = (edges.degree == 0).astype(float)  # a node with no edge has nowhere else to go
    weight = np.where(dead_end[rows], edges.weight_in, edges.weight)

    if kind in WEIGH_STRENGTHS:
        own = strength[edges.nodes][rows]
        accepted = weight * np.minimum(1, own / strength[target])
        if kind == "mhrw":  # RLP-MHRW leaves the stay out, and normalising does the rest
            stay += np.bincount(rows, weight - accepted, size)
        weight = accepted

    ends = np.cumsum(edges.degree)
    weight = np.insert(weight, ends, stay)
    target = np.insert(target, ends, edges.nodes)
    rows = np.insert(rows, ends, np.arange(size))
    possible = weight > 0
    rows, target, weight = rows[possible], target[possible], weight[possible]
    count = np.bincount(rows, minlength=size)
    offsets = np.concatenate([[0], np.cumsum(count)])
    keep, other = alias_tables(offsets, weight, target)
    share = weight / np.bincount(rows, weight, size)[rows] if kind == "node2vec" else np.empty(0)
    alias = np.empty(len(keep), [("keep", keep.dtype), ("own", target.dtype), ("other", other.dtype)])
    alias["keep"], alias["own"], alias["other"] = keep, target, other
    plain = kind not in WEIGH_STRENGTHS
    even, ending = np.array([plain and np.all(keep == 1)]), np.array([dead_end.any()])
    by_node = offsets[:-1], count.astype(np.int32), dead_end
    return Steps(*by_node, alias, target if plain else target[:0], share, even, ending)
