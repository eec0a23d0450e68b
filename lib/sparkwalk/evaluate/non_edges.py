"""Draw the pairs of linked nodes that are no edge. Where nodes have types, only those that a link could join."""

from itertools import accumulate

import numpy as np

from sparkwalk.store.graph import Graph


class PossiblePairs:
    """Numbers the pairs whose lower node is in a shard, row by row. It holds a few bytes for each node."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._types = graph, None
        if graph.bipartite or len(graph.types) > 1:
            self._types = graph.by_node(graph.types_of)[: graph.linked]
            self._nodes = np.argsort(self._types, kind="stable").astype(np.int32)
            self._places = np.argsort(self._nodes).astype(np.int32)

    def count(self, shard: int) -> int:
        return int(self._rows(shard)[0][-1])

    def non_edges(self, shard: int, edges: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Those with the `wanted` numbers. Counting past the edges, which are in order, needs no rejection."""
        (starts, first), shards = self._rows(shard), self._graph.shards
        row, high = (edges >> 32) // shards, edges & 0xFFFFFFFF
        taken = starts[row] + (high if self._types is None else self._places[high]) - first[row]
        number = wanted + np.searchsorted(taken - np.arange(len(taken)), wanted, side="right")
        row = np.searchsorted(starts, number, side="right") - 1
        place = first[row] + number - starts[row]
        return np.asarray(
            (row * shards + shard) << 32 | (place if self._types is None else self._nodes[place])
        )

    def _rows(self, shard: int) -> tuple[np.ndarray, np.ndarray]:
        """Where each row's numbers start; and the place of its first partner, whom the others follow."""
        linked = self._graph.linked
        low = np.arange(shard, linked, self._graph.shards)
        first, stop = low + 1, np.full(len(low), linked)
        if self._types is not None:
            first, ends = stop.copy(), self._graph.end_types
            for own, other in (ends, ends[::-1]):
                begin, end = np.count_nonzero(self._types < other), np.count_nonzero(self._types <= other)
                rows = self._types[low] == own
                first[rows], stop[rows] = (
                    begin + np.searchsorted(self._nodes[begin:end], low[rows], "right"),
                    end,
                )
        return np.concatenate([[0], np.cumsum(stop - first)]), first


def deal(total: int, shares: list[int]) -> list[int]:
    """Whole numbers in proportion to `shares`, which add up to `total`."""
    whole = sum(shares)
    return np.diff([total * share // whole for share in accumulate(shares, initial=0)]).tolist()
