"""The same search, approximately, by Faiss. Each band of shards has an index, and a task loads one at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.kernels.nearest import NONE, keep_best
from sparkwalk.kernels.runs import pieces
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.search import Found, Queries, search_exactly
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, write_arrays
from sparkwalk.store.stage import Stage

FLOATS_PER_BAND = 2**26
EFFORTS = range(9)
"""Each looks at about twice as much as the one before."""

_FEWEST_INDEXED = 1024
_MOST_WANTED = 1024
_RESULTS_AT_ONCE = 2**21
_PROBES_AT_ONCE = 2**14
"""Faiss holds a table of some kilobytes for each list that each query of a call looks into."""
_POINTS_PER_LIST = 40


@dataclass(frozen=True)
class Index(Stage):
    NAME = "index"


def build_index(run: Run, pool: Pool) -> Index:
    """Inverted lists of 4-bit codes find a shortlist, which the exact rows then rank.

    One more column gives all rows one length, so that the nearest has the highest product. Distances quantise far
    better than products, since the mean that all rows share drops out.
    """
    graph = pool.vectors.graph

    def build(folder: Location) -> Index:
        def write(own: range) -> str:
            faiss = _faiss()
            nodes, rows = (np.concatenate(side) for side in zip(*map(pool.candidates, own)))
            squares = np.einsum("ij,ij->i", rows, rows)
            rows, longest = _padded(rows), squares.max(initial=0)
            rows[:, -1] = np.sqrt(longest - squares)
            lists = max(1, min(int(math.sqrt(len(rows))) * 2, len(rows) // _POINTS_PER_LIST))
            kind = f"IVF{lists},PQ{rows.shape[1] // 2}x4fsr,RFlat" if len(rows) >= _FEWEST_INDEXED else "Flat"
            index = faiss.index_factory(rows.shape[1], kind)
            index.train(rows[np.random.default_rng(0).permutation(len(rows))[: _POINTS_PER_LIST * lists]])
            index.add(rows)
            del rows
            return write_arrays(
                folder, "index", {"nodes": nodes, "longest": longest, "index": faiss.serialize_index(index)}
            )

        return Index(
            names={
                "bands": run.engine.map(
                    write, pieces(graph.shards, pool.size * pool.scorer.width, FLOATS_PER_BAND)
                )
            }
        )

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
        found = Found.nothing(len(queries.nodes), k)
        # Enough that k are left without the barred ones. A hub would need too many, and is searched exactly.
        wanted = 8 * 2 ** np.ceil(np.log2((k + np.diff(queries.spans)[:, 0]) / 8).clip(0)).astype(int)
        for nodes, longest, index in self._bands():
            for size in np.unique(wanted[wanted <= _MOST_WANTED]).tolist():
                own, most = np.flatnonzero(wanted == size), _set_effort(index, effort, k, size)
                for some in np.array_split(own, math.ceil(len(own) / most)):
                    rows = _padded(queries.rows[some])
                    distances, places = index.search(rows, size)
                    scores = (np.square(rows).sum(axis=1, keepdims=True) + longest - distances) / 2
                    best = found.scores[some], found.nodes[some]
                    keep_best(
                        scores,
                        np.append(nodes, np.int32(NONE))[places],
                        queries.spans[some],
                        queries.barred,
                        *best,
                    )
                    found.scores[some], found.nodes[some] = best
        short = found.nodes[:, -1] == NONE
        found.scores[short], found.nodes[short] = search_exactly(self._pool, queries.some(short), k)
        return found

    def share_read(self, effort: int) -> float:
        """Of the index, by each query."""
        index = self._first[2]
        return (
            min(1, _probes(effort) / _faiss().extract_index_ivf(index).nlist)
            if hasattr(index, "k_factor")
            else 1
        )

    def _bands(self) -> Iterator[tuple[np.ndarray, np.ndarray, Any]]:
        yield self._first
        yield from map(_load, self._files[1:])

    @cached_property
    def _first(self) -> tuple[np.ndarray, np.ndarray, Any]:
        return _load(self._files[0])


def _load(file: Location) -> tuple[np.ndarray, np.ndarray, Any]:
    arrays = dict(read_arrays(file))
    return arrays["nodes"], arrays["longest"], _faiss().deserialize_index(arrays["index"])


def _probes(effort: int) -> int:
    return int(8 * 2**effort)


def _set_effort(index: Any, effort: int, k: int, wanted: int) -> int:
    """Gives how many queries a call may then take."""
    if not hasattr(index, "k_factor"):
        return _RESULTS_AT_ONCE // wanted
    index.k_factor = 1 + 4 * k * 1.6**effort / wanted
    _faiss().extract_index_ivf(index).nprobe = _probes(effort)
    return max(1, min(_PROBES_AT_ONCE // _probes(effort), int(_RESULTS_AT_ONCE / wanted / index.k_factor)))


def _padded(rows: np.ndarray) -> np.ndarray:
    """By at least one column, to an even number: a code stands for two."""
    return np.pad(rows, [(0, 0), (0, 2 - rows.shape[1] % 2)])


def _faiss() -> Any:
    import faiss  # slow to import, and only large graphs need it

    faiss.omp_set_num_threads(1)
    return faiss
