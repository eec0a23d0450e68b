"""The rows that a graph is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sparkwalk.engine.rows import Rows, from_files
from sparkwalk.store.copies import IDS, EdgeCopy
from sparkwalk.store.ids import Ids
from sparkwalk.store.location import Location
from sparkwalk.store.relations import Relation

ROWS_PER_TASK = 2_000_000


@dataclass(frozen=True)
class EdgeRows:
    """Rows of `source, target, weight`. One that weighs 0 only declares its nodes."""

    rows: Rows
    size: int
    """About how many."""
    content: str
    """Differs if the rows do."""
    ids: Ids
    weighted: bool
    relations: Sequence[Relation] = ()
    """Of a typed graph, whose rows also have the code of their `relation`."""


def copied_rows(edges: EdgeCopy, timed: bool = False) -> Rows:
    schema = edges.schema.append(pa.field("time", pa.float64())) if timed else edges.schema
    return from_files(edges.files("rows"), schema, (edges.rows + edges.declared) / ROWS_PER_TASK)


def edge_rows(edges: EdgeCopy) -> EdgeRows:
    return EdgeRows(
        copied_rows(edges),
        edges.rows + edges.declared,
        edges.content,
        edges.ids,
        edges.weight is not None,
        edges.relations,
    )


def timed_rows(edges: EdgeCopy) -> EdgeRows | None:
    """With a column `time`, if the edges have one."""
    if not edges.times:
        return None
    return replace(edge_rows(edges), rows=copied_rows(edges, timed=True), content=edges.times["content"])


def with_lone_nodes(edges: EdgeRows, files: list[Location], count: int, content: str) -> EdgeRows:
    """Each of the `count` ids in those files is a node too, provided that it is of the edges' id type."""
    ids = edges.ids

    def declare(table: pa.Table) -> dict[str, object]:
        keys = ids.keys_among(table["id"].combine_chunks())
        return {
            "source": keys,
            "target": keys,
            "weight": np.zeros(len(keys)),
            "relation": np.zeros(len(keys), int),
        }

    lone = from_files(files, IDS, count / ROWS_PER_TASK).map(declare, edges.rows.schema)
    return replace(
        edges, rows=edges.rows.plus(lone), size=edges.size + count, content=edges.content + content
    )
