"""A worker's share of a matrix that has a row for each node: sums over all of it, and averages with the neighbours.

Nothing here depends on how the shards are dealt. Rows are taken in chunks that lie within one shard, sums cross chunks
as whole numbers, and a node's neighbours are added in the order of their numbers.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from sparkwalk.engine.team import Team
from sparkwalk.kernels.averages import BLOCK, average_rows, pack, packed_zeros, unpack
from sparkwalk.kernels.runs import even_runs
from sparkwalk.store.graph import Graph

R = TypeVar("R")

CHUNK_ROWS = 1024
SMOOTHING_STAY = 0.3
"""What a vector keeps of itself in a pass of `--smooth`."""

_FIXED_POINT = 2.0**44
_LARGEST_PACKED = 32_000
_RUNS_PER_THREAD = 4


class Chunk(NamedTuple):
    """Consecutive rows of one shard."""

    shard: int
    """Its place among the worker's own."""
    rows: slice
    first: int
    """The first one's place among all the worker's rows."""

    @property
    def size(self) -> int:
        return int(self.rows.stop - self.rows.start)


class _Steps(NamedTuple):
    """A plain walk's matrix, as CSR arrays. A neighbour is a row of this worker's, or one of those that it receives."""

    starts: np.ndarray
    neighbour: np.ndarray
    share: np.ndarray
    sent: np.ndarray
    """The rows that the other workers need, in their order."""
    counts: np.ndarray
    """How many of them go to each."""
    received: int


class Share:
    def __init__(self, graph: Graph, dimensions: int, team: Team, nodes: int | None = None) -> None:
        """Only the first `nodes` count; by default those that have an edge."""
        self.graph, self.dimensions, self.team = graph, dimensions, team
        self.shards, self.nodes = team.share(range(graph.shards)), nodes or graph.linked
        self.blocks = -(-dimensions // BLOCK)
        self.chunks = [
            Chunk(index, slice(first, min(first + CHUNK_ROWS, count)), index * graph.rows + first)
            for index, shard in enumerate(self.shards)
            for count in [len(range(shard, self.nodes, graph.shards))]
            for first in range(0, count, CHUNK_ROWS)
        ]

    def nodes_of(self, chunk: Chunk) -> np.ndarray:
        return np.arange(chunk.rows.start, chunk.rows.stop) * self.graph.shards + self.shards[chunk.shard]

    def part(self, matrix: np.ndarray, chunk: Chunk) -> np.ndarray:
        """A view, of a matrix by (own shard, row)."""
        return matrix[chunk.shard, chunk.rows, : self.dimensions]

    def new_packed(self) -> np.ndarray:
        return packed_zeros(self.blocks, len(self.shards) * self.graph.rows)

    def new_rows(self, chunk: Chunk) -> np.ndarray:
        """As wide as the blocks."""
        return np.zeros((chunk.size, self.blocks * BLOCK), np.float32)

    def unpacked(self, packed: np.ndarray, unit: float, chunk: Chunk) -> np.ndarray:
        rows = np.empty((chunk.size, self.blocks * BLOCK), np.float32)
        unpack(packed, chunk.first, np.float32(unit), rows)
        return rows

    def for_each(self, work: Callable[[Chunk], object]) -> None:
        self._by_run(lambda chunks: [work(chunk) for chunk in chunks])

    def mean(self, total_of: Callable[[Chunk], np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
        """Over all nodes, from each chunk's total. Every worker must call it."""

        def add(chunks: list[Chunk]) -> np.ndarray:
            total = np.zeros(shape, np.int64)
            for chunk in chunks:
                total += np.rint(total_of(chunk).astype(float) * (_FIXED_POINT / self.nodes)).astype(np.int64)
            return total

        return np.asarray(self.team.transport.add_up(np.sum(self._by_run(add), axis=0)) / _FIXED_POINT)

    def moments(self, rows_of: Callable[[Chunk], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The mean row and the covariance. The rows should lie around zero, since their products are 32-bit."""
        width = self.dimensions

        def totals(chunk: Chunk) -> np.ndarray:
            rows = rows_of(chunk)[:, :width]
            return np.vstack([np.ones(len(rows), np.float32) @ rows, rows.T @ rows])

        means = self.mean(totals, (width + 1, width))
        return means[0], means[1:] - np.outer(means[0], means[0])

    def average(self, packed: np.ndarray, stay: float, passes: int) -> None:
        """In each pass a row keeps `stay` of itself, and takes the rest from its neighbours, either way round."""
        steps, rows = self._steps, packed.shape[1]
        spare = packed_zeros(2, rows + steps.received)
        # Cut by their entries, since hubs come first in every shard.
        marks = np.linspace(0, steps.starts[-1], _RUNS_PER_THREAD * self.team.threads + 1)[1:-1]
        bounds = [0, *np.searchsorted(steps.starts, marks).clip(max=rows).tolist(), rows]
        for block in packed:
            source = spare[0] if steps.received else block
            if steps.received:
                source[:rows] = block
            for number in range(passes):
                if self.team.transport.size > 1:
                    self._exchange(source, rows)
                target = block if number == passes - 1 and source is not block else spare[(number + 1) % 2]
                self._pass(stay, source, target, bounds)
                source = target
            if source is not block:
                block[:] = source[:rows]

    def smooth(self, matrix: np.ndarray, stay: float, passes: int) -> None:
        """`average`, in place, for a matrix by (own shard, row)."""
        if not passes:
            return
        largest = self.team.largest(max(self.team.map(lambda shard: max(shard.max(), -shard.min()), matrix)))
        packed, unit = self.new_packed(), max(largest, 1e-30) / _LARGEST_PACKED

        def write(chunk: Chunk) -> None:
            rows = self.new_rows(chunk)
            rows[:, : self.dimensions] = self.part(matrix, chunk)
            pack(rows, np.float32(1 / unit), packed, chunk.first)

        def read(chunk: Chunk) -> None:
            self.part(matrix, chunk)[:] = self.unpacked(packed, unit, chunk)[:, : self.dimensions]

        self.for_each(write)
        self.average(packed, stay, passes)
        self.for_each(read)

    def degrees(self) -> np.ndarray:
        """By (own shard, row). Every worker must call it."""
        return np.diff(self._steps.starts).reshape(len(self.shards), -1)

    @cached_property
    def _steps(self) -> _Steps:
        graph, own = self.graph, len(self.shards) * self.graph.rows
        degrees, places, shares = zip(*self.team.map(self._read_steps, self.shards))
        starts, neighbour = np.concatenate([[0], np.cumsum(degrees)]), np.concatenate(places)
        del places
        if self.team.transport.size == 1:
            return _Steps(starts, neighbour, np.concatenate(shares), neighbour[:0], np.zeros(1, np.int64), 0)

        # Only the rows that it needs come to this worker, and they follow its own.
        first, needed = self.shards.start * graph.rows, np.zeros(graph.shards * graph.rows, bool)
        needed[neighbour] = True
        needed[first : first + own] = False
        wanted, local = np.flatnonzero(needed).astype(np.int32), np.empty(len(needed), np.int32)
        local[first : first + own], local[wanted] = np.arange(own), own + np.arange(len(wanted))
        ends = [run.stop * graph.rows for run in self.team.shares(range(graph.shards))]
        sent, counts = self.team.transport.exchange(wanted, np.diff(np.searchsorted(wanted, ends), prepend=0))
        return _Steps(starts, local[neighbour], np.concatenate(shares), sent - first, counts, len(wanted))

    def _exchange(self, source: np.ndarray, rows: int) -> None:
        """Fill what follows the worker's own `rows`. With many workers, this copying is more work than a pass."""
        steps, team = self._steps, self.team
        sent = np.empty((len(steps.sent), source.shape[1]), source.dtype)

        def in_parts(copy: Callable[[slice], object], count: int) -> None:
            team.map(lambda run: copy(slice(run.start, run.stop)), even_runs(range(count), team.threads))

        in_parts(lambda some: source.take(steps.sent[some], 0, sent[some], "clip"), len(sent))
        received = team.transport.exchange(sent, steps.counts)[0]
        in_parts(lambda some: np.copyto(source[rows:][some], received[some]), len(received))

    def _pass(self, stay: float, source: np.ndarray, target: np.ndarray, bounds: list[int]) -> None:
        steps = self._steps[:3]
        self.team.map(
            lambda run: average_rows(*steps, np.float32(stay), source, target, *run), pairwise(bounds)
        )

    def _read_steps(self, shard: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A shard's degrees; its neighbours, by (shard, row); and each one's share."""
        graph, edges = self.graph, self.graph.steps(shard)
        weight, rows = edges.weight + edges.weight_in if graph.directed else edges.weight, edges.rows
        share = weight / np.bincount(rows, weight)[rows]
        place = (edges.neighbour & (graph.shards - 1)) * graph.rows + (
            edges.neighbour >> graph.shards.bit_length() - 1
        )
        return np.pad(edges.degree, (0, graph.rows - len(edges.degree))), place, share.astype(np.float32)

    def _by_run(self, work: Callable[[list[Chunk]], R]) -> list[R]:
        runs = even_runs(range(len(self.chunks)), _RUNS_PER_THREAD * self.team.threads)
        return self.team.map(lambda run: work(self.chunks[run.start : run.stop]), runs)
