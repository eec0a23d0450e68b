"""Split the edges at a moment: train on those before it, and test on the new ones from then on."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkwalk.cluster.tasks import map_grouped_batches
from sparkwalk.errors import InputError
from sparkwalk.evaluation.holdout import PAIRS_PER_TASK, Edges, Holdout, pairs_of, write_split
from sparkwalk.inputs.edges import edge_rows
from sparkwalk.inputs.times import threshold
from sparkwalk.stages.partition import in_largest_component, node_numbers, partition_rows, rows_of
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part


class _Sifted(NamedTuple):
    shard: int
    file: str
    new: int
    known: int
    unseen: int


def split_in_time(run: Run, edges: Manifest, repeat: int) -> Holdout:
    times, when = edges.facts["times"], str(run.settings.evaluate.split_at)
    if not times:
        raise InputError("--split-at needs the edges' times. Give EDGES again, with --time COLUMN.")
    moment, rows = threshold(when, times), rows_of(run, edges)

    def timed() -> DataFrame:
        return edge_rows(run.spark, edges.files("rows"), edges.facts)

    past = replace(
        rows,
        frame=lambda: timed().where(F.col("time") < moment).drop("time"),
        content=f"{times['content']} before {moment!r}",
        read=None,
    )
    graph = partition_rows(run, in_largest_component(run, past))

    def build(folder: Location) -> tuple[Files, Facts]:
        ends = ["source", "target"]
        if not graph.directed and not graph.own_type:
            ends = ["least(source, target) AS source", "greatest(source, target) AS target"]
        later = timed().where((F.col("time") >= moment) & (F.col("weight") > 0)).selectExpr(*ends).distinct()
        seen = node_numbers(run, graph).where("degree > 0")
        for end in ("source", "target"):
            later = later.join(seen.selectExpr(f"id AS {end}", f"node AS {end}_node"), end, "left")
        numbered = later.selectExpr("source_node AS source", "target_node AS target")
        home = F.expr(f"IF(source IS NULL OR target IS NULL, -1, least(source, target) % {graph.shards})")

        def sift(shard: int, batches: Iterator[pa.RecordBatch]) -> _Sifted:
            if shard < 0:
                return _Sifted(shard, "", 0, 0, sum(map(len, batches)))
            new, known = _new_pairs(graph, shard, pa.Table.from_batches(batches))
            return _Sifted(
                shard, write_part(folder / "new", "pairs", [new._asdict()]), len(new.pair), known, 0
            )

        sifted = map_grouped_batches(numbered, home, math.ceil(rows.size / PAIRS_PER_TASK), sift)
        names = {own.shard: own.file for own in sifted}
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

        files, facts = write_split(run, graph, edges_of, hidden, repeat, folder)
        (folder / "new").delete()
        return files, facts | {"unseen": unseen, "known": known}

    inputs = [graph.manifest.key, past.content, run.settings.run.seed, repeat]
    return Holdout(graph, run.stage("split", inputs, build), in_time=True)


def _new_pairs(graph: Graph, shard: int, arcs: pa.Table) -> tuple[Edges, int]:
    """Also how many pairs are not new. An arc back along an earlier one is not: that gives it away."""
    source, target = (to_array(arcs[end]).astype(np.int64) for end in ("source", "target"))
    pair, index = np.unique(
        np.minimum(source, target) << 32 | np.maximum(source, target), return_inverse=True
    )
    up, down = (np.bincount(index, way | (not graph.directed)) for way in (source < target, source > target))
    new = ~np.isin(pair, pairs_of(graph, shard).pair)
    return Edges(pair[new], up[new], down[new], np.ones(new.sum(), bool)), int((~new).sum())
