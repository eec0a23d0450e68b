"""Searches that read no file again: exactly among the mapped vectors, or in a mapped index."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from sparkwalk.engine.run import Run
from sparkwalk.graph.listed import Listed
from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.kernels.nearest import NONE
from sparkwalk.kernels.runs import pieces
from sparkwalk.predict.lookup.held import Held
from sparkwalk.predict.lookup.run import Arrays
from sparkwalk.predict.pool import SCORES_AT_ONCE, Pool
from sparkwalk.predict.scorers import model_scorer
from sparkwalk.predict.search import Found, Queries
from sparkwalk.predict.searching import Search, tuned_search
from sparkwalk.store.location import Location
from sparkwalk.store.mapped import map_arrays

_AS_IF_ASKED_BY = 2**16
"""Then a pool is searched exactly if it has no more nodes than that, which takes a millisecond or two."""
_NODES_AT_ONCE = 2**14


@dataclass(frozen=True)
class HeldList(Listed):
    nodes: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32), compare=False)

    def numbers(self) -> np.ndarray:
        return self.nodes


@dataclass(frozen=True)
class HeldPool(Pool):
    vectors: Held
    maps: dict[Location, Arrays] = field(default_factory=dict, compare=False)

    def arrays(self, file: Location) -> Arrays:
        return self.maps.get(file) or self.maps.setdefault(file, map_arrays(file))

    def scores(self, queries: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        nodes, rows, scales = self._rows
        for block in pieces(len(nodes), len(nodes), _NODES_AT_ONCE) if len(nodes) else ():
            own = slice(block.start, block.stop)
            for run in pieces(len(queries), len(queries) * len(block), SCORES_AT_ONCE):
                some = slice(run.start, run.stop)
                yield some, nodes[own], queries[some] @ rows[own].T * scales[own]

    @cached_property
    def _rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Nodes or `NONE`, their rows, and what scales each. A pool of most nodes takes the mapped matrix as it is."""
        held, shards = self.vectors, range(self.vectors.graph.shards)
        if not self.scorer.of_vectors:
            nodes, rows = map(np.concatenate, zip(*map(self.candidates, shards)))
            return nodes, rows, np.ones(len(nodes), np.float32)
        members = (
            held.is_trained & (held.types == self.node_type) & (self._is_listed if self.listed else True)
        )
        kept = slice(None) if members.mean() > 1 / 2 else members
        lengths = held.lengths[kept].clip(1e-6)
        nodes = np.where(members, np.arange(len(members), dtype=np.int32), np.int32(NONE))[kept]
        return (
            nodes,
            held.matrix[kept],
            1 / lengths if self.scorer.of_vectors is unit_rows else np.ones_like(lengths),
        )


def at_hand(run: Run, search: Search) -> Search:
    """With its index mapped now, since the next night may delete the files."""
    run.engine.map(search.pool.arrays, search.index.files("bands") if search.index else [])
    return search


def cosine_pool(held: Held, node_type: int) -> HeldPool:
    return HeldPool(held, model_scorer(held, "cosine"), node_type)


def tuned_for(k: int) -> int:
    """Tuning takes seconds, so one serves every `k` up to the next power of ten."""
    return int(10 ** len(str(k - 1)))


def similar_search(run: Run, pool: HeldPool, k: int) -> Search:
    return at_hand(run, tuned_search(run, pool, _AS_IF_ASKED_BY, min(tuned_for(k), pool.size), links=False))


def similar_rows(held: Held, nodes: np.ndarray, k: int, search_for: Callable[[int, int], Search]) -> pa.Table:
    """`search_for` takes a type of node, and `k`."""
    ids, k = held.graph.ids, min(k, held.graph.nodes)
    found = Found.nothing(len(nodes), k)
    for node_type in np.unique(held.types[nodes]).tolist():
        own = held.types[nodes] == node_type
        queries = Queries.alone(nodes[own], unit_rows(held.matrix[nodes[own]]))
        found.scores[own], found.nodes[own] = search_for(node_type, k).find(queries, k)
    row, rank = np.nonzero(found.nodes != NONE)
    neighbours = ids.columns(held.keys_at(found.nodes[row, rank]))["id"]
    columns = {
        "rank": rank.astype(np.int32) + 1,
        "neighbour": neighbours,
        "similarity": found.scores[row, rank],
    }
    return pa.table(ids.columns(held.keys_at(nodes[row])) | columns)
