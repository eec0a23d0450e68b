"""The id column of a table about nodes. Its ids are matched to the graph's as text, so `7` meets `"7"`."""

import hashlib
import re

import pyarrow.compute as pc

from sparkwalk.engine.rows import Tables, from_files
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.arrow import MemoryTable
from sparkwalk.inputs.fields import counts_rows, is_fraction, is_number
from sparkwalk.inputs.numbers import NumberReader
from sparkwalk.inputs.sided import SidedTable, side_column
from sparkwalk.inputs.table import Table, describe, find_column, is_unnamed, name_of, word
from sparkwalk.store.copies import EdgeCopy

ID_NAMES = {"id", "node", "nodeid", "vertex", "vertexid"}
FEATURE_KEYS = {
    name + end
    for name in ("feature", "term", "word", "token", "attribute", "key", "tag")
    for end in ("", "id", "name", "index")
}


def is_linqs(table: Table) -> bool:
    """A `.content` file has an id, the features, and the class."""
    return table.header is None and bool(re.search(r"\.content(\.\w+)?$", table.name))


def find_id_column(table: Table, wanted: str | None, flag: str, taken: int | None = None) -> int:
    """The column that the user names, else one named like an id, else the first."""
    if wanted:
        return find_column(table, wanted, flag)
    free = [index for index in range(table.width) if index not in (taken, side_column(table))]
    named = [index for index in free if table.header and word(table.header[index]) in ID_NAMES]
    keyed = [
        index
        for index in free
        if table.header and re.search(r"[\W_](?i:id)$|[a-z]I[dD]$", table.header[index])
    ]
    unsure = (
        not named
        and len(free) > 1
        and (
            _may_count_rows(table, free)
            or (keyed and free[0] not in keyed and word(name_of(table, keyed[0])) not in FEATURE_KEYS)
        )
    )
    if len(named) > 1 or not free or unsure:
        raise InputError(
            f"{table.name} has {describe(table)}. Name the ids with {flag}: a name, or a position from 1."
        )
    may_be_floats = not named and (table.from_text or table.id_type(free[:1]) in ("float", "double"))
    if may_be_floats and 2 * sum(is_fraction(row[free[0]]) for row in table.sample) > len(table.sample):
        raise InputError(
            f"{table.name} has {describe(table)}, and no ids in the first. Add an id column, or give {flag}."
        )
    return (named or free)[0]


def _may_count_rows(table: Table, free: list[int]) -> bool:
    """Whether the first column has no name, and may number the rows, or those of a table that they were taken from."""
    if not is_unnamed(table, free[0]):
        return False
    return (
        counts_rows(table.sample) if len(free) == 2 else all(is_number(row[free[0]]) for row in table.sample)
    )


def refuse_other_numbering(run: Run, table: Table, edges: EdgeCopy | None) -> None:
    """If an array counted from 0 and the edges from 1, each node would get its neighbour's row."""
    table, side = (table.table, table.side) if isinstance(table, SidedTable) else (table, None)
    if not (edges and isinstance(table, MemoryTable) and (numbers := table.numbered)):
        return
    ids = edges.ids

    def strangers(tables: Tables) -> list[object]:
        for keys in (own[end].combine_chunks() for own in tables for end in ("source", "target")):
            nodes = ids.columns(keys)
            own = (
                nodes["id"].filter(pc.equal(nodes[ids.type_column], side))
                if side and ids.types
                else nodes["id"]
            )
            values = NumberReader(False).read(own)
            if len(found := pc.filter(own, ~((numbers.start <= values) & (values < numbers.stop)))):
                return [found[0].as_py()]
        return []

    rows = from_files(edges.files("rows"), edges.schema, len(edges.names["rows"]))
    if found := [node for own in run.engine.map_parts(rows, strangers) for node in own]:
        raise InputError(
            f"The rows of {table.name} stand for the nodes {numbers[0]} to {numbers[-1]}, but the graph has the node "
            f"{found[0]!r}. Give a table with a column of ids."
        )


def origins(table: Table, columns: list[int]) -> list[str]:
    """Marks by which to tell that a label column is also a feature: its name, or else its place in its file."""
    place = hashlib.sha256(table.name.encode()).hexdigest()[:12]
    return [name_of(table, index).casefold() if table.header else f"{place}:{index}" for index in columns]
