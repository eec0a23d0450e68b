"""What partitioning does more for a typed graph: its rows become ties, and its types and relations are counted."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkwalk.engine.rows import Rows
from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.store.graph import Graph
from sparkwalk.store.relations import Relation, numbers_of
from sparkwalk.store.ties import Ties


class Census(NamedTuple):
    """Of one shard."""

    nodes: list[int]
    """By type."""
    ties: list[int]
    weights: list[float]
    """By relation."""


def with_relation_numbers(rows: Rows, relations: Sequence[Relation]) -> Rows:
    """In place of their codes."""
    place, field = rows.schema.get_field_index("relation"), pa.field("relation", pa.int8())
    return rows.map(
        lambda table: table.set_column(place, field, pa.array(numbers_of(table["relation"], relations))),
        rows.schema.set(place, field),
    )


def ties_of(arcs: Adjacency, relation: np.ndarray, relations: Sequence[Relation]) -> Ties:
    """From arcs that have an entry for each relation. In one with no weights, repeated rows count once."""
    weighted = np.array([bool(own["weight"]) for own in relations])
    return Ties(
        arcs.nodes, arcs.degree, arcs.neighbour, np.where(weighted[relation], arcs.weight, 1.0), relation
    )


def census_of(types: np.ndarray, type_count: int, ties: Ties, relation_count: int) -> Census:
    counts, weights = (np.bincount(ties.relation, own, relation_count) for own in (None, ties.weight))
    return Census(np.bincount(types, minlength=type_count).tolist(), counts.tolist(), weights.tolist())


def with_census(
    graph: Graph, types: Sequence[str], relations: Sequence[Relation], shards: Sequence[Census]
) -> Graph:
    """The shards are added in order, so the means do not depend on the tasks."""
    nodes, ties, weights = (np.sum(own, axis=0) for own in zip(*shards))
    return replace(
        graph,
        types=dict(zip(types, nodes.tolist())),
        relations=list(relations),
        relation_edges=(ties // 2).tolist(),
        mean_weights=np.where(ties > 0, weights / np.maximum(ties, 1), 1).tolist(),
    )
