"""Copy the edges that an evaluation is to be tested on."""

from collections.abc import Callable
from dataclasses import replace

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.alike import with_same_columns
from sparkwalk.inputs.edges import copy_edges, open_edges
from sparkwalk.inputs.ends import kind_columns, known_names
from sparkwalk.inputs.entries import in_terms_of
from sparkwalk.inputs.further import further_parts, types_of
from sparkwalk.inputs.kinds import Source
from sparkwalk.inputs.layout import Hints
from sparkwalk.inputs.relations import copy_relations, open_part
from sparkwalk.inputs.sources import open_table
from sparkwalk.inputs.table import Table, has_column, word, words_of
from sparkwalk.settings import EdgeSettings
from sparkwalk.store.copies import EdgeCopy, HeldOutCopy
from sparkwalk.store.location import Location

_ANSWERS = {"0", "1", "-1", "true", "false", "yes", "no"}


def read_held_out(run: Run, source: Source, edges: EdgeCopy) -> HeldOutCopy:
    """They are laid out as the `edges` were, but need no weights or times. A column `label` is read as weights."""
    if edges.relations:
        return _of_relations(run, source, edges)
    given = run.settings.edges
    known = known_names(given) | words_of("label", *edges.ends)
    table = open_table(run, source, Hints(given.header, given.delimiter, known, holds="edges"))
    settings = replace(
        _for_test(with_same_columns(given, table, edges), table, edges), bipartite=bool(edges.ids.types)
    )
    reading, labelled = run.with_settings(replace(run.settings, edges=settings)), has_column(table, "label")
    table, ends = open_edges(reading, source, run.settings.graph.directed)
    return _intake(run, lambda folder: copy_edges(reading, table, ends, folder), labelled)


def _of_relations(run: Run, source: Source, edges: EdgeCopy) -> HeldOutCopy:
    """The flags are about EDGES, so here they only fill in what a graph file leaves open."""
    opened, labelled, known = [], set(), edges.relations
    for part, table in further_parts(run, source, known, flags_win=False):
        with in_terms_of(part.entry):
            settings = replace(part.settings, edges=_for_test(part.settings.edges, table, edges))
        opened.append(open_part(run, part._replace(settings=settings), types_of(known), known))
        labelled.add(has_column(table, "label"))
    if len(labelled) > 1:
        raise InputError("Only some tables of --test have a column `label`. Give it to all, or to none.")
    return _intake(run, lambda folder: copy_relations(run, opened, folder), labelled.pop())


def _for_test(given: EdgeSettings, table: Table, edges: EdgeCopy) -> EdgeSettings:
    names = [word(name) for name in table.header or []]

    def if_present(column: str | None) -> str | None:
        return column if column and has_column(table, column) else None

    label = str(names.index("label") + 1) if "label" in names else None
    kinds = sum(map(bool, kind_columns(given).values()))
    if not names and table.width > 2 + kinds + (edges.weight not in (None, "count")) + bool(edges.times):
        raise InputError(
            f"{table.name} has more columns than the edges. If one holds 1 or 0, head it `label`."
        )
    for index, name in enumerate(table.header or []):
        values = {row[index].lower().removesuffix(".0") for row in table.sample}
        if word(name) == "label" and table.from_text and (others := values - {"0", "1"}):
            raise InputError(f"The column `label` of {table.name} takes 1 or 0, not {min(others)}.")
        known = name in (*edges.ends, *edges.unused_columns, edges.weight) or word(name) in known_names(given)
        if not (label or known) and index > 1 and len(values) > 1 and values <= _ANSWERS:
            raise InputError(
                f"The column {name} of {table.name} may say which pairs are edges. If so, head it `label`, and give it "
                "1 or 0; if not, leave it out."
            )
    return replace(
        given,
        weight=label or if_present(given.weight) or (given.weight and "none"),
        time=if_present(given.time),
    )


def _intake(run: Run, copy: Callable[[Location], EdgeCopy], labelled: bool) -> HeldOutCopy:
    def build(folder: Location) -> HeldOutCopy:
        own = copy(folder)
        return HeldOutCopy.from_facts(own.facts | {"labelled": labelled}, names=own.names)

    return run.intake(HeldOutCopy, build)
