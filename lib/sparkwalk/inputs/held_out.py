"""Copy the edges that an evaluation is to be tested on."""

from dataclasses import replace

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.edges import copy_edges, open_edges
from sparkwalk.inputs.ends import known_names
from sparkwalk.inputs.kinds import Source
from sparkwalk.inputs.layout import Hints
from sparkwalk.inputs.sources import open_table
from sparkwalk.inputs.table import word
from sparkwalk.store.copies import EdgeCopy, HeldOutCopy
from sparkwalk.store.location import Location


def read_held_out(run: Run, source: Source, edges: EdgeCopy) -> HeldOutCopy:
    """They are laid out as the `edges` were, but need no weights or times. A column `label` is read as weights."""
    given = run.settings.edges
    table = open_table(
        run, source, Hints(given.header, given.delimiter, known_names(given) | {"label"}, holds="edges")
    )
    names = [word(name) for name in table.header or []]

    def if_present(column: str | None) -> str | None:
        found = column and (word(column) in names or (column.isdecimal() and int(column) <= table.width))
        return column if found else None

    label = str(names.index("label") + 1) if "label" in names else None
    if not names and table.width > 2 + (edges.weight not in (None, "count")) + bool(edges.times):
        raise InputError(
            f"{table.name} has more columns than the edges. If one holds 1 or 0, head it `label`."
        )
    settings = replace(
        given,
        weight=label or if_present(given.weight) or (given.weight and "none"),
        time=if_present(given.time),
        bipartite=bool(edges.ids.types),
    )
    reading = run.with_settings(replace(run.settings, edges=settings))
    table, ends = open_edges(reading, source, run.settings.graph.directed)

    def build(folder: Location) -> HeldOutCopy:
        copy = copy_edges(reading, table, ends, folder)
        return HeldOutCopy.from_facts(copy.facts | {"labelled": bool(label)}, names=copy.names)

    return run.intake(HeldOutCopy, build)
