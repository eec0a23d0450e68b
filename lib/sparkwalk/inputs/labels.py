"""Check a label table, and copy it into the run folder as `id, label, parent, depth`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.content import digest, fingerprint
from sparkwalk.inputs.fields import is_number
from sparkwalk.inputs.ids import ID_NAMES, find_id_column, is_linqs, origins
from sparkwalk.inputs.kinds import Source
from sparkwalk.inputs.layout import Hints
from sparkwalk.inputs.lists import FIELDS, cell_mark, find_list, is_ragged, split_cells
from sparkwalk.inputs.sided import side_column, with_types
from sparkwalk.inputs.sources import open_table
from sparkwalk.inputs.table import (
    NULL_WORDS,
    BadRows,
    Chunk,
    Table,
    describe,
    find_column,
    is_missing,
    is_unnamed,
    name_of,
    unused_columns,
    without_null_words,
    word,
    words_of,
)
from sparkwalk.settings.schema import LabelSettings
from sparkwalk.store.copies import LabelCopy
from sparkwalk.store.ids import Ids, as_text
from sparkwalk.store.location import Location
from sparkwalk.store.parts import write_part

MAX_DEPTH = 32
LABEL_NAMES = {"label", "labels", "class", "category", "group", "groupid", "community", "topic", "y"}

_MOST_COUNTED = 50_000
_FEW_ROWS = 8


@dataclass
class _Tally:
    """What one task saw."""

    file: str = ""
    bad: BadRows = field(default_factory=BadRows)
    content: int = 0
    blank: int = 0
    cells: Counter[str] = field(default_factory=Counter)
    """The labels of its first rows, or of all if few differ."""
    firsts: set[str] = field(default_factory=set)
    laters: set[str] = field(default_factory=set)
    """The items that begin an array, and those that follow another."""

    def see(self, labels: pa.Array) -> None:
        if len(self.cells) + len(self.firsts) + len(self.laters) > _MOST_COUNTED:
            return
        if not pa.types.is_list(labels.type):
            values, counts = pc.value_counts(as_text(labels)).flatten()
            self.cells.update(dict(zip(values.to_pylist(), counts.to_pylist())))
            return
        for steps in {tuple(map(str, own)) for own in labels.to_pylist() if own}:
            self.firsts.add(steps[0])
            self.laters.update(set(steps) - {steps[0]})


def open_labels(run: Run, source: Source, ids: Ids | None = None) -> tuple[Table, list[int]]:
    """The table, and its id and label columns."""
    settings, labels = run.settings, run.settings.labels
    asked, ragged = words_of(labels.column, labels.id_column), labels.list_mark == FIELDS
    known = ID_NAMES | LABEL_NAMES | asked
    hints = Hints(labels.header, labels.delimiter, known, "label-", ID_NAMES, "labels", ragged, asked=asked)
    table = open_table(run, source, hints)
    if not (labels.list_mark or labels.column or labels.id_column or is_linqs(table)) and is_ragged(table):
        if all(value.isdecimal() for row in table.sample for value in row[1:] if value):
            table = open_table(run, source, replace(hints, ragged=True))
        elif not settings.edges.skip_bad_rows:
            raise InputError(
                f"The rows of {table.name} differ in length. If each is a node and then its labels, add --label-list "
                f"{FIELDS}. If not, put quotation marks around the values that hold the delimiter."
            )
    table = with_types(table, run, ids, "labels")
    free = [index for index in range(table.width) if index != side_column(table)]
    if len(free) == 3 and is_unnamed(table, 0) and any(word(name_of(table, own)) in ID_NAMES for own in free):
        del free[0]
    label = find_column(table, labels.column, "--label-column") if labels.column else None
    if label is None and is_linqs(table):
        label = table.width - 1
    if label is None and len(free) == 2 and table.header and word(table.header[free[0]]) in LABEL_NAMES:
        label = free[0]
    if len(free) == 1:
        raise InputError(f"{table.name} has {describe(table)}. It needs an id column beside the labels.")
    if label is None and len(free) != 2:
        advice = f"; or if all but the first are labels, add --label-list {FIELDS}" * (
            table.from_text and not table.header
        )
        raise InputError(f"{table.name} has {describe(table)}. Name the labels with --label-column{advice}.")
    identifier = find_id_column(table, labels.id_column, "--label-id-column", label)
    return table, [identifier, sum(free) - identifier if label is None else label]


def copy_labels(
    run: Run, table: Table, columns: list[int], folder: Location, settings: LabelSettings | None
) -> LabelCopy:
    """Without `settings`, the labels are the parts of a split."""
    null_words = run.settings.text.null_words
    separator, mark = (settings.separator, cell_mark(settings.list_mark)) if settings else (None, None)

    def rows(chunks: Iterator[Chunk], tally: _Tally) -> Iterator[dict[str, pa.Array]]:
        for chunk in chunks:
            ids, labels = map(without_null_words, chunk.columns) if null_words else chunk.columns
            tally.bad.add_malformed(chunk)
            tally.bad.add(chunk, nameless := is_missing(ids), "the id is missing")
            sound = ~nameless & ~tally.bad.add_broken(chunk, chunk.columns)
            labels = split_cells(labels, mark) if mark else labels
            listed = pa.types.is_list(labels.type)
            given = sound & ~is_missing(labels)
            given &= np.asarray(pc.list_value_length(labels).fill_null(0)) > 0 if listed else True
            tally.blank += int((sound & ~given).sum())
            ids, labels = as_text(pc.filter(ids, given)), pc.filter(labels, given)
            if mark:
                ids, labels = ids.take(pc.list_parent_indices(labels)), labels.flatten()
                ids, labels = (pc.filter(own, ~is_missing(labels)) for own in (ids, labels))
            tally.see(labels)
            for level in _levels(ids, labels, separator):
                tally.content += fingerprint(list(level.values()))
                yield level

    def work(chunks: Iterator[Chunk]) -> _Tally:
        tally = _Tally()
        tally.file = write_part(folder, "labels", rows(chunks, tally))
        return tally

    tallies = table.scan(run.engine, columns, 1, work)
    bad, content = sum((own.bad for own in tallies), BadRows()), sum(own.content for own in tallies)
    advice = f"If a row may list several labels, add --label-list {FIELDS}. "
    bad.refuse(table.name, run.settings.edges.skip_bad_rows, advice * bool(settings and table.width == 2))
    if not content:
        raise InputError(f"{table.name} has no {'labels' if settings else 'rows with train, val or test'}.")
    if settings:
        _refuse_other_readings(tallies, f"{name_of(table, columns[1])} of {table.name}", settings, null_words)
    return LabelCopy(
        digest(content),
        bad.count,
        sum(own.blank for own in tallies),
        origins(table, columns[1:]),
        unused_columns(table, [*columns, side_column(table)]),
        names={"labels": [own.file for own in tallies if own.file]},
    )


def _refuse_other_readings(
    tallies: list[_Tally], column: str, settings: LabelSettings, null_words: bool | None
) -> None:
    cells = sum((own.cells for own in tallies), Counter[str]())
    both = {item for own in tallies for item in own.firsts} & {item for own in tallies for item in own.laters}
    if both and not settings.separator:
        raise InputError(
            f"The label arrays in {column} form no tree: {min(both)!r} begins one, and follows in another. Add "
            "--label-list , if each is a set of labels; or --label-separator / if each is a path."
        )
    if not settings.list_mark and (found := find_list(cells, cells, any, settings.separator or "")):
        raise InputError(
            f"The labels in {column} include {found[0]!r}. Add --label-list {found[1]} if that is several labels; or "
            "--label-list none if it is one."
        )
    others = [label for label in cells if label not in NULL_WORDS]
    for null in set(cells).intersection(NULL_WORDS) if null_words is None else ():
        if all(map(is_number, others)) or cells[null] > 2 * max(map(cells.__getitem__, others)):
            raise InputError(
                f"{cells[null]:,} of the labels in {column} are {null!r}. Add --null-words if those nodes have no "
                "label; or --no-null-words if it is a class."
            )
    if len(cells) > 0.9 * cells.total() and cells.total() >= _FEW_ROWS and not settings.separator:
        raise InputError(
            f"The labels in {column} make a class for nearly each node ({', '.join(sorted(cells)[:3])}, …), as names "
            "would. Give a table with a column of classes, and name that with --label-column."
        )


def _levels(ids: pa.Array, labels: pa.Array, separator: str | None) -> Iterator[dict[str, pa.Array]]:
    """A path gives its node a label at each depth, which is the whole path down to there."""
    if pa.types.is_list(labels.type) or pa.types.is_large_list(labels.type):
        # So that ["a/b"] and ["a", "b"] stay two labels.
        steps = pc.replace_substring_regex(as_text(labels.flatten()), r"[\\/]", r"\\\0")
        owners, separator = pc.list_parent_indices(labels), "/"
    elif separator:
        paths = pc.split_pattern(as_text(labels), separator)
        steps, owners = pc.utf8_trim_whitespace(paths.flatten()), pc.list_parent_indices(paths)
    else:
        yield _level(ids, as_text(labels), pa.repeat("", len(ids)), 1)
        return
    given = ~is_missing(steps)
    depths = np.bincount(np.asarray(owners)[given], minlength=len(ids))
    if depths.max(initial=0) > MAX_DEPTH:
        raise InputError(f"A label path has {depths.max()} levels, and the limit is {MAX_DEPTH}.")
    paths = pa.ListArray.from_arrays(np.concatenate([[0], np.cumsum(depths)]), pc.filter(steps, given))
    for depth in range(1, depths.max(initial=0) + 1):
        deep = depths >= depth
        label, parent = (
            pc.binary_join(pc.list_slice(pc.filter(paths, deep), 0, end), separator)
            for end in (depth, depth - 1 or 1)
        )
        yield _level(pc.filter(ids, deep), label, parent if depth > 1 else pa.repeat("", len(label)), depth)


def _level(ids: pa.Array, labels: pa.Array, parents: pa.Array, depth: int) -> dict[str, pa.Array]:
    return {
        "id": ids,
        "label": labels,
        "parent": parents,
        "depth": pa.array(np.full(len(ids), depth, np.int32)),
    }
