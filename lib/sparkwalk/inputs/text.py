"""Delimited text files, parsed in tasks by PyArrow.

Spark's own CSV reader replaces bytes that are not UTF-8, which can merge two ids without a word.
"""

import io
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.base import Engine
from sparkwalk.errors import InputError
from sparkwalk.inputs.ends import may_name_nodes, names_things
from sparkwalk.inputs.fields import MAX_LINE, is_comment, is_number
from sparkwalk.inputs.files import compression, folder_values, open_text
from sparkwalk.inputs.layout import Hints, Layout, sniff
from sparkwalk.inputs.rows import parse_rows
from sparkwalk.inputs.spelling import without_exponents
from sparkwalk.inputs.table import NULL_WORDS, SEVERAL_KINDS, Chunk, word
from sparkwalk.kernels.runs import pieces
from sparkwalk.settings.schema import TextSettings
from sparkwalk.store.failures import retried
from sparkwalk.store.location import Location

R = TypeVar("R")

_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 2**19
_CHUNK_CHARACTERS = 2**24
_CHARACTERS_PER_COLUMN = 2**19
"""Of a narrow table's chunk, whose columns then stay in the cache while they are checked."""
TASK_BYTES = 2**26
_BATCHES = re.compile(
    r"(year|quarter|month|week|day|date|hour|minute|^d[st]|^hr|^part|partition|batch|bucket|shard|run)(id)?$"
)
"""Folders that are numbered, and hold no node."""


class _Piece(NamedTuple):
    file: Location
    span: range | None


class TextTable:
    from_text = True

    def __init__(
        self, name: str, root: Location, files: dict[Location, int], text: TextSettings, hints: Hints
    ) -> None:
        self.name, self._root, self._encoding, self._hints = name, root, text.encoding, hints
        self._first, lines = _first_lines(files, text.encoding)
        folders = folder_values(root, self._first)
        least = (
            1 if hints.holds == "ids" or any(not _BATCHES.search(word(column)) for column in folders) else 2
        )
        self._layout = layout = sniff(lines, str(self._first), hints, text.quotes, least)
        self._top, self.first_line = set(lines[: layout.start]), lines[0]

        # Folders named `column=value` hold a column. One that cannot matter is left out, and so raises no question.
        folders = {column: value for column, value in folders.items() if column not in (layout.header or [])}
        self._added = [column for column in folders if self._may_matter(column, files)]
        self.left_out = [column for column in folders if column not in self._added]
        self.width, self.header, self.sample = layout.width + len(self._added), layout.header, layout.sample
        if self._added:
            self.header = (
                layout.header or [f"column {place + 1}" for place in range(layout.width)]
            ) + self._added
            self.sample = [
                row[: layout.width] + [folders[own] or "" for own in self._added] for row in self.sample
            ]
        self.skipped = sum(bool(layout.split(line)) for line in lines[: layout.start]) - bool(layout.header)
        self._has_numbers = all(any(map(is_number, row)) for row in layout.sample)
        self.decimal_comma = layout.delimiter == ";"

        # A file can be cut wherever a newline byte is sure to end a row.
        cuttable = "\n".encode(text.encoding) == b"\n" and not any(line.count('"') % 2 for line in lines)
        self._bytes = sum(files.values())
        self._pieces = [
            _Piece(file, span)
            for file, size in files.items()
            for span in (pieces(size, size, TASK_BYTES) if cuttable and not compression(file) else [None])
        ]

    def kind(self, column: int) -> str:
        return "text"

    def id_type(self, columns: list[int]) -> None:
        return None

    def scan(
        self, engine: Engine, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        doubt = pa.array(self._layout.doubt, pa.string())
        stored = [index for index in columns if index < self._layout.width] or [0]
        blank = {"", "\\N", *NULL_WORDS}
        numeric = any(
            all(is_number(row[at]) or row[at] in blank for row in self.sample) for at in columns[:ids]
        )

        def task(run: range) -> tuple[R, int, int]:
            echoes = rows = 0

            def chunks() -> Iterator[Chunk]:
                nonlocal echoes, rows
                for piece in (self._pieces[index] for index in run):
                    folders = folder_values(self._root, piece.file)
                    # Another file's first row may be a header too, and so proves nothing.
                    skipped = int(piece.file != self._first and not (piece.span and piece.span.start))
                    for chunk in self._read(piece, stored):
                        found, size = dict(zip(stored, chunk.columns)), len(chunk.columns[0])
                        for index, name in enumerate(self._added, self._layout.width):
                            found[index] = pa.repeat(folders.get(name) or "", size)
                        values = [found[index] for index in columns]
                        values[:ids] = map(without_exponents, values[:ids]) if numeric else values[:ids]
                        rows += size + len(chunk.malformed)
                        if len(doubt):
                            echoes += np.any([pc.is_in(own, doubt) for own in values], axis=0)[skipped:].sum()
                        skipped = 0
                        yield chunk._replace(columns=values)

            return work(chunks()), echoes, rows

        results, echoes, rows = zip(*engine.map(task, pieces(len(self._pieces), self._bytes, TASK_BYTES)))
        self._check_first_row(sum(echoes), sum(rows) - 1)
        return list(results)

    def _may_matter(self, column: str, files: dict[Location, int]) -> bool:
        if self._layout.width == 1 or word(column) in self._hints.known:
            return True
        if self._hints.holds != "edges" or _BATCHES.search(word(column)):
            return False
        values = {folder_values(self._root, file).get(column) for file in files}
        return may_name_nodes(column) or any(values.intersection(row) for row in self._layout.sample)

    def _check_first_row(self, echoes: int, others: int) -> None:
        """Against all the `others`. `echoes` counts the rows that hold one of its values."""
        layout, flag = self._layout, self._hints.flag_prefix + "header"
        row = f"The first row of {self._first} ({', '.join(filter(None, layout.sample[0][:4]))})"
        if layout.doubt and echoes <= 1:
            raise InputError(f"{row} may be a header, or data. Say which, with --{flag} or --no-{flag}.")
        counts, of_edges = layout.counts, self._hints.holds == "edges"
        short = len(counts) < layout.width
        if short and counts[:2] == [0, 1]:
            raise InputError(
                f"{row} is one field short, as pandas writes a header above its index. Add --{flag}."
            )
        ends = {value for own in layout.sample[1:] for value in own[: 2 if layout.width == 2 else 1]}
        pairs = [counts[::-1], counts] if len(counts) == 2 else [(counts[0], own) for own in counts[1:3]]
        counts_both = any(others == edges and len(ends) <= nodes <= 4 * others for nodes, edges in pairs)
        if (short and others in counts) or (of_edges and others > 3 and counts_both):
            remedy = f"Skip it with --{flag}"
            if of_edges and layout.width == 3 and len(counts) == 1:  # as in files of head, tail and relation
                remedy += " --weight none, or with --header alone if the third column holds weights"
            keep = "" if short else f" If it is an edge, add --no-{flag}."
            raise InputError(f"{row} counts the {others:,} rows below it. {remedy}.{keep}")

    def _read(self, piece: _Piece, columns: list[int]) -> Iterator[Chunk]:
        """A compressed file cannot be cut into tasks. So a second thread reads a chunk while this one uses the last."""

        def read(before: str) -> Chunk | None:
            text = before + _whole_rows(stream, piece.file, before, self._layout)
            return parse_rows(text, self._layout, columns, str(piece.file)) if text else None

        with open_text(piece.file, self._encoding, piece.span) as stream, ThreadPoolExecutor(1) as reader:
            at_top = piece.span is None or piece.span.start == 0
            chunk = read(self._skip_top(piece.file, stream) if at_top else "")
            while chunk is not None:
                following = reader.submit(read, "")
                yield chunk
                chunk = following.result()

    def _skip_top(self, file: Location, stream: io.TextIOWrapper) -> str:
        """Read past the comments and the header. Gives the line that it read too many."""
        if file == self._first:
            for _ in range(self._layout.start):
                stream.readline()
            return ""
        header = [word(name) for name in self.header or [] if name]
        for line in iter(stream.readline, ""):
            row = self._layout.split(line)
            names = [word(name) for name in row if name]
            if header and names == header:
                return ""
            words_above_numbers = self._has_numbers and len(row) > 1 and not any(map(is_number, row))
            other_things = (
                bool(header) and len(names) > 1 and (set(names) & set(header) or names_things(names))
            )
            other_header = (
                self._hints.recognise(row)
                or sorted(names) == sorted(header)
                or words_above_numbers
                or other_things
            )
            if (
                row
                and other_header
                and self._hints.header is not False
                and line not in self._top
                and not is_comment(line)
            ):
                raise InputError(
                    f"{file} and {self._first} have different headers. Give them the same columns."
                    + SEVERAL_KINDS * (self._hints.holds == "edges")
                )
            if row and line not in self._top and not is_comment(line):
                return line
        return ""


@retried
def _first_lines(files: dict[Location, int], encoding: str) -> tuple[Location, list[str]]:
    """The top of the first file with more than a header in it: Spark often leaves empty parts."""
    best: tuple[Location, list[str]] = (next(iter(files)), [])
    for file in files:
        lines: list[str] = []
        with open_text(file, encoding) as stream:
            size = rows = 0
            while rows < _SAMPLE_LINES and (size < _SAMPLE_CHARACTERS or rows < 20):
                if not (line := _line(stream, file)):
                    break
                if "\0" in line:
                    raise InputError(
                        f"{file} is not {encoding} text. If it is UTF-16, add --encoding utf-16-le."
                    )
                lines.append(line)
                if line.strip() and not is_comment(line):
                    size, rows = size + len(line), rows + 1
        if rows > 1:
            return file, lines
        if rows or not best[1]:
            best = file, lines
    return best


def _line(stream: io.TextIOWrapper, file: Location) -> str:
    line = stream.readline(MAX_LINE + 1)
    if len(line) > MAX_LINE:
        raise InputError(f"{file} has a line of more than {MAX_LINE:,} characters, which is the limit.")
    return line


def _whole_rows(stream: io.TextIOWrapper, file: Location, before: str, layout: Layout) -> str:
    """The next chunk, which ends at the end of a line and, if one is near, outside quotation marks."""
    parts = [stream.read(min(_CHUNK_CHARACTERS, _CHARACTERS_PER_COLUMN * layout.width))]
    if layout.quoted and '"' in parts[0]:  # a stray mark can mislead a cut, so there are few
        parts.append(stream.read(_CHUNK_CHARACTERS - len(parts[0])))
    parts.append(_line(stream, file))
    quotes = sum(part.count('"') for part in [before, *parts] if '"' in part) if layout.quoted else 0
    for line in islice(iter(stream.readline, ""), 10_000 if quotes % 2 else 0):
        parts.append(line)
        if line.count('"') % 2:
            break
    return "".join(parts)
