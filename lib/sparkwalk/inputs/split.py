"""Open a table that puts nodes into `train`, `val` or `test`. It is then copied as labels are."""

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.ids import ID_NAMES
from sparkwalk.inputs.kinds import Source
from sparkwalk.inputs.layout import Hints
from sparkwalk.inputs.sided import side_column, with_types
from sparkwalk.inputs.sources import open_table
from sparkwalk.inputs.table import Table, describe, word
from sparkwalk.store.ids import Ids


def open_split(run: Run, source: Source, nodes: Ids | None = None) -> tuple[Table, list[int]]:
    """The table, and its id and split columns."""
    table = open_table(run, source, Hints(True, None, ID_NAMES | {"split"}, "", ID_NAMES, "split"))
    table = with_types(table, run, nodes, "labels")
    names = [word(name) for name in table.header or []]
    free = [index for index, name in enumerate(names) if name != "split" and index != side_column(table)]
    ids = [index for index in free if names[index] in ID_NAMES] or free
    if names.count("split") != 1 or len(ids) != 1:
        raise InputError(f"{table.name} has {describe(table)}. --split needs the columns id and split.")
    return table, [ids[0], names.index("split")]
