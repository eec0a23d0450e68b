"""The edges of a typed graph. A *tie* is one relation's edge, so two nodes may have several.

Most stages know only that two nodes are neighbours, and by what weight. They get the ties `merged`.
"""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.adjacency import Adjacency

_LEAF, _HUB_POWER, _BALANCE = 0.02, 0.5, 0.5


class Ties(NamedTuple):
    """Those of some nodes, as CSR arrays, in order of neighbour and then of relation."""

    nodes: np.ndarray
    degree: np.ndarray
    neighbour: np.ndarray
    weight: np.ndarray
    relation: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.nodes)), self.degree)

    @property
    def pairs(self) -> np.ndarray:
        """The node, above 32 bits of its neighbour."""
        return np.asarray(np.repeat(self.nodes.astype(np.int64) << 32, self.degree) | self.neighbour)

    @property
    def firsts(self) -> np.ndarray:
        """Whether each is the first between its two nodes."""
        first = np.diff(self.neighbour, prepend=-1) != 0
        first[(np.cumsum(self.degree) - self.degree)[self.degree > 0]] = True
        return np.asarray(first)

    def where(self, chosen: np.ndarray) -> "Ties":
        degree = np.bincount(self.rows[chosen], minlength=len(self.nodes)).astype(np.int32)
        return Ties(self.nodes, degree, self.neighbour[chosen], self.weight[chosen], self.relation[chosen])

    def merged(self, weight: np.ndarray) -> Adjacency:
        """An entry for each neighbour, with the sum of its ties' `weight`."""
        first = self.firsts
        if first.all():
            return Adjacency(self.nodes, self.degree, self.neighbour, weight, weight)
        own, total = self.where(first), np.bincount(np.cumsum(first) - 1, weight)
        return Adjacency(self.nodes, own.degree, own.neighbour, total, total)

    def holds(self, relation: int | None) -> np.ndarray:
        """For each merged entry, whether one of its ties is of that relation."""
        return np.asarray(self.merged((self.relation == relation).astype(float)).weight > 0)

    def balanced(self, shares: np.ndarray, degrees: np.ndarray) -> Adjacency:
        """With the weights of a walk's steps, which differ by direction. `degrees` are those of all nodes.

        Each relation's weights must be about 1. A tie counts less if it leads to a leaf, from which a walk can only
        come back, or to a hub, which tells little. A relation then draws by its share, times the root of its ties' sum
        at this node, so that the largest does not drown the others.
        """
        degree = np.maximum(degrees[self.neighbour], 1)
        weight = self.weight * (1 - 1 / degree + _LEAF) * degree**-_HUB_POWER
        group = self.rows * len(shares) + self.relation
        return self.merged(shares[self.relation] * weight * np.bincount(group, weight)[group] ** -_BALANCE)
