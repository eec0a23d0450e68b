"""Work out from a text file's first lines where its table begins, and what separates the columns."""

import re
from dataclasses import dataclass
from itertools import accumulate
from shlex import quote

from sparkwalk.errors import InputError
from sparkwalk.inputs.fields import (
    all_fields,
    is_comment,
    is_count,
    is_number,
    split,
    usual_width,
    without_empty_end,
)
from sparkwalk.inputs.header import MAX_TITLES, Hints, find_header, recurs
from sparkwalk.inputs.quotes import are_plain_text, doubled
from sparkwalk.inputs.table import ROW_NAMES, word

_NOT_TABLES = {
    "JSON": r'\s*(\[\s*)?\{\s*("[^"]*"\s*:|\n)',
    "XML": r"\s*<\?xml\b",
    "a list in brackets": r"\s*(\[\s*[\[(]\s*[-\d'\"]|[\[(][^\])\t]*,[^\])\t]*[\])],?\s*$)",
}
"""By how they begin. Each would split into columns of some kind."""
_MAX_NAME = 100


@dataclass(frozen=True)
class Layout:
    delimiter: str
    """A space stands for any run of spaces and tabs."""
    quotes: str | None
    """As `--quotes` takes it. None for doubled ones, unless the rows show others."""
    ragged: bool
    width: int
    start: int
    """The number of lines above the first row of data."""
    header: list[str] | None
    sample: list[list[str]]
    doubt: list[str]
    """The first row, if it is data only provided that one of its values occurs again."""
    counts: list[int]
    """The first row, if it is data only provided that it does not count the others."""

    @property
    def quoted(self) -> bool:
        return self.quotes != "none"

    def split(self, line: str) -> list[str]:
        return split(line, self.delimiter, self.quoted)


def sniff(lines: list[str], name: str, hints: Hints, quotes: str | None = None, least: int = 2) -> Layout:
    """`lines` are whole lines from the top of the file, which has at `least` so many columns."""
    filled = [number for number, line in enumerate(lines) if line.strip(" \t\n,;|")]
    if not filled:
        raise InputError(f"{name} is empty.")
    while filled and is_comment(lines[filled[0]]):
        filled.pop(0)
    if not filled:
        raise InputError(f"{name} has only comments.")

    texts = [doubled(lines[number], hints.delimiter or "\t;|, ", quotes, name) for number in filled]
    for form, pattern in _NOT_TABLES.items():
        if not hints.delimiter and re.match(pattern, "".join(texts[:MAX_TITLES]), re.M):
            raise InputError(f"{name} is {form}. Give it as a table: delimited text, Parquet or a DataFrame.")

    only_ids = hints.holds == "ids" and word(texts[0]) == "id"  # which may have spaces
    delimiter = "," if only_ids else hints.delimiter or _delimiter(texts, name, hints, least)
    if not quotes and delimiter == "\t" and are_plain_text(texts):
        quotes = "none"
    fields = {number: all_fields(text, delimiter, quotes != "none") for number, text in zip(filled, texts)}
    rows = {number: without_empty_end(row) for number, row in fields.items() if any(row)}
    if not rows:
        raise InputError(f"{name} is empty.")
    numbers, table = list(rows), list(rows.values())
    sizes = [len(fields[number]) for number in rows]

    first, has_header, row_names = find_header(
        [lines[number : number + 2] for number in numbers], table, sizes, delimiter, hints, name
    )
    header, body = table[first] if has_header else None, table[first + has_header :]
    if not body:
        raise InputError(f"{name} has a header, and no rows below it.")

    width = max(usual_width(body), len(header or []), least)
    if hints.ragged:
        width = 2
    elif header and row_names:
        header, width = [ROW_NAMES, *header], sizes[first] + 1
    elif header and len(header) >= least and len(header) in sizes[first + 1 :]:
        width = len(header)
    no_names = any(is_number(value) or len(value) > _MAX_NAME for value in body[0])
    open_question = not has_header and hints.header is None
    return Layout(
        delimiter,
        quotes,
        hints.ragged,
        width,
        start=numbers[first] + has_header,
        header=header and (header + [""] * width)[:width],
        sample=[row + [""] * (width - len(row)) for row in body],
        doubt=body[0] if open_question and not no_names and not recurs(body[0], body[1:]) else [],
        counts=list(map(int, body[0]))
        if open_question and len(body) > 1 and all(map(is_count, body[0]))
        else [],
    )


def _delimiter(lines: list[str], name: str, hints: Hints, least: int) -> str:
    # The lines that start a row, and not those within a quoted value; as far as can be from titles.
    quotes = accumulate((line.count('"') for line in lines), initial=0)
    lines = [line for line, before in zip(lines, quotes) if before % 2 == 0 or "\t" in line][-200:]
    tables = {mark: [split(line, mark) for line in lines] for mark in "\t;|, "}

    def fit(mark: str) -> float:
        width = usual_width(tables[mark])
        return sum(len(row) == width for row in tables[mark]) / len(lines) if width >= 2 else 0

    def numbers(mark: str) -> int:
        return sum(len(row) for row in tables[mark] if len(row) >= 2 and all(map(is_number, row)))

    def explains_commas(mark: str) -> bool:
        return all(
            "," not in value or is_number(value) for row in tables[mark] for value in row[:1] + row[2:]
        )

    for mark, rows in tables.items():
        if fit(mark) and any(hints.recognise(row) for row in rows[:MAX_TITLES]):
            return mark
    if numbers(best := max(tables, key=numbers)) >= len(lines):
        return best
    marks = [mark for mark in "\t;|," if sum(len(row) >= 2 for row in tables[mark]) * 2 >= len(lines)]
    marks = [mark for mark in marks if fit(mark) >= 0.9 * max(map(fit, marks))]
    if len(marks) > 1 and "," in marks and explains_commas(marks[0]):
        marks.remove(",")
    if not marks or (fit(" ") == 1 and fit(marks[0]) < 0.9 and marks[0] != "\t"):
        marks = [max(tables, key=fit)]
    if not fit(marks[0]):
        if least == 1:
            return ","
        example, flag = lines[-1].strip(), f"--{hints.flag_prefix}delimiter"
        remedy = f"If something separates its values, name it with {flag}."
        if found := re.search(r"[^\w\s.\"'-]+", example):
            remedy = f"If {found[0]!r} separates its values, add {flag} {quote(found[0])}"
        elif hints.id_names:
            remedy = "Add an id column, so that each row says which node it is about."
        raise InputError(f"{name} has only one column: {example[:80]!r}. {remedy}")
    if len(marks) > 1 and marks[0] != "\t":
        raise InputError(
            f"Both {marks[0]!r} and {marks[1]!r} could separate the columns of {name}: "
            f"{lines[-1].strip()[:80]!r}. Choose with --{hints.flag_prefix}delimiter."
        )
    return marks[0]
