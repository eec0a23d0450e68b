"""The node table: each node's number, id and type. Every join between ids and numbers is here."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.base import FLOATS_PER_TASK, Join
from sparkwalk.engine.rows import Rows, Tables, generated, in_order_of
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.kernels.runs import pieces
from sparkwalk.store.graph import Graph
from sparkwalk.store.ids import as_text
from sparkwalk.store.location import Location
from sparkwalk.store.parts import Columns, read_part, to_array, to_matrix

R = TypeVar("R")

NODES_PER_TASK = 2**20
_BROADCAST_NODES = 500_000
MOST_HELD_KEYS = 2**22
"""Up to so many nodes, a task reads all their keys, which costs less than a join."""


def with_numbers(
    run: Run, graph: Graph, rows: Rows, how: Join = "left", linked: bool = False, **numbers: str
) -> Rows:
    """Adds a node's number under each name, from the column of keys that is given for it.

    Keys of another type than the graph's are matched as text. With `linked`, a node with no edge counts as unknown.
    """
    by_text = any(rows.schema.field(column).type != graph.ids.key_type for column in numbers.values())
    key_type, spelt = (pa.string(), as_text) if by_text else (graph.ids.key_type, _as_it_is)
    keys = {f"_{name}": column for name, column in numbers.items()}
    names, schema = rows.schema.names, pa.schema([*rows.schema, *((key, key_type) for key in keys)])
    rows = rows.map(
        lambda table: (
            {name: table[name] for name in names} | {key: spelt(table[own]) for key, own in keys.items()}
        ),
        schema,
    )

    def table_for(name: str) -> Rows:
        def columns(shard: int) -> pa.Table:
            nodes = graph.nodes_of(shard)
            table = pa.table({f"_{name}": spelt(graph.keys_of(shard)), name: nodes})
            return table[: np.searchsorted(nodes, graph.linked)] if linked else table

        return _node_table(graph, columns, [pa.field(f"_{name}", key_type), pa.field(name, pa.int32())])

    for name in numbers:
        rows = run.engine.join(rows, table_for(name), f"_{name}", how, graph.nodes < _BROADCAST_NODES)
    return rows


def with_keys(run: Run, graph: Graph, rows: Rows, **keys: str) -> Rows:
    """Adds a node's key under each name, from the column of numbers that is given for it."""
    if graph.nodes <= MOST_HELD_KEYS:
        return _with_held_keys(graph, rows, keys)
    for name, column in keys.items():
        field = pa.field(name, graph.ids.key_type)
        rows = _look_up(run, graph, rows, column, [field], lambda keys, names: {names[0]: keys})
    return rows


def with_ids(run: Run, graph: Graph, rows: Rows, **ids: str) -> Rows:
    """The same for the user's ids. A graph with several types of node also adds `NAME_side` or `NAME_type`."""
    for name, column in ids.items():
        fields = graph.ids.fields(name, f"{name}_{graph.ids.type_column}")
        rows = _look_up(run, graph, rows, column, fields, lambda keys, names: graph.ids.columns(keys, *names))
    return rows


def map_matched(
    run: Run, graph: Graph, rows: Rows, floats: float, work: Callable[[int, pa.Table], R]
) -> list[R]:
    """Give `work` each shard's number, and a row for each of its nodes: the one with its key as `id`, or nulls."""
    nodes = _node_table(
        graph,
        lambda shard: {"node": graph.nodes_of(shard), "id": as_text(graph.keys_of(shard))},
        [pa.field("node", pa.int32()), pa.field("id", pa.string())],
    )
    shards = graph.shards
    return run.engine.map_groups(
        run.engine.join(nodes, rows, "id", "left"),
        lambda table: to_array(table["node"]) % shards,
        floats / FLOATS_PER_TASK,
        lambda shard, own: work(shard, in_order_of(to_array(own["node"]), own)),
    )


def matched_rows(column: pa.ChunkedArray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """A matched column of vectors, with zeros for its nulls; and which rows have a match."""
    matched, vectors = np.asarray(pc.is_valid(column)), np.zeros((len(column), width), np.float32)
    vectors[matched] = to_matrix(column, width)
    return vectors, matched


def refuse_no_match(matches: int, graph: Graph, files: list[Location], what: str = "features") -> None:
    if not matches:
        theirs = [
            key for file in files[:1] for key in read_part(file, ["id"], range(1))["id"][:3].to_pylist()
        ]
        ours = graph.keys_of(0)[: graph.linked // graph.shards or 1]
        raise InputError(
            f"No node with an edge has {what}. The {what} have ids such as {theirs}, "
            f"and the graph such as {ours[:3].to_pylist()}."
        )


def _with_held_keys(graph: Graph, rows: Rows, columns: dict[str, str]) -> Rows:
    key_type, shards = graph.ids.key_type, graph.shards

    def look_up(tables: Tables) -> Iterator[pa.Table]:
        by_shard = [graph.keys_of(shard) for shard in range(shards)]
        starts = np.cumsum([0, *map(len, by_shard)])
        wide = pa.large_string() if pa.types.is_string(key_type) else key_type  # text may pass 2 GB
        keys = pa.concat_arrays([own.cast(wide) for own in by_shard])
        for table in tables:
            for name, column in columns.items():
                row, shard = np.divmod(to_array(table[column]), shards)
                table = table.append_column(name, keys.take(starts[shard] + row))
            yield table

    return rows.stream(look_up, pa.schema([*rows.schema, *((name, key_type) for name in columns)]))


def _look_up(
    run: Run,
    graph: Graph,
    rows: Rows,
    column: str,
    fields: list[pa.Field],
    values: Callable[[pa.Array, list[str]], dict[str, pa.Array]],
) -> Rows:
    names = [field.name for field in fields]
    table = _node_table(
        graph,
        lambda shard: {column: graph.nodes_of(shard), **values(graph.keys_of(shard), names)},
        [pa.field(column, pa.int32()), *fields],
    )
    return run.engine.join(rows, table, column, "inner", graph.nodes < _BROADCAST_NODES)


def _node_table(graph: Graph, columns: Callable[[int], Columns], fields: list[pa.Field]) -> Rows:
    return generated(
        lambda run: map(columns, run), pieces(graph.shards, graph.nodes, NODES_PER_TASK), pa.schema(fields)
    )


def _as_it_is(keys: pa.Array) -> pa.Array:
    return keys
