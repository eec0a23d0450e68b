"""Copy a typed graph: each of its tables as any edge table, and then all as one."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.content import joint
from sparkwalk.inputs.edges import Findings, copy_edges, open_edges
from sparkwalk.inputs.ends import Ends
from sparkwalk.inputs.entries import in_terms_of
from sparkwalk.inputs.headings import as_headed, types_headed
from sparkwalk.inputs.kinds import Source, is_graph_frame, is_path
from sparkwalk.inputs.naming import Kind, Naming, qualified
from sparkwalk.inputs.parts import Part, has_parts, parts_of
from sparkwalk.inputs.spelling import refuse_respelled
from sparkwalk.inputs.table import WHOLE, Table, name_of
from sparkwalk.settings import EdgeSettings
from sparkwalk.store.copies import EdgeCopy, Times
from sparkwalk.store.ids import SIDES
from sparkwalk.store.location import Location
from sparkwalk.store.relations import MOST_RELATIONS, MOST_TYPES, Relation, code_of
from sparkwalk.store.stage import Facts

NOT_DIRECTED = "A typed graph is walked both ways. Drop --directed."
_ONLY_TYPE = "node"
"""Of a graph that has relations, and no types."""
_ADDED_UP = ("rows", "usable", "self_loops", "zero_weights", "declared", "bad_rows", "skipped_lines")


class Opened(NamedTuple):
    part: Part
    table: Table
    ends: Ends
    naming: Naming


def is_typed(source: Source, edges: EdgeSettings) -> bool:
    return has_parts(source) or any(
        (edges.source_type_column, edges.target_type_column, edges.relation_column)
    )


def open_relations(run: Run, source: Source) -> list[Opened]:
    if run.settings.graph.directed:
        raise InputError(NOT_DIRECTED)
    parts = parts_of(source, "edges", run.settings)
    types = {own for part in parts for own in (part.source_type, part.target_type) if own}
    opened = [open_part(run, part, types) for part in parts]
    untyped = [
        own for own in opened if own.naming.fixed[0] and not (own.part.source_type or own.part.target_type)
    ]
    if 0 < len(untyped) < len(opened):
        raise InputError(
            f"{_place(untyped[0])} has no types, and others have. Give it a `source_type` and a "
            "`target_type`."
        )
    return opened


def open_part(
    run: Run, part: Part, all_types: Collection[str], known: Sequence[Relation] = (), any_pair: bool = False
) -> Opened:
    """`all_types` are the graph's, as far as they are declared. `known` and `any_pair` are as in `Naming`."""
    edges, types = part.settings.edges, (part.source_type, part.target_type)
    by_column = [bool(own) for own in (edges.source_type_column, edges.target_type_column)]
    told = [bool(own) or column for own, column in zip(types, by_column)]
    if is_graph_frame(part.source):
        told = [any(told)] * 2
    if not (known or any(told)):
        types = SIDES if edges.bipartite else (_ONLY_TYPE, _ONLY_TYPE)
    elif edges.bipartite and not known:
        raise InputError("The types already tell the two ends apart. Drop --bipartite.")
    elif not (known or all(told)):
        if part.entry:
            raise InputError(
                f"{part.entry.place}: Only one end has a type. Give both `source_type` and `target_type`."
            )
        raise InputError("Only one end has a type. Give both --source-type and --target-type.")
    two = bool(types[0] and types[1] and types[0] != types[1])
    edges = replace(edges, bipartite=two if any(told) or known else edges.bipartite)
    part = part._replace(settings=replace(part.settings, edges=edges))
    with in_terms_of(part.entry):
        table, ends = open_edges(run.with_settings(part.settings), part.source, False, all_types)
        if known and not any(told):
            types = types_headed(table, ends, all_types)
        elif part.source_type and part.target_type and not (any(by_column) or edges.source or edges.target):
            ends = as_headed(table, ends, (part.source_type, part.target_type), all_types)
    return Opened(part, table, ends, Naming(ends.kinds, (*types, part.name), known, any_pair))


def copy_relations(run: Run, opened: list[Opened], folder: Location | None) -> EdgeCopy:
    """Without a folder, it only checks and counts."""
    findings = [Findings() for _ in opened]
    copies = []
    for (part, table, ends, naming), found in zip(opened, findings):
        with in_terms_of(part.entry):
            copies.append(copy_edges(run.with_settings(part.settings), table, ends, folder, naming, found))
    _refuse_split_ids(opened, findings)
    relations = list(opened[0].naming.known) or _relations(opened, copies, findings)
    met = {name for found in findings for kind in found.kinds for name in kind[:2]}
    types = sorted(met.union(*((own["source_type"], own["target_type"]) for own in relations)))
    if len(types) > MOST_TYPES or len(relations) > MOST_RELATIONS:
        raise InputError(
            f"The graph has {len(types):,} types of node and {len(relations):,} relations, and the limit for either "
            f"is {MOST_TYPES}."
        )
    id_types = {str(copy.own_type) for copy in copies}
    weights = [copy.weight for copy in copies if copy.weight]
    totals: Facts = {name: sum(copy.facts[name] for copy in copies) for name in _ADDED_UP}
    contents = sorted(copy.content for copy in copies)
    return replace(
        copies[0],
        **totals,
        about_nodes=Findings.distinct_ids(findings),
        weight=", ".join(dict.fromkeys(weights)) or None,
        times=_times(copies),
        unused_columns=[name for copy in copies for name in copy.unused_columns],
        own_type=min(id_types) if len(id_types) == 1 else "bigint" if id_types <= WHOLE else "string",
        odd_id=next((copy.odd_id for copy in copies if copy.odd_id), None),
        content=joint(contents, [own | {"ends": [], "weight": bool(own["weight"])} for own in relations]),
        types=types,
        relations=relations,
        names={"rows": [name for copy in copies for name in copy.names["rows"]]},
    )


def _relations(opened: list[Opened], copies: list[EdgeCopy], findings: list[Findings]) -> list[Relation]:
    """In the order of their names. One whose rows run both ways round goes the way of most."""
    relations: dict[int, Relation] = {}
    holders: dict[int, Opened] = {}
    for holder, copy, found in zip(opened, copies, findings):
        part, table, ends, _ = holder
        own: dict[int, Kind] = {}
        for kind in sorted(found.kinds, key=lambda kind: (-found.kinds[kind], kind)):
            if kind.name:
                own.setdefault(code_of(kind.name, kind.source_type, kind.target_type), kind)
        columns = [name_of(table, end) for end in (ends.source, ends.target)] if table.header else []
        for code, (source, target, name) in own.items():
            if (first := holders.setdefault(code, holder)) is not holder:
                alike = (
                    first.table.header == table.header and is_path(first.part.source) and is_path(part.source)
                )
                raise InputError(
                    f"Two tables hold the relation {name!r}, and {_place(holder)} is the second. Give each a `name` "
                    f"of its own, or {'join them with a glob' if alike else 'put their rows in one table'}."
                )
            relations[code] = Relation(
                name=name,
                source_type=source,
                target_type=target,
                code=code,
                weight=None if code in found.lacking.weights else copy.weight,
                timed=copy.times is not None and code not in found.lacking.times,
                share=part.share,
                ends=columns,
            )
    names = Counter(relation["name"] for relation in relations.values())
    for relation in relations.values():
        if names[relation["name"]] > 1:
            relation["name"] = qualified(relation)
    return sorted(relations.values(), key=lambda relation: relation["name"])


def _place(opened: Opened) -> str:
    return opened.part.entry.place if opened.part.entry else opened.table.name


def _refuse_split_ids(opened: list[Opened], findings: list[Findings]) -> None:
    """One type's ids must be spelt alike in all its columns."""
    columns = [
        (own.naming.fixed[end], own.table.name, examples)
        for own, found in zip(opened, findings)
        for end, examples in enumerate(found.examples)
    ]
    for (one_type, one_table, one), (other_type, other_table, other) in combinations(columns, 2):
        if one_type and one_type == other_type:
            refuse_respelled([one, other], " and ".join(dict.fromkeys([one_table, other_table])), False)


def _times(copies: list[EdgeCopy]) -> Times | None:
    if not (timed := [copy.times for copy in copies if copy.times]):
        return None
    if len({own["kind"] for own in timed}) > 1:
        raise InputError(
            "The times of some relations are numbers, and of others dates. Spell them in one way."
        )
    return Times(
        column=", ".join(dict.fromkeys(own["column"] for own in timed)),
        kind=timed[0]["kind"],
        first=min(own["first"] for own in timed),
        last=max(own["last"] for own in timed),
        content=joint(sorted(copy.times["content"] if copy.times else copy.content for copy in copies)),
    )
