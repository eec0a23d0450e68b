"""Edges about a typed graph that exists already: to test on, to score, or of new nodes."""

from collections.abc import Sequence
from dataclasses import replace

from sparkwalk.engine.run import Run
from sparkwalk.inputs.edges import edge_table
from sparkwalk.inputs.ends import kind_columns
from sparkwalk.inputs.entries import in_terms_of
from sparkwalk.inputs.kinds import Source
from sparkwalk.inputs.parts import Part, parts_of
from sparkwalk.inputs.relations import Opened, open_part
from sparkwalk.inputs.table import Table, has_column
from sparkwalk.settings import EdgeSettings
from sparkwalk.store.relations import Relation, find_relation

_USUAL_COLUMNS = ("source_type", "target_type", "relation")


def further_parts(
    run: Run, source: Source, known: Sequence[Relation], flags_win: bool = True
) -> list[tuple[Part, Table]]:
    """A single table tells its relation by columns of the usual names, or else is of `--relation`."""
    found, headings = [], [name for own in known for name in own["ends"] or []]
    for part in parts_of(source, "edges", run.settings, flags_win):
        with in_terms_of(part.entry):
            table = edge_table(
                run.with_settings(part.settings), part.source, False, types_of(known), headings
            )
        edges = part.settings.edges
        source_type, target_type, by_name = (
            next((name for name in (given, usual) if name and has_column(table, name)), None)
            for given, usual in zip(kind_columns(edges).values(), _USUAL_COLUMNS)
        )
        edges = replace(
            edges, source_type_column=source_type, target_type_column=target_type, relation_column=by_name
        )
        named = run.settings.evaluate.relation
        if not (part.entry or by_name) and (named or len(known) == 1):
            part = part._replace(name=known[find_relation(known, named)]["name"])
        if not (source_type or target_type or by_name or part.source_type or part.target_type):
            for relation in (own for own in known if own["name"] == part.name):
                part = part._replace(source_type=relation["source_type"], target_type=relation["target_type"])
        edges = _with_their_columns(edges, table, [own for own in known if _may_hold(part, own)])
        found.append((part._replace(settings=replace(part.settings, edges=edges)), table))
    return found


def open_further(run: Run, source: Source, known: Sequence[Relation], any_pair: bool) -> list[Opened]:
    parts = further_parts(run, source, known)
    return [open_part(run, part, types_of(known), known, any_pair) for part, _ in parts]


def types_of(relations: Sequence[Relation]) -> set[str]:
    return {name for own in relations for name in (own["source_type"], own["target_type"])}


def _may_hold(part: Part, relation: Relation) -> bool:
    told = {"name": part.name, "source_type": part.source_type, "target_type": part.target_type}
    return all(value in (None, relation.get(key)) for key, value in told.items())


def _with_their_columns(edges: EdgeSettings, table: Table, relations: list[Relation]) -> EdgeSettings:
    """The ends and the weight that those relations were read from, if the table has them and no others are given."""
    header = set(table.header or [])
    ends = {tuple(own["ends"]) for own in relations if own["ends"] and header.issuperset(own["ends"])}
    if len(ends) == 1 and not (edges.source or edges.target):
        ((source, target),) = ends
        edges = replace(edges, source=source, target=target)
    weights = {own["weight"] for own in relations} & {*header, "count"}
    return replace(edges, weight=weights.pop()) if len(weights) == 1 and not edges.weight else edges
