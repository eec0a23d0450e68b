"""Parse a chunk of delimited text into columns."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from sparkwalk.inputs.fields import STAND_IN, one_byte
from sparkwalk.inputs.layout import Layout
from sparkwalk.inputs.quotes import doubled
from sparkwalk.inputs.table import Chunk, is_empty, kept, text_bytes


def _tidy(text: str, layout: Layout) -> str:
    """Remove the spaces that a CSV parser would trip on, and leave quoted values alone."""
    if (mark := one_byte(layout.delimiter)) != layout.delimiter:
        text = text.replace(layout.delimiter, mark)
    if mark == " ":
        pattern = r'("[^"\n]*")|^[ \t]+|[ \t]+$|([ \t]{2,}|\t)'
        if "\t" in text or _has_spare_space(text):
            return re.sub(pattern, lambda match: match[1] or (" " if match[2] else ""), text, flags=re.M)
    elif layout.quoted and '"' in text and ' "' in text:  # a single character is found much faster
        return re.sub(rf'("[^"]*")|(?<![^{re.escape(mark)}\n]) +(?=")', r"\1", text)
    return text


def _has_spare_space(text: str) -> bool:
    """Whether a space stands beside another, or at either end of a line."""
    data = np.frombuffer(f"\n{text}\n".encode(), np.uint8)
    space = data == ord(" ")
    gap = space | (data == ord("\n"))
    return bool((space[1:-1] & (gap[:-2] | gap[2:])).any())


def _trimmed(texts: pa.Array) -> pa.Array:
    # Read as signed, the bytes of all white space are at most a space's, in ASCII and beyond.
    may_have_space = text_bytes(texts).view(np.int8).min(initial=127) <= ord(" ")
    return pc.utf8_trim_whitespace(texts) if may_have_space else texts


def parse_rows(text: str, layout: Layout, columns: list[int], place: str) -> Chunk:
    names = [str(index) for index in range(layout.width)]
    uneven: list[list[str]] = []
    malformed: list[str] = []

    def set_aside(line: csv.InvalidRow) -> str:
        row = [] if "\n" in line.text else layout.split(line.text)
        if layout.ragged and len(row) > 1:
            uneven.extend([row[0], value] for value in row[1:] if value)
        elif len(row) > layout.width or "\n" in line.text:
            malformed.extend(line.text.splitlines())
        elif row:
            uneven.append(row + [""] * (layout.width - len(row)))
        return "skip"

    mark = one_byte(layout.delimiter)
    spaces = " \t" if mark == " " else ""
    data = f"\n{_tidy(doubled(text, layout.delimiter + spaces, layout.quotes, place), layout)}\n".encode()
    table = csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        csv.ParseOptions(
            delimiter=mark,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=True,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    values = [
        _trimmed(
            pa.concat_arrays([*table[index].chunks, pa.array([row[index] for row in uneven], pa.string())])
        )
        for index in columns
    ]

    def all_equal(row: list[str]) -> np.ndarray:
        return np.all([pc.equal(column, value) for column, value in zip(values, row)], axis=0)

    dropped = np.all(list(map(is_empty, values)), axis=0)
    if dropped.any():  # an empty row, unless it has values in other columns
        others = [pc.equal(pc.utf8_trim_whitespace(column), "") for column in table.columns]
        dropped &= np.append(np.all(others, axis=0), np.zeros(len(uneven), bool))
    if layout.header and (repeats := all_equal([layout.header[index] for index in columns]) & ~dropped).any():
        malformed += [layout.delimiter.join(layout.header)] * int(repeats.sum())
        dropped |= repeats
    if (
        layout.delimiter == "\t" and layout.quoted and '"' in text
    ):  # whole rows between two stray quotation marks
        for column in values:
            swallowed = np.asarray(pc.match_substring_regex(column, r"\n.*\t"))
            malformed += pc.filter(column, swallowed).to_pylist()
            dropped |= swallowed
    if mark != layout.delimiter and '"' in text:
        values = [pc.replace_substring(column, STAND_IN, layout.delimiter) for column in values]
    if "\\" in text:  # how Hive, MySQL and PostgreSQL write a null
        values = [pc.if_else(pc.equal(column, "\\N"), "", column) for column in values]
    return Chunk(place, [kept(column, ~dropped) for column in values], malformed, from_text=True)
