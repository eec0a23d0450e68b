"""Join a table about nodes to a graph's shards."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from sparkwalk.cluster.tasks import map_groups, read_files
from sparkwalk.errors import InputError
from sparkwalk.inputs.ids import id_as_text
from sparkwalk.stages.partition import node_numbers
from sparkwalk.stages.run import Run
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_matrix

R = TypeVar("R")

FLOATS_PER_TASK = 2**24


def node_texts(run: Run, graph: Graph) -> DataFrame:
    """`node, id`, with the id as text, which is how other tables are matched."""
    return node_numbers(run, graph).select("node", id_as_text(graph.id_type).alias("id"))


def by_shard(
    run: Run, graph: Graph, files: list[Location], columns: str, size: int, work: Callable[[int, pa.Table], R]
) -> list[R]:
    """Join rows of `id` and `columns`, of about `size` numbers in all, to the nodes. A node with none gets nulls."""
    theirs = read_files(run.spark, files, f"id string, {columns}").hint("merge")
    rows = node_texts(run, graph).join(theirs, "id", "left").drop("id")
    tasks = math.ceil(size / FLOATS_PER_TASK)
    return map_groups(
        rows, rows.node % graph.shards, tasks, lambda shard, own: work(shard, own.sort_by("node"))
    )


def matched_rows(column: pa.ChunkedArray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """A joined column of vectors, with zeros for its nulls; and which rows have a match."""
    matched, vectors = np.asarray(pc.is_valid(column)), np.zeros((len(column), width), np.float32)
    vectors[matched] = to_matrix(column, width)
    return vectors, matched


def refuse_no_match(matches: int, graph: Graph, file: Location, what: str = "features") -> None:
    if not matches:
        theirs, ours = (
            read_part(file, ["id"], range(1))["id"],
            graph.ids(0)[: graph.linked // graph.shards or 1],
        )
        raise InputError(
            f"No node with an edge has {what}. The {what} have ids such as {theirs[:3].to_pylist()}, "
            f"and the graph such as {ours[:3].to_pylist()}."
        )
