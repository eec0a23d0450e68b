"""Check an edge table, and copy its good rows into the run folder, in one pass over the input."""

import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from shlex import quote
from typing import Any

import numpy as np

from sparkwalk.engine.rows import from_files
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.content import digest, distinct, sketch
from sparkwalk.inputs.contradictions import (
    Evidence,
    refuse_lists,
    refuse_null_hub,
    refuse_weights_that_are_ids,
)
from sparkwalk.inputs.edge_rows import Tally, check_rows, extremes, set_kinds_apart, spread_targets
from sparkwalk.inputs.ends import Ends, asked_names, choose_ends, kind_columns, known_names, type_columns
from sparkwalk.inputs.kinds import Source, is_graph_frame
from sparkwalk.inputs.lacking import Lacking, blank_in, filled_columns
from sparkwalk.inputs.layout import Hints
from sparkwalk.inputs.lists import FIELDS, cell_mark
from sparkwalk.inputs.naming import Kind, Naming
from sparkwalk.inputs.networks import NetworkTable
from sparkwalk.inputs.numbers import NumberReader, looks_like_times, refuse_doubtful_marks
from sparkwalk.inputs.pajek import PajekTable
from sparkwalk.inputs.sources import open_table
from sparkwalk.inputs.spelling import merged, odd_one, refuse_respelled
from sparkwalk.inputs.table import BadRows, Chunk, Table, has_column, name_of, unused_columns, words_of
from sparkwalk.inputs.text import TextTable
from sparkwalk.store.copies import EdgeCopy, Times
from sparkwalk.store.location import Location
from sparkwalk.store.parts import write_part


@dataclass
class Findings:
    """What the tables of a typed graph must compare, besides their copies."""

    kinds: Counter[Kind] = field(default_factory=Counter)
    examples: list[dict[str, str]] = field(default_factory=list)
    """Of how each end's ids are spelt."""
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    """A sketch."""
    lacking: Lacking = field(default_factory=Lacking)

    @staticmethod
    def distinct_ids(findings: "list[Findings]") -> int:
        return distinct(sketch(*(own.ids for own in findings)))


def open_edges(run: Run, source: Source, directed: bool, types: Collection[str] = ()) -> tuple[Table, Ends]:
    """`types` are those that a header may name."""
    edges = run.settings.edges
    table: Table
    if is_graph_frame(source):
        from sparkwalk.inputs.graphframes import GraphTable  # imports PySpark

        vertex_type = edges.source_type_column or edges.target_type_column
        table = GraphTable(source, vertex_type, bool(edges.relation_column))
        if vertex_type:
            edges = replace(
                edges, source_type_column=str(table.width - 1), target_type_column=str(table.width)
            )
    else:
        table = edge_table(run, source, directed, types)
    if edges.bipartite and (is_graph_frame(source) or isinstance(table, PajekTable)):
        raise InputError(
            f"In {table.name} an id already means one node. Drop --bipartite, or give the edges alone."
        )
    if isinstance(table, NetworkTable):
        edges = replace(edges, source=edges.source or "source", target=edges.target or "target")
    ends = choose_ends(table, edges)
    if edges.bipartite is None and (sign := _two_sides(table, ends)):
        raise InputError(
            f"{table.name} says that its ends have ids of their own ({sign}). Add --bipartite; or --no-bipartite if "
            "an id means one node at either end."
        )
    nodes_are_declared = is_graph_frame(source) or isinstance(table, NetworkTable)
    if edges.bipartite is None and not nodes_are_declared and (columns := type_columns(table, ends)):
        relation = " --relation-column relation" * (
            has_column(table, "relation") and not edges.relation_column
        )
        raise InputError(
            f"{table.name} tells the types of its ends, so one id may mean several nodes. Add --source-type "
            f"{quote(columns[0])} --target-type {quote(columns[1])}{relation}; or --no-bipartite if an id means one "
            "node, whatever its type."
        )
    if not edges.target_list and not isinstance(table, NetworkTable):
        refuse_lists(table, ends.source, ends.target)
    return table, ends


def edge_table(
    run: Run, source: Source, directed: bool = False, types: Collection[str] = (), usual: Collection[str] = ()
) -> Table:
    """`usual` are more names that a header may have, such as those of an earlier table."""
    edges = run.settings.edges
    if any(own and own.isdecimal() for own in kind_columns(edges).values()):
        types = usual = ()  # the rows themselves may begin with two types
    names, ragged = known_names(edges) | words_of(*usual), edges.target_list == FIELDS
    hints = Hints(
        edges.header,
        edges.delimiter,
        names,
        holds="edges",
        ragged=ragged,
        types=types,
        asked=asked_names(edges),
    )
    return open_table(run, source, hints, directed)


def _two_sides(table: Table, ends: Ends) -> str | None:
    """As KONECT's first line or Neo4j's header declares them."""
    if isinstance(table, TextTable) and re.match(r"%\s*bip\b", table.first_line):
        return table.first_line.strip()
    names = [name_of(table, end) for end in (ends.source, ends.target)]
    spaces = {match[1] or "" for name in names if (match := re.search(r":(?:START|END)_ID(\(.*\))?$", name))}
    return " and ".join(names) if len(spaces) == 2 else None


def _is_one_way(table: Table) -> bool:
    if isinstance(table, TextTable):
        return bool(re.match(r"%\s*asym\b", table.first_line))
    return isinstance(table, NetworkTable | PajekTable) and bool(table.one_way)


def copy_edges(
    run: Run,
    table: Table,
    ends: Ends,
    folder: Location | None,
    naming: Naming | None = None,
    findings: Findings | None = None,
) -> EdgeCopy:
    """Without a folder, it only checks and counts. Rows that make no edge stay too.

    A table of a typed graph has a `naming`, and fills in the `findings`.
    """
    edges, text, decimal_comma = run.settings.edges, run.settings.text, table.decimal_comma
    listed = edges.target_list not in (None, "none")
    typed = None if listed else table.id_type([ends.source, ends.target])
    keyed, kinds = bool(edges.bipartite or naming), [column for column in ends.kinds if column is not None]
    if keyed and typed == "binary":
        raise InputError(
            f"{'A typed graph' if naming else '--bipartite'} needs ids that are numbers or text, "
            f"and those of {table.name} are binary."
        )

    def with_kinds(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        return (set_kinds_apart(chunk, len(kinds)) for chunk in chunks)

    def work(lacking: Lacking, chunks: Iterator[Chunk]) -> Tally:
        evidence = Evidence(ends.guessed_weight, text.null_words is None)
        tally = Tally(NumberReader(decimal_comma, text.decimal), None, evidence, text.null_words, lacking)
        chunks = with_kinds(chunks)
        chunks = spread_targets(chunks, cell_mark(edges.target_list)) if listed else chunks
        if ends.time is not None:
            from sparkwalk.inputs.times import TimeReader  # pandas is slow to import

            tally.times = TimeReader(edges.time_format)
        rows = (check_rows(chunk, tally, typed is None, bool(edges.bipartite), naming) for chunk in chunks)
        if folder:
            alike = groupby(rows, lambda own: own.schema)  # the ids' type widens at most twice
            tally.files = [write_part(folder, "rows", tables) for _, tables in alike]
        deque(rows, maxlen=0)
        return tally

    columns = [column for column in (ends.source, ends.target, ends.weight, ends.time) if column is not None]
    columns += kinds
    ids, lacking = 1 if listed else 2, Lacking()
    tallies = table.scan(run.engine, columns, ids, partial(work, lacking))
    if naming and kinds and any(tally.bad.count for tally in tallies):
        # Only the whole table shows that a blank is no fault, so such a table is read again.
        filled = table.scan(
            run.engine, columns, ids, lambda chunks: filled_columns(naming, with_kinds(chunks))
        )
        weights, times = (
            frozenset()
            if own is None
            else blank_in(set().union(*filled), columns.index(own), bool(naming.known))
            for own in (ends.weight, ends.time)
        )
        if any(lacking := Lacking(weights, times)):
            for file in (folder / name for tally in tallies for name in tally.files if folder and name):
                file.delete()
            tallies = table.scan(run.engine, columns, ids, partial(work, lacking))
    names = [name_of(table, index) for index in range(table.width)]
    confirmation = None if edges.weight or ends.weight is None else f"--weight {ends.weight + 1}"
    refuse_doubtful_marks([tally.numbers for tally in tallies], table.name, confirmation)
    refuse_weights_that_are_ids([tally.evidence for tally in tallies], table)
    refuse_null_hub([tally.evidence for tally in tallies], table.name)
    spellings = [tally.spellings for tally in tallies]
    own_type = typed or ("bigint" if all(end.all_longs for ends in spellings for end in ends) else "string")
    examples = merged(spellings)
    copy = EdgeCopy(
        **_counts(tallies, table, edges.skip_bad_rows),
        about_nodes=distinct(sketch(*(tally.ids for tally in tallies))),
        skipped_lines=table.skipped,
        header=table.header is not None,
        weight=_weight_name(tallies, table.name, names, ends, edges.weight),
        times=None if ends.time is None else _times(tallies, table.name, names[ends.time]),
        unused_columns=unused_columns(table, columns),
        stored_type="string" if keyed else own_type,
        id_type="string" if keyed else own_type,
        odd_id=odd_one(examples),
        own_type=own_type if keyed else None,
        content=digest(sum(tally.content for tally in tallies)),
        arcs={},
        one_way=_is_one_way(table),
        ends=[names[ends.source], names[ends.target]],
        names={"rows": [file for tally in tallies for file in tally.files]},
    )
    refuse_respelled(examples, table.name, keyed)
    if findings:
        findings.kinds = sum((tally.kinds for tally in tallies), Counter[Kind]())
        findings.lacking = lacking
        findings.examples, findings.ids = examples, sketch(*(tally.ids for tally in tallies))
    if folder and ends.two_kinds and edges.bipartite is None:
        for shared in _shared_ids(run, replace(copy, folder=folder))[:1]:
            raise InputError(
                f"{names[ends.source]} and {names[ends.target]} of {table.name} look like two kinds of thing, but "
                f"both hold the id {shared}. Add --bipartite for two nodes, or --no-bipartite for one."
            )
    return copy


def _shared_ids(run: Run, edges: EdgeCopy) -> list[object]:
    """A few that are both a source and a target."""
    rows = from_files(edges.files("rows"), edges.schema, len(edges.names["rows"]))
    shared = run.engine.join(rows.select(id="source"), rows.select(id="target"), "id", "semi")
    firsts = run.engine.map_parts(
        shared, lambda tables: [own["id"][0].as_py() for own in tables if len(own)][:1]
    )
    return [key for own in firsts for key in own]


def _counts(tallies: list[Tally], table: Table, skip_bad_rows: bool) -> dict[str, Any]:
    bad = sum((tally.bad for tally in tallies), BadRows())
    advice = f"If a row may list several neighbours, add --target-list {FIELDS}. "
    bad.refuse(table.name, skip_bad_rows, advice * (table.from_text and not table.header))
    counts = sum((tally.counts for tally in tallies), Counter[str]())
    if not counts["usable"]:
        raise InputError(
            f"No edge is left of {table.name}: it has {counts['rows']:,} rows, of which {counts['self_loops']:,} are "
            f"self-loops, {counts['zero_weights']:,} weigh 0 and {bad.count:,} are bad."
        )
    return {name: counts[name] for name in ("rows", "usable", "self_loops", "zero_weights", "declared")} | {
        "bad_rows": bad.count
    }


def _weight_name(
    tallies: list[Tally], table: str, names: list[str], ends: Ends, given: str | None
) -> str | None:
    if ends.weight is None or not any(tally.weighted for tally in tallies):
        return "count" if given == "count" else None
    lightest, heaviest = extremes([end for tally in tallies for end in tally.weight_range])
    if not given and looks_like_times(lightest, heaviest):
        position = ends.weight + 1
        raise InputError(
            f"Column {position} of {table} runs from {lightest:.0f} to {heaviest:.0f}, like timestamps. Ignore it with "
            f"--weight none, name it with --time {position}, or confirm it with --weight {position}."
        )
    return names[ends.weight]


def _times(tallies: list[Tally], table: str, column: str) -> Times | None:
    if not (bounds := [end for tally in tallies for end in tally.time_range]):
        return None
    kind, *others = {kind for tally in tallies if tally.times for kind in tally.times.kinds}
    if others:
        raise InputError(f"The times of {table} are partly numbers, and partly dates. Spell them in one way.")
    first, last = extremes(bounds)
    content = digest(sum(tally.timed_content for tally in tallies))
    return {"column": column, "kind": kind, "first": first, "last": last, "content": content}
