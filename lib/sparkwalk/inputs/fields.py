"""Split a line of delimited text, and tell what its fields hold."""

import csv
import re
from collections import Counter

MAX_LINE = 2**26
STAND_IN = "\x01"
"""For a delimiter that the parsers cannot take, such as `::`."""

NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_NUMBER = re.compile(NUMBER.replace(r"\.", "[.,]"))
_COMMENT = re.compile(r"\s*[#%]+(\s|$)")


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
    return all(map(is_count, firsts)) and len({int(value) - place for place, value in enumerate(firsts)}) == 1


def one_byte(delimiter: str) -> str:
    return delimiter if len(delimiter.encode()) == 1 else STAND_IN


def split(line: str, delimiter: str, quoted: bool = True) -> list[str]:
    """A line's fields, without the empty ones at its end."""
    return without_empty_end(all_fields(line, delimiter, quoted))


def without_empty_end(fields: list[str]) -> list[str]:
    return fields[: next((place for place in range(len(fields), 0, -1) if fields[place - 1]), 0)]


def all_fields(line: str, delimiter: str, quoted: bool) -> list[str]:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    line = line.replace("\t", " ").strip() if delimiter == " " else line.rstrip("\n")
    mark = one_byte(delimiter)
    reader = csv.reader(
        [line.replace(delimiter, mark)],
        delimiter=mark,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    return [value.strip().replace(mark, delimiter) for value in next(reader, [])]


def is_count(value: str) -> bool:
    return value.isascii() and value.isdecimal() and len(value) < 20


def usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows)
    return max(widths, key=lambda width: (width >= 2, widths[width], width))
