"""Split the edges at a moment: train on those before it, and test on the new ones from then on."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.evaluate.holdout import PAIRS_PER_TASK, Edges, Holdout, Split, pairs_of, write_split
from sparkwalk.graph.edges import copied_rows, edge_rows
from sparkwalk.graph.nodes import with_numbers
from sparkwalk.graph.partition import partition
from sparkwalk.inputs.content import hash_column, mixed
from sparkwalk.inputs.times import threshold
from sparkwalk.store.copies import EdgeCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part


class _Sifted(NamedTuple):
    group: int
    file: str
    new: int
    known: int
    unseen: int


def split_in_time(run: Run, edges: EdgeCopy, repeat: int) -> Holdout:
    times, when = edges.times, str(run.settings.evaluate.split_at)
    if not times:
        raise InputError("--split-at needs the edges' times. Give EDGES again, with --time COLUMN.")
    moment, timed = threshold(when, times), copied_rows(edges, timed=True)
    content = f"{times['content']} before {moment!r}"
    past = timed.map(lambda table: table.filter(pc.less(table["time"], moment)), edges.schema)
    graph = partition(run, replace(edge_rows(edges), rows=past, content=content))

    def later(table: pa.Table) -> pa.Table:
        return table.filter(pc.and_(pc.greater_equal(table["time"], moment), pc.greater(table["weight"], 0)))

    def group_of(table: pa.Table) -> np.ndarray:
        """The shard of the lower node; or, for an edge that touches an unseen node, one of as many more groups."""
        lower = np.minimum(*(to_array(table[end].fill_null(-1)) for end in ("source_node", "target_node")))
        unseen = graph.shards + (_identity(table, graph) % np.uint64(graph.shards)).astype(np.int64)
        return np.where(lower < 0, unseen, lower % graph.shards)

    def build(folder: Location) -> Split:
        def sift(group: int, table: pa.Table) -> _Sifted:
            if group >= graph.shards:
                return _Sifted(group, "", 0, 0, len(np.unique(_identity(table, graph))))
            new, known = _new_pairs(graph, group, table)
            return _Sifted(
                group, write_part(folder / "new", "pairs", [new._asdict()]), len(new.pair), known, 0
            )

        rows = timed.map(later, edges.schema)
        rows = with_numbers(run, graph, rows, linked=True, source_node="source", target_node="target")
        sifted = run.engine.map_groups(rows, group_of, math.ceil(edges.rows / PAIRS_PER_TASK), sift)
        names = {own.group: own.file for own in sifted}
        hidden, known, unseen = (
            sum(getattr(own, name) for own in sifted) for name in ("new", "known", "unseen")
        )
        if not hidden:
            raise InputError(
                f"From --split-at {when} on, no edge is new and joins two earlier nodes: {unseen:,} touch an unseen "
                f"node, and {known:,} were there before."
            )

        def edges_of(shard: int) -> Edges:
            old = pairs_of(graph, shard)
            if shard not in names:
                return old
            new = map(to_array, read_part(folder / "new" / names[shard]).columns)
            both = Edges(*map(np.concatenate, zip(old, new)))
            return Edges(*(column[np.argsort(both.pair)] for column in both))

        split = write_split(
            run, graph, edges_of, lambda shard: len(edges_of(shard).pair), hidden, repeat, folder
        )
        (folder / "new").delete()
        return replace(split, unseen=unseen, known=known)

    return Holdout(
        graph, run.stage(Split, [graph.key, content, run.settings.run.seed, repeat], build), in_time=True
    )


def _identity(rows: pa.Table, graph: Graph) -> np.ndarray:
    """A hash that repeated rows of one edge share."""
    source, target = hash_column(rows["source"]), hash_column(rows["target"])
    return (mixed(source) if graph.directed else source) + target


def _new_pairs(graph: Graph, shard: int, arcs: pa.Table) -> tuple[Edges, int]:
    """Also how many pairs are not new. An arc back along an earlier one is not: that gives it away."""
    source, target = (to_array(arcs[end]).astype(np.int64) for end in ("source_node", "target_node"))
    pair, index = np.unique(
        np.minimum(source, target) << 32 | np.maximum(source, target), return_inverse=True
    )
    up, down = (
        np.bincount(index, way | (not graph.directed)).clip(max=1)
        for way in (source < target, source > target)
    )
    new = ~np.isin(pair, pairs_of(graph, shard).pair)
    return Edges(pair[new], up[new], down[new], np.ones(new.sum(), bool)), int((~new).sum())
