"""The nodes that a search may find."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from sparkwalk.graph.listed import Listed
from sparkwalk.kernels.runs import pieces
from sparkwalk.predict.scorers import Scorer
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays
from sparkwalk.store.vectors import Vectors

FOUND = pa.schema({"node": pa.int32(), "rank": pa.int32(), "other": pa.int32(), "score": pa.float32()})

SCORES_AT_ONCE = 2**20


@dataclass(frozen=True)
class Pool:
    """The trained nodes of one type; or those of them that are `listed`."""

    vectors: Vectors
    scorer: Scorer
    node_type: int
    listed: Listed | None = None

    @property
    def size(self) -> int:
        """At most."""
        count = self.vectors.graph.count_of(self.node_type)
        return min(count, self.listed.known) if self.listed else count

    def members(self, shard: int) -> np.ndarray:
        graph = self.vectors.graph
        members = self.vectors.trained(shard) & (graph.types_of(shard) == self.node_type)
        return np.flatnonzero(members & self._is_listed[shard :: graph.shards] if self.listed else members)

    @cached_property
    def _is_listed(self) -> np.ndarray:
        assert self.listed
        marks = np.zeros(self.vectors.graph.nodes, bool)
        marks[self.listed.numbers()] = True
        return marks

    def candidates(self, shard: int) -> tuple[np.ndarray, np.ndarray]:
        """Their numbers, and their rows."""
        chosen = self.members(shard)
        return self.vectors.graph.nodes_of(shard)[chosen], self.scorer.candidates(shard)[chosen]

    def arrays(self, file: Location) -> Mapping[str, np.ndarray]:
        """Those of a file of its index."""
        return dict(read_arrays(file))

    def scores(self, queries: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Streams all the shards past the queries. Gives some of those, some nodes, and each pair's score."""
        for shard in range(self.vectors.graph.shards if len(queries) else 0):
            nodes, rows = self.candidates(shard)
            for run in pieces(len(queries), len(queries) * len(nodes), SCORES_AT_ONCE):
                some = slice(run.start, run.stop)
                yield some, nodes, queries[some] @ rows.T
