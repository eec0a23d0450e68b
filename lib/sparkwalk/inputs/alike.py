"""Read further edges as the graph's own were read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sparkwalk.inputs.table import Table, name_of
from sparkwalk.settings import EdgeSettings
from sparkwalk.store.copies import EdgeCopy


def with_same_columns(given: EdgeSettings, table: Table, edges: EdgeCopy) -> EdgeSettings:
    """The ends and the weight of the `edges`, where the table has those columns and no others are `given`.

    Columns with no names are the same only if there are as many. A single row of words is an edge if the graph's
    ids are text, unless it repeats the graph's header.
    """
    width = 2 + (edges.weight not in (None, "count")) + bool(edges.times) + len(edges.unused_columns)
    comparable = edges.header or table.width == width
    places = {name_of(table, index): str(index + 1) for index in range(table.width * comparable)}
    if edges.ends and not (given.source or given.target) and set(edges.ends) <= set(places):
        # By name, they also tell a header when the table is opened again.
        source, target = (end if end in (table.header or []) else places[end] for end in edges.ends)
        given = replace(given, source=source, target=target)
    if given.header is None and table.from_text and not table.header and len(table.sample) == 1:
        is_edge = edges.ids.id_type == pa.string() and not set(edges.ends) & set(table.sample[0])
        given = replace(given, header=False if is_edge else None)
    weight = {None: "none", "count": "count"}.get(edges.weight) or places.get(str(edges.weight))
    return replace(given, weight=given.weight or weight)


def with_same_kinds(given: EdgeSettings, earlier: Mapping[str, Any]) -> EdgeSettings:
    """The columns of types and relations in the `earlier` settings, where no others are `given`."""
    keys = ("source_type_column", "target_type_column", "relation_column")
    columns: dict[str, Any] = {key: getattr(given, key) or earlier.get(key) for key in keys}
    return replace(given, **columns)
