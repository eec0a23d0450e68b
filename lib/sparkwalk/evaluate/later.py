"""Splits whose test edges are apart from the graph: those from a moment on, or those of a table of their own."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.rows import Rows
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.evaluate.holdout import (
    PAIRS_PER_TASK,
    Edges,
    Holdout,
    NothingToHideError,
    Split,
    as_arcs,
    pairs_of,
    write_split,
)
from sparkwalk.graph.edges import EdgeRows, copied_rows, timed_rows
from sparkwalk.graph.nodes import with_numbers
from sparkwalk.graph.partition import partition
from sparkwalk.graph.timeline import before, match_times
from sparkwalk.inputs.content import hash_column, mixed
from sparkwalk.store.copies import EdgeCopy, HeldOutCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part
from sparkwalk.store.relations import Relation
from sparkwalk.store.sets import is_among, sorted_set


class _Sifted(NamedTuple):
    group: int
    file: str
    new: int
    false: int
    known: int
    unseen: int


def require_times(edges: EdgeCopy, relation: Relation | None) -> None:
    """For `--split-at`, of all the edges or of one relation's."""
    if not edges.times:
        raise InputError("--split-at needs the edges' times. Give EDGES again, with --time COLUMN.")
    if relation and not relation["timed"]:
        timed = " | ".join(own["name"] for own in edges.relations if own["timed"])
        raise NothingToHideError(
            f"The relation {relation['name']} has no times, so --split-at cannot split it. "
            f"Give --split-at none, or --relation {timed}."
        )


def moment_of(run: Run, edges: EdgeCopy, graph: Graph) -> float:
    """`--split-at`, in the terms of the edges' times. `graph` has all the edges."""
    timed, when = timed_rows(edges), str(run.settings.evaluate.split_at)
    require_times(edges, graph.relation)
    assert timed
    assert edges.times
    if not when.endswith("%"):
        from sparkwalk.inputs.times import threshold  # pandas is slow to import

        return threshold(when, edges.times)
    if not (when[:-1].replace(".", "", 1).isdecimal() and 0 < float(when[:-1]) < 100):
        raise InputError(f"--split-at takes a share between 0% and 100%, such as 85%, not {when!r}.")
    if (moment := match_times(run, graph, timed).moment(float(when[:-1]) / 100)) is None:
        raise InputError(
            "Nearly all edges have the same time, so they cannot be split in time. Give --hide 0.15."
        )
    return moment


def split_at_moment(
    run: Run,
    timed: EdgeRows,
    moment: float,
    repeat: int,
    ranking: bool = False,
    relation: Relation | None = None,
) -> Holdout:
    """Train on the edges before it, and test on the new ones from then on."""

    def later(table: pa.Table) -> pa.Table:
        return table.filter(pc.and_(pc.greater_equal(table["time"], moment), pc.greater(table["weight"], 0)))

    past = before(timed, moment)
    rows = replace(past, rows=timed.rows.map(later))
    return _split(
        run,
        partition(run, past).focused(relation["name"] if relation else None),
        rows,
        repeat,
        ranking,
        f"From --split-at {run.settings.evaluate.split_at} on",
    )


def split_as_given(run: Run, graph: Graph, copy: HeldOutCopy, repeat: int, ranking: bool) -> Holdout:
    """Links are tested against the pairs with a label of 0, if there are any."""
    with_false = copy.labelled and not ranking

    def tested(table: pa.Table) -> pa.Table:
        label = to_array(table["weight"])
        if copy.labelled and len(others := label[(label != 0) & (label != 1)]):
            raise InputError(f"The column `label` of --test takes 1 or 0, not {others[0]:g}.")
        return table.filter(
            to_array(pc.not_equal(table["source"], table["target"])) & ((label > 0) | with_false)
        )

    rows = EdgeRows(copied_rows(copy).map(tested), copy.rows, copy.key, copy.ids, copy.labelled)
    return _split(run, graph, rows, repeat, ranking, "In --test")


def _split(run: Run, graph: Graph, tested: EdgeRows, repeat: int, ranking: bool, where: str) -> Holdout:
    """A tested row that weighs 0 is a non-edge."""

    if relation := graph.relation:
        own = tested.rows.map(lambda table: table.filter(pc.equal(table["relation"], relation["code"])))
        tested = replace(tested, rows=own)

    def group_of(table: pa.Table) -> np.ndarray:
        """The shard of the lower node; or, for an edge that touches an unseen node, one of as many more groups."""
        lower = np.minimum(*(to_array(table[end].fill_null(-1)) for end in ("source_node", "target_node")))
        unseen = graph.shards + (_identity(table, graph) % np.uint64(graph.shards)).astype(np.int64)
        return np.where(lower < 0, unseen, lower % graph.shards)

    def build(folder: Location) -> Split:
        def sift(group: int, table: pa.Table) -> _Sifted:
            if group >= graph.shards:
                return _Sifted(group, "", 0, 0, 0, len(sorted_set(_identity(table, graph))))
            new, known = _new_pairs(graph, group, table, ranking)
            name, true = write_part(folder / "new", "pairs", [new._asdict()]), int(new.is_edge.sum())
            return _Sifted(group, name, true, len(new.pair) - true, known, 0)

        rows: Rows = with_numbers(
            run, graph, tested.rows, linked=True, source_node="source", target_node="target"
        )
        sifted = run.engine.map_groups(rows, group_of, math.ceil(tested.size / PAIRS_PER_TASK), sift)
        names = {own.group: own.file for own in sifted}
        hidden, false, known, unseen = (
            sum(getattr(own, name) for own in sifted) for name in _Sifted._fields[2:]
        )
        if relation and not (hidden or known or unseen):
            raise NothingToHideError(
                f"{where}, there is no edge of the relation {relation['name']}. Test on another --relation, or on "
                "other edges."
            )
        if not hidden:
            raise NothingToHideError(
                f"{where}, no edge is new and joins two nodes of the graph: {unseen:,} touch an unseen node, and "
                f"{known:,} are edges of the graph."
            )

        def edges_of(shard: int) -> Edges:
            old = pairs_of(graph, shard, ranking)
            if shard not in names:
                return old
            new = map(to_array, read_part(folder / "new" / names[shard]).columns)
            both = Edges(*map(np.concatenate, zip(old, new)))
            return Edges(*(column[np.argsort(both.pair, kind="stable")] for column in both))

        split = write_split(
            run,
            graph,
            edges_of,
            lambda shard: len(edges_of(shard).pair),
            hidden,
            repeat,
            folder,
            ranking,
            false,
        )
        (folder / "new").delete()
        return replace(split, unseen=unseen, known=known, latest="time" in tested.rows.schema.names)

    inputs = [graph.key, graph.focus, tested.content, run.settings.run.seed, repeat, ranking]
    return Holdout(graph, run.stage(Split, inputs, build), apart=True)


def _identity(rows: pa.Table, graph: Graph) -> np.ndarray:
    """A hash that repeated rows of one edge share."""
    source, target = hash_column(rows["source"]), hash_column(rows["target"])
    return (mixed(source) if graph.directed else source) + target


def _new_pairs(graph: Graph, shard: int, arcs: pa.Table, ranking: bool) -> tuple[Edges, int]:
    """Also how many are not new. For links an arc back along an earlier one is not, since that gives it away."""
    source, target = (to_array(arcs[end]).astype(np.int64) for end in ("source_node", "target_node"))
    pair, index = np.unique(
        np.minimum(source, target) << 32 | np.maximum(source, target), return_inverse=True
    )
    up, down = (
        np.bincount(index, (way | (not graph.directed)) & (to_array(arcs["weight"]) > 0)).clip(max=1)
        for way in (source < target, source > target)
    )
    tested, old = Edges(pair, up, down, np.ones(len(pair), bool)), pairs_of(graph, shard, ranking)
    if ranking and graph.directed:
        tested = as_arcs(tested)
        new = ~is_among(2 * tested.pair + (tested.weight > 0), 2 * old.pair + (old.weight > 0))
    else:
        new = ~is_among(pair, old.pair)
    return Edges(*(column[new] for column in tested)), int((~new).sum())
