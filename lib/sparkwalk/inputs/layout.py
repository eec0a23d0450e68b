"""Work out from a text file's first lines where its table begins, and what separates the columns."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate
from shlex import quote

from sparkwalk.errors import InputError
from sparkwalk.inputs.quotes import are_plain_text, doubled
from sparkwalk.inputs.table import ROW_NAMES, word

MAX_LINE = 2**26
STAND_IN = "\x01"
"""For a delimiter that the parsers cannot take, such as `::`."""

NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_NUMBER = re.compile(NUMBER.replace(r"\.", "[.,]"))
_COMMENT = re.compile(r"\s*[#%]+(\s|$)")
_NOT_TABLES = {
    "JSON": r'\s*(\[\s*)?\{\s*("[^"]*"\s*:|\n)',
    "XML": r"\s*<\?xml\b",
    "a list in brackets": r"\s*(\[\s*[\[(]\s*[-\d'\"]|[\[(][^\])\t]*,[^\])\t]*[\])],?\s*$)",
}
"""By how they begin. Each would split into columns of some kind."""
_MAX_TITLES = 10
_MAX_NAME = 100


@dataclass(frozen=True)
class Hints:
    """What the user and the kind of table say about a file."""

    header: bool | None
    delimiter: str | None
    known: Collection[str]
    """Usual column names, as `word` spells them."""
    flag_prefix: str = ""
    id_names: Collection[str] = ()
    """Any of these, in the first column, makes a header alone."""
    holds: str = ""
    """`edges`, `features`, `labels` or `split`, if it is one of those."""
    ragged: bool = False
    """Whether each field after the first makes a row with it."""

    def recognise(self, row: list[str]) -> bool:
        # pandas names the columns of a matrix 0, 1, 2 and so on, and may leave its index unnamed.
        counted = len(row) > 2 and row[1:] == list(map(str, range(len(row) - 1)))
        if counted and (not row[0] or (self.id_names and len(row) > 3 and not is_number(row[0]))):
            return True
        if len(row) >= 2 and word(row[0]) in self.id_names:
            return True
        return len({word(value) for value in row} & set(self.known)) >= 2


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


def is_number(value: str) -> bool:
    return bool(_NUMBER.fullmatch(value))


def is_fraction(value: str) -> bool:
    return is_number(value) and float(value.replace(",", ".")) % 1 > 0


def is_comment(line: str) -> bool:
    """A mark that is joined to a word may be the start of an id, and is not settled here."""
    return bool(_COMMENT.match(line))


def counts_rows(rows: list[list[str]]) -> bool:
    """Whether the first column rises by one."""
    firsts = [row[0] for row in rows]
    return (
        all(map(_is_count, firsts)) and len({int(value) - place for place, value in enumerate(firsts)}) == 1
    )


def one_byte(delimiter: str) -> str:
    return delimiter if len(delimiter.encode()) == 1 else STAND_IN


def split(line: str, delimiter: str, quoted: bool = True) -> list[str]:
    """A line's fields, without the empty ones at its end."""
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    line = line.replace("\t", " ").strip() if delimiter == " " else line.rstrip("\n")
    mark = one_byte(delimiter)
    reader = csv.reader(
        [line.replace(delimiter, mark)],
        delimiter=mark,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    fields = [value.strip().replace(mark, delimiter) for value in next(reader, [])]
    while fields and not fields[-1]:
        fields.pop()
    return fields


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
        if not hints.delimiter and re.match(pattern, "".join(texts[:_MAX_TITLES]), re.M):
            raise InputError(f"{name} is {form}. Give it as a table: delimited text, Parquet or a DataFrame.")

    delimiter = hints.delimiter or _delimiter(texts, name, hints, least)
    if not quotes and delimiter == "\t" and are_plain_text(texts):
        quotes = "none"
    rows = {
        number: row
        for number, text in zip(filled, texts)
        if (row := split(text, delimiter, quotes != "none"))
    }
    if not rows:
        raise InputError(f"{name} is empty.")
    numbers, table = list(rows), list(rows.values())
    first, has_header = _find_top(table, hints)
    if not has_header or hints.header:  # either may have passed a short header by
        above = [index for index in (first - 1, first) if index >= 0 and numbers[index] + 1 in rows]
        for index in above:
            if _names_all_but_first(lines[numbers[index] :], table[index:], delimiter, hints):
                first, has_header = index, True
    header, body = table[first] if has_header else None, table[first + has_header :]
    if not body:
        raise InputError(f"{name} has a header, and no rows below it.")

    width = 2 if hints.ragged else max(_usual_width(body), len(header or []), least)
    if header and _has_row_names(header, body) and not hints.ragged:
        header = [ROW_NAMES, *header]
    no_names = any(is_number(value) or len(value) > _MAX_NAME for value in body[0])
    open_question = not has_header and hints.header is None and len(body) > 1
    return Layout(
        delimiter,
        quotes,
        hints.ragged,
        width,
        start=numbers[first] + has_header,
        header=header and (header + [""] * width)[:width],
        sample=[row + [""] * (width - len(row)) for row in body],
        doubt=body[0] if open_question and not no_names and not _recurs(body[0], body[1:]) else [],
        counts=list(map(int, body[0])) if open_question and all(map(_is_count, body[0])) else [],
    )


def _is_count(value: str) -> bool:
    return value.isascii() and value.isdecimal() and len(value) < 20


def _has_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R and pandas leave the column of row names out of the header. No two rows have one name."""
    one_short = max(map(len, body)) == _usual_width(body) == len(header) + 1
    return one_short and header[0][:1] not in "#%" and len({row[0] for row in body}) == len(body)


def _names_all_but_first(lines: list[str], rows: list[list[str]], delimiter: str, hints: Hints) -> bool:
    """Whether the first of these rows is such a header, and no title."""
    header, *body = rows
    if hints.header is False or not body or any(map(is_number, header)) or not _has_row_names(header, body):
        return False
    if hints.recognise(body[0]) or (any(map(is_number, body[-1])) and not any(map(is_number, body[0]))):
        return False
    if lines[0].startswith('"') and lines[1].startswith('"'):
        return True
    return word(header[0]) in hints.known if len(header) == 1 else delimiter != " " or counts_rows(body)


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows)
    return max(widths, key=lambda width: (width >= 2, widths[width], width))


def _delimiter(lines: list[str], name: str, hints: Hints, least: int) -> str:
    # The lines that start a row, and not those within a quoted value; as far as can be from titles.
    quotes = accumulate((line.count('"') for line in lines), initial=0)
    lines = [line for line, before in zip(lines, quotes) if before % 2 == 0 or "\t" in line][-200:]
    tables = {mark: [split(line, mark) for line in lines] for mark in "\t;|, "}

    def fit(mark: str) -> float:
        width = _usual_width(tables[mark])
        return sum(len(row) == width for row in tables[mark]) / len(lines) if width >= 2 else 0

    def numbers(mark: str) -> int:
        return sum(len(row) for row in tables[mark] if len(row) >= 2 and all(map(is_number, row)))

    def explains_commas(mark: str) -> bool:
        return all(
            "," not in value or is_number(value) for row in tables[mark] for value in row[:1] + row[2:]
        )

    for mark, rows in tables.items():
        if fit(mark) and any(hints.recognise(row) for row in rows[:_MAX_TITLES]):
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


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    values = {value for value in row if value and not is_number(value)}
    return any(values.intersection(other) for other in below)


def _find_top(rows: list[list[str]], hints: Hints) -> tuple[int, bool]:
    """The index of the table's first row, below any comments and titles, and whether it is a header."""
    width = _usual_width(rows)

    def all_numbers(column: int, below: list[list[str]]) -> bool:
        values = [row[column] for row in below if len(row) > column and row[column]]
        return bool(values) and all(map(is_number, values))

    top = 0
    unmarked = [row for row in rows if row[0][:1] not in ("#", "%")]
    numeric_ids = all_numbers(0, unmarked[_MAX_TITLES:] or unmarked[-1:])
    marked_ids = not unmarked or any(
        value[:1] in ("#", "%") for row in rows[rows.index(unmarked[0]) :] for value in row[:2]
    )
    while top < len(rows) - 1 and rows[top][0][:1] in ("#", "%") and not hints.recognise(rows[top]):
        like_an_id = not numeric_ids and (marked_ids or bool(re.match(r"%[0-9A-F]{2}", rows[top][0])))
        if len(rows[top]) == width and (like_an_id or _recurs(rows[top], unmarked)):
            break  # an id such as %C3%85land
        top += 1

    def could_be_title(index: int) -> bool:
        row = rows[index]
        return len(row) != width or not (all(map(is_number, row[:2])) or _recurs(row, rows[index + 1 :]))

    if hints.header and all(map(_is_count, rows[top])) and top + 1 < len(rows):  # counts, or pandas' 0,1
        return (top, True) if rows[top][:2] == ["0", "1"] else (top + 1, False)
    for index in range(top, min(top + _MAX_TITLES, len(rows))):
        row, below = rows[index], rows[index + 1 :]
        if hints.header is not False and (
            hints.recognise(row) or (width == 1 and word(row[0]) in hints.known)
        ):
            return index, True
        if not could_be_title(index):
            break
        # Words directly above numbers are a header if they fill the row, and otherwise a title.
        if any(all_numbers(column, below) for column in range(min(width, 3))):
            fills = len(row) == width
            if fills and hints.header is not False and not any(map(is_number, row)):
                return index, True
            if not fills and all_numbers(0, below) and row[0] and not is_number(row[0]):
                return index + 1, bool(hints.header)
            break
    if hints.header:
        return next(
            index for index in range(top, len(rows)) if len(rows[index]) >= width or index == len(rows) - 1
        ), True
    return top, False
