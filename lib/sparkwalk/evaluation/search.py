"""Each query node's best-scored other nodes, exactly: a task streams all the shards past its queries."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparkwalk.evaluation.scorers import Scorer
from sparkwalk.kernels.nearest import NONE, keep_best
from sparkwalk.kernels.runs import pieces
from sparkwalk.store.vectors import Vectors

_SCORES_AT_ONCE = 2**20


class Queries(NamedTuple):
    nodes: np.ndarray
    rows: np.ndarray
    spans: np.ndarray
    barred: np.ndarray
    """Each query's span holds the nodes that it must not get, in order."""

    def some(self, chosen: np.ndarray | slice) -> "Queries":
        return Queries(self.nodes[chosen], self.rows[chosen], self.spans[chosen], self.barred)


class Found(NamedTuple):
    """A row for each query, best first, filled up with `NONE`."""

    scores: np.ndarray
    nodes: np.ndarray

    @staticmethod
    def nothing(queries: int, k: int) -> "Found":
        return Found(np.full((queries, k), -np.inf, np.float32), np.full((queries, k), NONE, np.int32))

    def columns(self, queries: Queries) -> dict[str, np.ndarray]:
        """Rows of `FOUND`."""
        row, rank = np.nonzero(self.nodes != NONE)
        found = {"other": self.nodes[row, rank], "score": self.scores[row, rank]}
        return {"node": queries.nodes[row], "rank": (rank + 1).astype(np.int32), **found}


FOUND = "node int, rank int, other int, score float"


@dataclass(frozen=True)
class Pool:
    """The trained nodes; in a bipartite graph, those of one side."""

    vectors: Vectors
    scorer: Scorer
    target: bool

    def members(self, shard: int) -> np.ndarray:
        graph, trained = self.vectors.graph, self.vectors.trained(shard)
        return np.flatnonzero(
            trained & (graph.is_target(shard) == self.target) if graph.own_type else trained
        )

    def candidates(self, shard: int) -> tuple[np.ndarray, np.ndarray]:
        """Their numbers, and their rows."""
        chosen = self.members(shard)
        return self.vectors.graph.nodes_of(shard)[chosen], self.scorer.candidates(shard)[chosen]


def search_exactly(pool: Pool, queries: Queries, k: int) -> Found:
    found, count = Found.nothing(len(queries.nodes), k), len(queries.nodes)
    for shard in range(pool.vectors.graph.shards if count else 0):
        nodes, rows = pool.candidates(shard)
        for run in pieces(count, count * len(nodes), _SCORES_AT_ONCE):
            some = slice(run.start, run.stop)
            state = queries.spans[some], queries.barred, found.scores[some], found.nodes[some]
            keep_best(queries.rows[some] @ rows.T, nodes[None], *state)
    return found
