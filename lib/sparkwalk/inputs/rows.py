"""Parse a chunk of delimited text into columns."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from sparkwalk.inputs.layout import Layout
from sparkwalk.inputs.table import Chunk


def _tidy(text: str, layout: Layout) -> str:
    """Remove the spaces that a CSV parser would trip on, and leave quoted values alone."""
    if layout.delimiter == " ":
        pattern = r'("[^"\n]*")|^[ \t]+|[ \t]+$|([ \t]{2,}|\t)'
        if re.search(r"  |\t| \n|\n ", text) or text[0] == " " or text[-1] == " ":
            return re.sub(pattern, lambda match: match[1] or (" " if match[2] else ""), text, flags=re.M)
    elif layout.quoted and ' "' in text:
        return re.sub(rf'("[^"]*")|(?<![^{re.escape(layout.delimiter)}\n]) +(?=")', r"\1", text)
    return text


def parse_rows(text: str, layout: Layout, columns: list[int], place: str) -> Chunk:
    names = [str(index) for index in range(layout.width)]
    uneven: list[list[str]] = []
    malformed: list[str] = []

    def set_aside(line: csv.InvalidRow) -> str:
        row = [] if "\n" in line.text else layout.split(line.text)
        if len(row) > layout.width or "\n" in line.text:
            malformed.extend(line.text.splitlines())
        elif row:
            uneven.append(row + [""] * (layout.width - len(row)))
        return "skip"

    data = _tidy(text, layout).encode() + b"\n"
    table = csv.read_csv(
        pa.BufferReader(b"\n" + data),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 2),
        csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=True,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    values = [
        pc.utf8_trim_whitespace(
            pa.concat_arrays([*table[index].chunks, pa.array([row[index] for row in uneven], pa.string())])
        )
        for index in columns
    ]

    def all_equal(row: list[str]) -> np.ndarray:
        return np.all([pc.equal(column, value) for column, value in zip(values, row)], axis=0)

    dropped = all_equal([""] * len(columns))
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
            malformed += column.filter(swallowed).to_pylist()
            dropped |= swallowed
    return Chunk(place, [column.filter(~dropped) for column in values], malformed, from_text=True)
