"""The same search, approximately: the rows lie in lists of similar ones, and a query reads only the nearest lists.

Each band of shards has its own lists, and a task loads one band at a time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.kernels.nearest import NONE, keep_best
from sparkwalk.kernels.runs import pieces
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.search import Found, Queries, search_exactly
from sparkwalk.store.location import Location
from sparkwalk.store.mapped import write_mappable
from sparkwalk.store.stage import Stage

FLOATS_PER_BAND = 2**26
EFFORTS = range(9)
"""Each reads twice as many lists as the one before."""

_POINTS_PER_LIST = 40
_ROUNDS = 8
_SCORES_AT_ONCE = 2**19
"""They stay in the processor's cache."""
_PROBES_AT_ONCE = 2**21


@dataclass(frozen=True)
class Index(Stage):
    NAME = "index"


class Band(NamedTuple):
    """List `i` has the `nodes` and `rows` from `starts[i]` to `starts[i + 1]`."""

    nodes: np.ndarray
    rows: np.ndarray
    starts: np.ndarray
    centres: np.ndarray
    squares: np.ndarray
    """Of each centre's length."""

    @staticmethod
    def of(nodes: np.ndarray, rows: np.ndarray) -> "Band":
        """One more column gives all rows one length, so that the nearest centre also has the highest products."""
        squares = _squares(rows)
        points = np.column_stack([rows, np.sqrt(squares.max(initial=0) - squares)])
        centres = _k_means(points, max(1, min(int(math.sqrt(len(rows))) * 2, len(rows) // _POINTS_PER_LIST)))
        lists = _nearest_centres(points, centres, _squares(centres), 1)[:, 0]
        del points
        order, used = np.argsort(lists, kind="stable"), np.unique(lists)
        starts = np.append(np.searchsorted(lists[order], used), len(order))
        return Band(nodes[order], rows[order], starts, centres[used, :-1].copy(), _squares(centres)[used])

    def search(self, queries: Queries, probes: int, found: Found) -> None:
        """Merge the best of each query's nearest lists into `found`. A list meets all its queries in one product."""
        probes = min(probes, len(self.centres))
        wanted = _nearest_centres(queries.rows, self.centres, self.squares, probes).ravel()
        order = np.argsort(wanted, kind="stable")
        lists, firsts = np.unique(wanted[order], return_index=True)
        for start, end, asking in zip(
            self.starts[lists].tolist(),
            self.starts[lists + 1].tolist(),
            np.split(order // probes, firsts[1:]),
        ):
            rows, nodes = self.rows[start:end], np.array(self.nodes[None, start:end])
            for block in _blocks(len(asking), _SCORES_AT_ONCE // len(rows)):
                some = asking[block]
                best = found.scores[some], found.nodes[some]
                keep_best(queries.rows[some] @ rows.T, nodes, queries.spans[some], queries.barred, *best)
                found.scores[some], found.nodes[some] = best


def build_index(run: Run, pool: Pool) -> Index:
    def build(folder: Location) -> Index:
        def write(own: range) -> str:
            band = Band.of(*(np.concatenate(side) for side in zip(*map(pool.candidates, own))))
            return write_mappable(folder, "index", band._asdict())

        return Index(names={"bands": run.engine.map(write, bands)})

    bands = pieces(pool.vectors.graph.shards, pool.size * pool.scorer.width, FLOATS_PER_BAND)
    score = "cosine" if pool.scorer.first else pool.scorer.name
    return run.stage(
        Index,
        [pool.vectors.model.key, score, pool.node_type, pool.listed and pool.listed.key, FLOATS_PER_BAND],
        build,
    )


class Searcher:
    """Make it in the task."""

    def __init__(self, pool: Pool, index: Index) -> None:
        self._pool, self._files = pool, index.files("bands")

    def __call__(self, queries: Queries, k: int, effort: int) -> Found:
        found, probes = Found.nothing(len(queries.nodes), k), _probes(effort)
        for band in self._bands():
            for block in _blocks(len(queries.nodes), _PROBES_AT_ONCE // probes) if len(band.nodes) else ():
                band.search(queries.some(block), probes, Found(found.scores[block], found.nodes[block]))
        if (short := found.nodes[:, -1] == NONE).any():  # as at a hub, which is barred from all that is near
            found.scores[short], found.nodes[short] = search_exactly(self._pool, queries.some(short), k)
        return found

    def share_read(self, effort: int) -> float:
        """Of the index, by each query."""
        return min(1, _probes(effort) / max(1, len(self._first.centres)))

    def _bands(self) -> Iterator[Band]:
        yield self._first
        yield from map(self._load, self._files[1:])

    @cached_property
    def _first(self) -> Band:
        return self._load(self._files[0])

    def _load(self, file: Location) -> Band:
        return Band(**self._pool.arrays(file))


def _probes(effort: int) -> int:
    return int(8 * 2**effort)


def _k_means(points: np.ndarray, count: int) -> np.ndarray:
    """Lloyd's rounds, on a sample."""
    sample = points[np.random.default_rng(0).permutation(len(points))[: _POINTS_PER_LIST * count]]
    centres = sample[:count].copy()
    for _ in range(_ROUNDS if len(sample) else 0):
        lists = _nearest_centres(sample, centres, _squares(centres), 1)[:, 0]
        used, sizes = np.unique(lists, return_counts=True)
        sums = np.add.reduceat(sample[np.argsort(lists, kind="stable")], sizes.cumsum() - sizes)
        centres[used] = sums / sizes[:, None]
    return centres


def _nearest_centres(rows: np.ndarray, centres: np.ndarray, squares: np.ndarray, count: int) -> np.ndarray:
    found, numbers = Found.nothing(len(rows), count), np.arange(len(centres), dtype=np.int32)
    unbarred = np.zeros((len(rows), 2), np.int64)
    for block in _blocks(len(rows), _SCORES_AT_ONCE // max(1, len(centres))):
        scores = rows[block] @ centres.T
        scores -= squares / 2
        keep_best(scores, numbers[None], unbarred[block], numbers, found.scores[block], found.nodes[block])
    return found.nodes


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _blocks(count: int, size: int) -> list[slice]:
    return [slice(start, start + max(1, size)) for start in range(0, count, max(1, size))]
