"""A few nodes' best new links, by the code that finds all nodes'."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa

from sparkwalk.engine.rows import Rows, joined
from sparkwalk.engine.run import Run
from sparkwalk.graph.edges import copied_rows
from sparkwalk.kernels.paths import Lists
from sparkwalk.predict.links import Asked, Finder, link_search, links_of, new_queries, reasons_of
from sparkwalk.predict.lookup.held import UNKNOWN
from sparkwalk.predict.lookup.nearest import HeldList, HeldPool, at_hand
from sparkwalk.predict.new_nodes import arcs_of_new_nodes, encode_arcs
from sparkwalk.predict.ranker.lists import Neighbourhoods, neighbourhoods
from sparkwalk.predict.scorers import rows_at
from sparkwalk.predict.search import Queries
from sparkwalk.predict.searching import Search
from sparkwalk.store.copies import EdgeCopy
from sparkwalk.store.ids import Ids


@dataclass
class Recommender:
    """For one relation and one score."""

    run: Run
    pool: HeldPool
    around: Neighbourhoods
    lists: Callable[[], Lists]
    _finders: dict[int, Finder] = field(default_factory=dict)
    _narrowed: HeldPool | None = None
    """To the targets of the last call that gave any."""

    @staticmethod
    def of(run: Run, pool: HeldPool) -> "Recommender":
        if not (ranking := pool.scorer.first):
            around = neighbourhoods(run, pool.vectors.graph, None, None)
            return Recommender(run, pool, around, around.replicate(run))
        if search := ranking.candidates.search:
            at_hand(run, search)
        return Recommender(run, pool, ranking.candidates.around, ranking.candidates.lists)

    def finder(self, k: int, targets: np.ndarray | None) -> Finder:
        """`targets` are in order, and are searched exactly."""
        if targets is not None:
            pool = self._narrow(targets)
            return Finder(max(1, min(k, pool.size)), Search(pool), pool.scorer.first)
        if (k := max(1, min(k, self.pool.size))) not in self._finders:
            graph = self.pool.vectors.graph
            search = link_search(self.run, self.pool, graph.count_of(graph.end_types[0]), k)
            self._finders[k] = Finder(k, at_hand(self.run, search), self.pool.scorer.first)
        return self._finders[k]

    def known(self, nodes: np.ndarray) -> tuple[Ids, Asked | None]:
        held, scorer = self.pool.vectors, self.pool.scorer
        if not len(nodes):
            return held.graph.ids, None
        if scorer.of_vectors:
            rows = scorer.of_vectors(held.matrix[nodes])
        else:
            rows = rows_at(self._shard_queries, nodes, held.graph.shards)
        return held.graph.ids, (held.keys_at(nodes), Queries.barring(nodes, rows, *self._linked(nodes)))

    def new(self, edges: EdgeCopy) -> tuple[Ids, Asked | None]:
        held, rows = self.pool.vectors, copied_rows(edges)

        def numbered(table: pa.Table) -> pa.Table:
            for end in ("source", "target"):
                numbers = held.numbers_of(table[end].combine_chunks())
                table = table.append_column(f"{end}_node", pa.array(numbers, mask=numbers == UNKNOWN))
            return table

        schema = pa.schema([*rows.schema, ("source_node", pa.int32()), ("target_node", pa.int32())])
        arcs = _whole(arcs_of_new_nodes(held.graph, edges, rows.map(numbered, schema)))
        if not len(arcs):
            return edges.ids, None
        keys, nodes = encode_arcs(held, edges, arcs).new_nodes(held.graph, asking=True)
        return edges.ids, (keys, new_queries(nodes, self.pool.scorer.of_vectors)) if len(keys) else None

    def links(self, ids: Ids, asked: Asked | None, find: Finder, explain: bool) -> pa.Table:
        reasons = partial(reasons_of, self.around, self.lists) if explain else None
        return _whole(links_of(self.pool.vectors.graph, ids, [lambda: asked], find, reasons, self._with_keys))

    def _with_keys(self, rows: Rows, **keys: str) -> Rows:
        held = self.pool.vectors

        def add(table: pa.Table) -> dict[str, object]:
            found = {name: held.keys_at(table[column].to_numpy()) for name, column in keys.items()}
            return dict(zip(table.column_names, table.columns)) | found

        return rows.map(add, pa.schema([*rows.schema, *((name, held.graph.ids.key_type) for name in keys)]))

    def _linked(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The arcs from those nodes, in the relation in focus."""
        lists, slots = self.lists(), self.around.slots(nodes)
        starts = lists.starts[slots]
        degree = lists.starts[slots + 1] - starts
        row = np.repeat(np.arange(len(nodes)), degree)
        entries = np.arange(len(row)) + (starts - np.cumsum(degree) + degree)[row]
        kept = lists.marks[entries, 0] > 0 if self.around.has_non_links else slice(None)
        return row[kept], self.around.nodes(lists.neighbour[entries[kept]])

    @cached_property
    def _shard_queries(self) -> Callable[[int], np.ndarray]:
        return cache(self.pool.scorer.queries)

    def _narrow(self, targets: np.ndarray) -> HeldPool:
        if not (
            self._narrowed
            and self._narrowed.listed
            and np.array_equal(self._narrowed.listed.numbers(), targets)
        ):
            pool = replace(self.pool, listed=HeldList(len(targets), 0, targets))
            if ranking := pool.scorer.first:
                candidates = replace(
                    ranking.candidates, pool=pool, search=ranking.candidates.search and Search(pool)
                )
                pool = replace(
                    pool, scorer=replace(pool.scorer, first=replace(ranking, candidates=candidates))
                )
            self._narrowed = pool
        return self._narrowed


def _whole(rows: Rows) -> pa.Table:
    return joined((table for task in rows.tasks() for table in task()), rows.schema)
