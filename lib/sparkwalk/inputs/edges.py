"""Check an edge table, and copy its good rows into the run folder, in one pass over the input."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sparkwalk.cluster.tasks import read_files
from sparkwalk.errors import InputError
from sparkwalk.inputs.content import digest, distinct, fingerprint_hashes, hash_column, sketch
from sparkwalk.inputs.ends import Ends, choose_ends, known_names
from sparkwalk.inputs.files import find_files
from sparkwalk.inputs.graphframes import GraphTable, is_graph_frame
from sparkwalk.inputs.layout import Hints
from sparkwalk.inputs.numbers import NumberReader, refuse_mixed_spellings
from sparkwalk.inputs.pajek import PajekTable
from sparkwalk.inputs.sources import Source, open_table
from sparkwalk.inputs.table import BadRows, Chunk, Table, is_missing
from sparkwalk.settings import Settings
from sparkwalk.store.folder import Facts, Files
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, write_part

# Seconds since 1970, from 1990 to 2096; the same in finer units; and dates as YYYYMMDD.
_TIMES = [(6.3e8 * unit, 4e9 * unit) for unit in (1, 1e3, 1e6, 1e9)] + [(19000101, 21001231)]


@dataclass
class _Tally:
    """What one task saw."""

    numbers: NumberReader
    file: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    bad: BadRows = field(default_factory=BadRows)
    content: int = 0
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    all_longs: bool = True
    weighted: bool = False
    lightest: float = np.inf
    heaviest: float = 0.0


def open_edges(source: Source, session: Callable[[], SparkSession], settings: Settings) -> tuple[Table, Ends]:
    edges, encoding = settings.edges, settings.text.encoding
    table: Table
    files = list(find_files(Location.of(source))) if isinstance(source, str | os.PathLike) and source else []
    if any(file.name.lower().endswith((".net", ".net.gz")) for file in files):
        if len(files) > 1:
            raise InputError(
                f"{source} has {len(files)} files, but a Pajek file numbers its own vertices. Give one."
            )
        table = PajekTable(files[0], encoding, settings.graph.directed)
    elif is_graph_frame(source):
        table = GraphTable(source)
    else:
        table = open_table(
            source, session, encoding, Hints(edges.header, edges.delimiter, known_names(edges))
        )
    return table, choose_ends(table, edges)


def copy_edges(
    spark: SparkSession, table: Table, ends: Ends, settings: Settings, folder: Location | None
) -> tuple[Files, Facts]:
    """Writes `source, target, weight`, if it has a folder. Rows that make no edge stay, since their nodes remain."""
    edges, from_text, decimal_comma = (
        settings.edges,
        table.id_type([ends.source, ends.target]) is None,
        table.decimal_comma,
    )

    def work(chunks: Iterator[Chunk]) -> _Tally:
        tally = _Tally(NumberReader(decimal_comma))
        rows = (_check(chunk, tally, from_text) for chunk in chunks)
        if folder:
            tally.file = write_part(folder, "rows", rows)
        deque(rows, maxlen=0)
        return tally

    columns = [ends.source, ends.target] + ([] if ends.weight is None else [ends.weight])
    tallies = table.scan(spark, columns, 2, work)

    bad = sum((tally.bad for tally in tallies), BadRows())
    bad.refuse(table.name, edges.skip_bad_rows)
    refuse_mixed_spellings([tally.numbers for tally in tallies], table.name)
    counts = sum((tally.counts for tally in tallies), Counter[str]())
    if not counts["usable"]:
        raise InputError(
            f"No edge is left of {table.name}: it has {counts['rows']:,} rows, of which {counts['self_loops']:,} are "
            f"self-loops, {counts['zero_weights']:,} weigh 0 and {bad.count:,} are bad."
        )
    weighted = any(tally.weighted for tally in tallies)
    lightest, heaviest = min(tally.lightest for tally in tallies), max(tally.heaviest for tally in tallies)
    if weighted and not edges.weight and any(low <= lightest and heaviest <= high for low, high in _TIMES):
        raise InputError(
            f"Column {columns[2] + 1} of {table.name} runs from {lightest:.0f} to {heaviest:.0f}, like timestamps. "
            f"Ignore it with --weight none, or confirm it with --weight {columns[2] + 1}."
        )

    names = table.header or [f"column {index + 1}" for index in range(table.width)]
    stored_type = table.id_type(columns[:2]) or "string"
    files = {"rows": [tally.file for tally in tallies if tally.file]}
    facts = {
        **{name: counts[name] for name in ("rows", "usable", "self_loops", "zero_weights", "declared")},
        "about_nodes": distinct(sketch(*(tally.ids for tally in tallies))),
        "bad_rows": bad.count,
        "skipped_lines": table.skipped,
        "header": table.header is not None,
        "weight": names[columns[2]] if weighted else "count" if edges.weight == "count" else None,
        "unused_columns": [name for index, name in enumerate(names) if index not in columns and name],
        "stored_type": stored_type,
        "id_type": "bigint" if from_text and all(tally.all_longs for tally in tallies) else stored_type,
        "content": digest(sum(tally.content for tally in tallies)),
    }
    if folder and ends.two_kinds and edges.bipartite is None:
        rows = edge_rows(spark, [folder / name for name in files["rows"]], facts)
        if shared := rows.select("source").intersect(rows.select("target")).take(1):
            raise InputError(
                f"{names[ends.source]} and {names[ends.target]} of {table.name} look like two kinds of thing, but "
                f"both hold the id {shared[0][0]}. If that is one node, add --no-bipartite. If the graph is "
                "bipartite, give the kinds different ids, such as u42 and i42."
            )
    return files, facts


def edge_rows(spark: SparkSession, files: list[Location], facts: Facts) -> DataFrame:
    stored = facts["stored_type"]
    rows = read_files(spark, files, f"source {stored}, target {stored}, weight double")
    return rows.select(
        *(F.col(end).cast(facts["id_type"]).alias(end) for end in ("source", "target")), "weight"
    )


def read_edge_rows(files: list[Location], facts: Facts) -> pa.Table:
    """The same as `edge_rows`, within one task."""
    rows = pa.concat_tables(map(read_part, files))
    if facts["id_type"] == facts["stored_type"]:
        return rows
    return rows.cast(pa.schema({"source": pa.int64(), "target": pa.int64(), "weight": pa.float64()}))


def _check(chunk: Chunk, tally: _Tally, from_text: bool) -> pa.Table:
    if len(chunk.columns) == 1:  # nodes that are declared, and may have no edge
        source = target = chunk.columns[0]
        weight = np.zeros(len(source))
        tally.counts.update(declared=len(source))
    else:
        source, target, weight = _good_rows(chunk, tally)
        loop = np.asarray(pc.equal(source, target))
        tally.counts.update(
            rows=len(chunk.columns[0]) + len(chunk.malformed),
            self_loops=int(loop.sum()),
            zero_weights=int((~loop & (weight == 0)).sum()),
            usable=int((~loop & (weight > 0)).sum()),
        )
        tally.lightest = min(tally.lightest, weight[weight > 0].min(initial=np.inf))
        tally.heaviest = max(tally.heaviest, weight.max(initial=0))
        weight[loop] = 0
    tally.all_longs = tally.all_longs and from_text and _are_longs(source) and _are_longs(target)
    rows = {"source": source, "target": target, "weight": pa.array(weight)}
    hashes = list(map(hash_column, rows.values()))
    tally.content += fingerprint_hashes(hashes)
    tally.ids = sketch(tally.ids, *hashes[:2])
    return pa.table(rows)


def _good_rows(chunk: Chunk, tally: _Tally) -> tuple[pa.Array, pa.Array, np.ndarray]:
    source, target, *third = chunk.columns
    tally.weighted |= bool(third)
    weight = tally.numbers.read(third[0]) if third else np.ones(len(source))
    problems = {
        "an end is missing": is_missing(source) | is_missing(target),
        "the weight is empty, or not a finite number": ~np.isfinite(weight),
        "the weight is negative": weight < 0,
    }
    good = ~tally.bad.add_broken(chunk, [source, target])
    tally.bad.add_malformed(chunk)
    for reason, bad in problems.items():
        tally.bad.add(chunk, bad & good, reason)
        good &= ~bad
    return source.filter(good), target.filter(good), weight[good]


def _are_longs(ids: pa.Array) -> bool:
    """Whether every id survives the round trip, as `7` does and `007` does not."""
    try:
        return bool(ids.cast(pa.int64()).cast(pa.string()).equals(ids))
    except pa.ArrowInvalid:
        return False
