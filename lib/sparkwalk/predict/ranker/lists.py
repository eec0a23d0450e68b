"""The graph and its vectors, in the form that the kernels read.

A path may lead anywhere, so each machine gets all the lists, memory-mapped: 4 bytes for each end of an edge, a byte
more for each of its marks, and a byte for each entry of a vector. Here a node is known by its slot, since the shards
are laid end to end.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.graph.pairs import slot
from sparkwalk.graph.timeline import Timeline
from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.kernels.nearest import NONE
from sparkwalk.kernels.paths import UNIT, Lists
from sparkwalk.store.folder import key_of
from sparkwalk.store.graph import Graph
from sparkwalk.store.vectors import Vectors

_SAMPLED_NODES = 2**14
_RECENT = 0.15
"""An edge's mark of recency falls to 1/e where this share of the edges is newer."""


class Scales(NamedTuple):
    """From the first shards, which stand for all."""

    centre: np.ndarray
    """Of the vectors."""
    log_weight: float
    spread: float
    """Of the logarithms of the weights; 0 if all are alike."""


@dataclass(frozen=True)
class Neighbourhoods:
    graph: Graph
    vectors: Vectors | None
    timeline: Timeline | None
    scales: Scales
    weighted: bool
    """Whether the weights are a mark. An inner split takes it from the whole graph, so as to have the same features."""

    @property
    def key(self) -> str:
        return key_of(
            self.weighted,
            self.graph.focus,
            *(own and own.key for own in (self.graph, self.vectors and self.vectors.model, self.timeline)),
        )

    @property
    def size(self) -> int:
        """In slots."""
        return self.graph.shards * self.graph.rows

    @property
    def mixed(self) -> bool:
        """Whether there are other relations than the one in focus. An edge's first mark then says if it is of that."""
        return len(self.graph.relations) > 1

    @property
    def has_non_links(self) -> bool:
        """Whether a neighbour may be suggested: one whose first mark is 0, as for an arc that only comes in."""
        return self.graph.directed or self.mixed

    @property
    def inward_mark(self) -> int | None:
        """The mark that says if an edge is a link into its node, unless all are."""
        return 1 if self.graph.directed else 0 if self.mixed else None

    @property
    def mark_count(self) -> int:
        return 2 * self.graph.directed + self.mixed + self.weighted + (self.timeline is not None)

    def slots(self, nodes: np.ndarray) -> np.ndarray:
        """Both this and `nodes` keep `NONE`."""
        found = slot(nodes.clip(0), self.graph.nodes, self.graph.shards).view(np.int32)
        return np.where(nodes == NONE, np.int32(NONE), found)

    def nodes(self, slots: np.ndarray) -> np.ndarray:
        shard = slots // np.int32(self.graph.rows)
        found = (slots - shard * np.int32(self.graph.rows)) * np.int32(self.graph.shards) + shard
        return np.where(slots == NONE, np.int32(NONE), found)

    def ages(self, shard: int) -> np.ndarray | None:
        return self.timeline.ages(shard) if self.timeline else None

    def lists_of(
        self, edges: Adjacency, ages: np.ndarray | None, vectors: np.ndarray, in_focus: np.ndarray
    ) -> Lists:
        """Of a shard's nodes, or of new ones. `ages` are those of `Timeline`. `in_focus` matters if it is `mixed`."""
        marks = [edges.weight > 0, edges.weight_in > 0] * self.graph.directed + [in_focus] * self.mixed
        if self.weighted:
            deviations = (_log_weights(edges) - self.scales.log_weight) / (self.scales.spread or np.inf)
            marks.append((1 + np.tanh(deviations / 2)) / 2)
        if ages is not None:
            marks.append(np.exp(-ages[1] / _RECENT))
        columns = np.rint(255 * np.array(marks, np.float32)).reshape(len(marks), len(edges.neighbour))
        directions = unit_rows(vectors[:, : len(self.scales.centre)] - self.scales.centre)
        return Lists(
            np.append(0, np.cumsum(edges.degree, dtype=np.int64)),
            self.slots(edges.neighbour),
            np.ascontiguousarray(columns.T, np.uint8),
            np.rint(UNIT * directions).astype(np.int8),
        )

    def replicate(self, run: Run) -> Callable[[], Lists]:
        """Tasks call the result."""
        arrays = run.engine.replicate("graph", f"lists-{self.key}", self._pieces)

        def lists() -> Lists:
            starts, neighbour, marks, vectors = (arrays()[name] for name in Lists._fields)
            return Lists(
                starts,
                neighbour,
                marks.reshape(len(neighbour), self.mark_count),
                vectors.reshape(self.size, len(self.scales.centre)),
            )

        return lists

    def _pieces(self) -> Iterator[tuple[str, np.ndarray]]:
        yield "starts", np.zeros(1, np.int64)
        first = 0
        for shard in range(self.graph.shards):
            edges = self.graph.adjacency(shard)
            matrix = (
                self.vectors.read(shard)[0] if self.vectors else np.empty((len(edges.nodes), 0), np.float32)
            )
            in_focus = self.graph.ties(shard).holds(self.graph.focus) if self.mixed else np.empty(0, bool)
            own, padding = (
                self.lists_of(edges, self.ages(shard), matrix, in_focus),
                self.graph.rows - len(edges.nodes),
            )
            yield "starts", first + np.pad(own.starts[1:], (0, padding), "edge")
            yield "neighbour", own.neighbour
            yield "marks", own.marks.ravel()
            yield "vectors", np.pad(own.vectors, [(0, padding), (0, 0)]).ravel()
            first += len(own.neighbour)


def neighbourhoods(
    run: Run, graph: Graph, vectors: Vectors | None, timeline: Timeline | None
) -> Neighbourhoods:
    def measure(shards: range) -> Scales:
        logs = np.concatenate([_log_weights(graph.adjacency(shard)) for shard in shards])
        centre = np.empty(0, np.float32)
        if vectors:
            rows = np.concatenate([matrix[trained] for matrix, trained in map(vectors.read, shards)])
            centre = (rows.sum(axis=0, dtype=float) / max(1, len(rows))).astype(np.float32)
        return Scales(centre, float(logs.mean()), float(logs.std()) if np.ptp(logs) > 1e-9 else 0.0)

    sampled = range(min(graph.shards, -(-_SAMPLED_NODES // graph.rows)))
    (scales,) = run.engine.map(measure, [sampled])
    return Neighbourhoods(graph, vectors, timeline, scales, scales.spread > 0)


def _log_weights(edges: Adjacency) -> np.ndarray:
    return np.asarray(np.log(np.maximum(edges.weight, edges.weight_in)))
