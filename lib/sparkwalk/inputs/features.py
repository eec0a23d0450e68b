"""Check a feature table of any form, and copy it into the run folder as `id, feature, value`, without its zeros.

A node that has a row of its own also gets an entry with no feature, whose value is a hash of that row. So a row of
zeros is not lost, and two different rows for one node clash just as two values for one feature do.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.content import digest, fingerprint, hash_rows
from sparkwalk.inputs.feature_forms import USUAL_NAMES, Form
from sparkwalk.inputs.ids import ID_NAMES, origins
from sparkwalk.inputs.kinds import Source
from sparkwalk.inputs.layout import Hints
from sparkwalk.inputs.numbers import NumberReader, refuse_doubtful_marks
from sparkwalk.inputs.sided import SidedTable, side_column, with_types
from sparkwalk.inputs.sources import open_table
from sparkwalk.inputs.table import (
    BadRows,
    Chunk,
    Table,
    is_missing,
    name_of,
    unused_columns,
    without_null_words,
    words_of,
)
from sparkwalk.store.copies import FeatureCopy
from sparkwalk.store.ids import SIDES, Ids, as_text, typed_keys, types_in
from sparkwalk.store.location import Location
from sparkwalk.store.parts import write_part

C = TypeVar("C", bound=FeatureCopy)

_Entries = tuple[np.ndarray, pa.Array, np.ndarray]
"""Each entry's row of the chunk, its feature and its value."""


@dataclass
class _Tally:
    numbers: NumberReader
    null_words: bool
    typed: bool
    file: str = ""
    bad: BadRows = field(default_factory=BadRows)
    rows: int = 0
    entries: int = 0
    content: int = 0


def open_features(run: Run, source: Source, ids: Ids | None = None) -> Table:
    features = run.settings.features
    asked = words_of(features.id_column, *(features.columns or ()))
    hints = Hints(
        features.header,
        features.delimiter,
        USUAL_NAMES | asked,
        "feature-",
        ID_NAMES,
        "features",
        asked=asked,
    )
    return with_types(open_table(run, source, hints), run, ids, "features")


def copy_features(run: Run, table: Table, form: Form, kind: type[C], folder: Location) -> C:
    settings = run.settings
    names, kinds = [name_of(table, index) for index in form.columns], list(form.columns.values())
    if len(set(names)) < len(names):
        raise InputError(f"Two feature columns of {table.name} have the same name.")
    decimal_comma, text = table.decimal_comma, settings.text
    typed = (
        isinstance(table, SidedTable) and table.types != SIDES and kind is FeatureCopy
    )  # vectors share a space

    def work(chunks: Iterator[Chunk]) -> _Tally:
        tally = _Tally(NumberReader(decimal_comma, text.decimal), bool(text.null_words), typed)
        tally.file = write_part(folder, "entries", (_check(chunk, names, kinds, tally) for chunk in chunks))
        return tally

    tallies = table.scan(run.engine, [form.id, *form.columns], 1, work)
    confirmation = None if settings.features.columns else "--feature-columns, naming the features"
    refuse_doubtful_marks([tally.numbers for tally in tallies], table.name, confirmation)
    bad = sum((tally.bad for tally in tallies), BadRows())
    bad.refuse(table.name, settings.edges.skip_bad_rows)
    used, header = (form.id, side_column(table), *form.columns), set(table.header or [])
    return kind(
        rows=sum(tally.rows for tally in tallies),
        entries=sum(tally.entries for tally in tallies),
        bad_rows=bad.count,
        id_column=name_of(table, form.id),
        origins=origins(table, list(form.columns)),
        columns={own: kinds.count(own) for own in dict.fromkeys(kinds)},
        unused_columns=unused_columns(table, used),
        content=digest(sum(tally.content for tally in tallies)),
        saw_labels="labels_seen" in header,
        saw_edges={"vector", "trained"} <= header,
        typed=typed,
        names={"entries": [tally.file for tally in tallies if tally.file]},
    )


def _check(chunk: Chunk, names: list[str], kinds: list[str], tally: _Tally) -> pa.Table:
    ids, *columns = chunk.columns
    ids = without_null_words(ids) if tally.null_words else ids
    tally.rows += len(ids) + len(chunk.malformed)
    tally.bad.add_malformed(chunk)
    if kinds[0] == "name":
        row, feature, value = np.arange(len(ids)), as_text(columns[0]), tally.numbers.read(columns[1])
        nameless, whole = is_missing(ids) | is_missing(feature), np.zeros(len(ids), bool)
    else:
        row, feature, value = _spread(dict(zip(names, columns)), kinds, tally.numbers)
        nameless = is_missing(ids)
        whole = (
            np.ones(len(ids), bool)
            if "number" in kinds
            else ~np.all([is_missing(column) for column in columns], axis=0)
        )

    faulty = np.bincount(row[~np.isfinite(value)], minlength=len(ids)) > 0
    tally.bad.add(chunk, nameless, "the id or the feature is missing")
    tally.bad.add(chunk, faulty & ~nameless, "a feature is NaN, empty or not a finite number")
    good = ~(nameless | faulty | tally.bad.add_broken(chunk, chunk.columns[: 2 if kinds[0] == "name" else 1]))
    # In a row for each feature, a zero may be all that tells of the node.
    kept = good[row] & ((value != 0) | (kinds[0] == "name"))
    row, feature, value = row[kept], pc.filter(feature, kept), value[kept]
    if tally.typed:
        feature = typed_keys(types_in(ids.take(row)), feature)

    hashes = np.zeros(len(ids), np.uint64)
    np.add.at(hashes, row, hash_rows([feature, pa.array(value)]))
    own = np.flatnonzero(good & whole)
    entries = {
        "id": as_text(ids).take(np.concatenate([row, own])),
        "feature": pa.concat_arrays([feature, pa.array([""]).take(np.zeros(len(own), int))]),
        "value": pa.array(np.concatenate([value, hashes[own] >> np.uint64(11)])),
    }
    tally.entries += len(entries["id"])
    tally.content += fingerprint(list(entries.values()))
    return pa.table(entries)


def _spread(columns: dict[str, pa.Array], kinds: list[str], numbers: NumberReader) -> _Entries:
    parts = []
    for (name, column), kind in zip(columns.items(), kinds):
        prefix = f"{name}:" if len(columns) > 1 else ""
        if kind == "number":
            parts.append(_from_numbers(column, name, numbers))
        else:
            row, feature, value = _from_text(column) if kind == "text" else _from_arrays(column, numbers)
            parts.append((row, pc.binary_join_element_wise(prefix, feature, ""), value))
    row, feature, value = zip(*parts)
    return np.concatenate(row), pa.concat_arrays(list(feature)), np.concatenate(value)


def _from_numbers(column: pa.Array, name: str, numbers: NumberReader) -> _Entries:
    # Most cells of a wide file are a plain 0, and need no parsing.
    row = (
        np.flatnonzero(pc.not_equal(column, "0").fill_null(True))
        if column.type == pa.string()
        else np.arange(len(column))
    )
    value = numbers.read(column.take(row))
    return row[value != 0], pa.repeat(name, np.count_nonzero(value != 0)), value[value != 0]


def _from_arrays(column: pa.Array, numbers: NumberReader) -> _Entries:
    """Arrays, Spark ML vectors, or either written out as text."""
    indices = None
    if pa.types.is_struct(column.type):
        _, _, indices, column = column.flatten()
    elif not pa.types.is_nested(column.type):
        text = pc.utf8_trim(column, "[] \n")
        column = pc.split_pattern_regex(pc.if_else(pc.equal(text, ""), None, text), r"[\s,;]+")
    sizes = np.asarray(pc.list_value_length(column).fill_null(0))
    row = np.repeat(np.arange(len(column)), sizes)
    place = np.arange(len(row)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    if indices is not None:
        place[np.asarray(pc.is_valid(indices))[row]] = np.asarray(indices.flatten())
    value = numbers.read(column.flatten())
    return row[value != 0], pa.array(place[value != 0]).cast(pa.string()), value[value != 0]


def _from_text(column: pa.Array) -> _Entries:
    """Counts of words, in lower case. A Chinese character is a word, and so is each item of a list."""
    if pa.types.is_nested(column.type):
        words = column
    else:
        text = pc.replace_substring_regex(pc.utf8_lower(as_text(column)), r"\p{Han}", r" \0 ")
        words = pc.split_pattern_regex(text, r"[^\p{L}\p{M}\p{N}]+")
    found = pa.table({"row": pc.list_parent_indices(words), "word": as_text(words.flatten())})
    counts = (
        found.filter(pc.not_equal(found["word"], ""))
        .group_by(["row", "word"], use_threads=False)
        .aggregate([([], "count_all")])
    )
    return (
        np.asarray(counts["row"]),
        counts["word"].combine_chunks(),
        np.asarray(counts["count_all"], float),
    )
