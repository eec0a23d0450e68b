"""Find where a text file's table begins, below any titles, and whether it has a header."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from sparkwalk.errors import InputError
from sparkwalk.inputs.fields import counts_rows, is_count, is_fraction, is_number, usual_width
from sparkwalk.inputs.table import type_named, word

MAX_TITLES = 10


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
    """`edges`, `features`, `labels`, `split` or `ids`, if it is one of those."""
    ragged: bool = False
    """Whether each field after the first makes a row with it."""
    types: Collection[str] = ()
    """Of a typed graph's nodes. Two ends that are named for them make a header."""
    asked: Collection[str] = ()
    """The columns that flags name. A first row with one of those names is a header."""

    def recognise(self, row: list[str]) -> bool:
        # pandas names the columns of a matrix 0, 1, 2 and so on, and may leave its index unnamed.
        counted = len(row) > 2 and row[1:] == list(map(str, range(len(row) - 1)))
        if counted and (not row[0] or (self.id_names and len(row) > 3 and not is_number(row[0]))):
            return True
        if self.holds == "ids" and "id" in map(word, row):
            return True
        if len(row) >= 2 and word(row[0]) in self.id_names:
            return True
        if len(row) >= 2 and all(type_named(own, self.types) and not is_number(own) for own in row[:2]):
            return True
        return len({word(value) for value in row} & set(self.known)) >= 2


def find_header(
    lines: list[list[str]], rows: list[list[str]], sizes: list[int], delimiter: str, hints: Hints, name: str
) -> tuple[int, bool, bool]:
    """The index of the table's first row, whether it is a header, and whether that stands over row names.

    For each row, `lines` has its own line and the next, and `sizes` its number of fields, empty ones included.
    """

    def over_row_names(index: int) -> bool:
        """R and pandas leave their column out of the header. No two rows have one name."""
        body = rows[index + 1 :]
        one_short = set(sizes[index + 1 :]) == {sizes[index] + 1} == {max(map(len, body), default=0)}
        return (
            one_short and rows[index][0][:1] not in ("#", "%") and len({row[0] for row in body}) == len(body)
        )

    first, has_header = _find_top(rows, hints)
    if hints.header or (
        hints.header is None and not has_header
    ):  # a short header may have passed for a title
        for index in filter(over_row_names, range(max(0, first - 1), first + 1)):
            if _is_no_title(lines[index], rows[index:], delimiter, hints, name):
                return index, True, True
    return first, has_header, has_header and over_row_names(first)


def _is_no_title(lines: list[str], rows: list[list[str]], delimiter: str, hints: Hints, name: str) -> bool:
    """Of a first row that is one field short of all others."""
    words, *body = rows
    above_header = hints.recognise(body[0]) or (
        any(map(is_number, body[-1])) and not any(map(is_number, body[0]))
    )
    if above_header or any(map(is_number, words)) or not lines[1].strip():
        return False
    if all(line.startswith('"') for line in lines) or words[0] == "V1":
        return True
    if len(words) == 1:
        return word(words[0]) in hints.known
    if delimiter != " " or hints.header:
        return bool(hints.header) or counts_rows(body) or not any(" " in own for own in words)
    if hints.holds == "edges" and len(words) == 2 and all(is_count(row[-1]) for row in body):
        raise InputError(
            f"{name} begins with {' '.join(words)!r}, above rows of three fields. Add --header if those words name "
            "the two ends, which follow row names; or --no-header if they are a title."
        )
    return counts_rows(body) and not (len(words) == 2 and any(is_fraction(row[-1]) for row in body))


def recurs(row: list[str], below: list[list[str]]) -> bool:
    values = {value for value in row if value and not is_number(value)}
    return any(values.intersection(other) for other in below)


def _find_top(rows: list[list[str]], hints: Hints) -> tuple[int, bool]:
    """The index of the table's first row, below any comments and titles, and whether it is a header."""
    width = usual_width(rows)

    def all_numbers(column: int, below: list[list[str]]) -> bool:
        values = [row[column] for row in below if len(row) > column and row[column]]
        return bool(values) and all(map(is_number, values))

    top = 0
    unmarked = [row for row in rows if row[0][:1] not in ("#", "%")]
    numeric_ids = all_numbers(0, unmarked[MAX_TITLES:] or unmarked[-1:])
    marked_ids = not unmarked or any(
        value[:1] in ("#", "%") for row in rows[rows.index(unmarked[0]) :] for value in row[:2]
    )
    while top < len(rows) - 1 and rows[top][0][:1] in ("#", "%") and not hints.recognise(rows[top]):
        like_an_id = not numeric_ids and (marked_ids or bool(re.match(r"%[0-9A-F]{2}", rows[top][0])))
        if len(rows[top]) == width and (like_an_id or recurs(rows[top], unmarked)):
            break  # an id such as %C3%85land
        top += 1

    def could_be_title(index: int) -> bool:
        row = rows[index]
        return len(row) != width or not (all(map(is_number, row[:2])) or recurs(row, rows[index + 1 :]))

    if hints.header and all(map(is_count, rows[top])) and top + 1 < len(rows):  # counts, or pandas' 0,1
        return (top, True) if rows[top][:2] == ["0", "1"] else (top + 1, False)
    for index in range(top, min(top + MAX_TITLES, len(rows))):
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
    return top, hints.header is None and any(word(value) in hints.asked for value in rows[top])
