"""Several targets or labels in one cell, as in `oak|ash` or `[2, 3]`, or in the rest of a row."""

import re
from collections.abc import Callable, Collection, Iterable
from shlex import quote

import pyarrow as pa

from sparkwalk.inputs.table import Table
from sparkwalk.store.ids import as_text

FIELDS = "fields"
"""In place of a mark: each field after the first is an item."""

_BRACKETS = re.compile(r"\[(.*)\]|\{(.*)\}|c\((.*)\)|\(([^()]*,[^()]*)\)", re.S)
_QUOTED = "|".join(rf"{mark}((?:[^{mark}\\]|\\.)*){mark}" for mark in "\"'")


def cell_mark(setting: str | None) -> str | None:
    return None if setting in (FIELDS, "none") else setting


def items(cell: str, mark: str) -> list[str]:
    """Within brackets, an item may be quoted."""
    if inside := _BRACKETS.fullmatch(cell):
        free = f"(?!{re.escape(mark)})"
        found = re.findall(rf"\s*(?:{_QUOTED}|({free}\S(?:{free}.)*))", "".join(inside.groups("")))
        parts = [re.sub(r"""\\(["'\\])""", r"\1", double + single) + bare for double, single, bare in found]
    else:
        parts = cell.split(mark)
    return [part.strip() for part in parts if part.strip()]


def split_cells(cells: pa.Array, mark: str) -> pa.Array:
    if pa.types.is_list(cells.type):
        return cells
    coded = as_text(cells).fill_null("").dictionary_encode()
    lists = [items(cell, mark) for cell in coded.dictionary.to_pylist()]
    return pa.array(lists, pa.list_(pa.string())).take(coded.indices)


def find_list(
    cells: Collection[str],
    singles: Collection[str],
    enough: Callable[[Iterable[bool]], bool],
    taken: str = "",
) -> tuple[str, str] | None:
    """A cell that lists several values, and its mark, other than one that is `taken`, as a flag spells it.

    Such cells stand in brackets, or hold whole numbers. Or else in most of them `enough` items are known: as one of
    the `singles`, or from both the start and the end of a cell.
    """
    bracketed = all(_BRACKETS.fullmatch(cell) for cell in cells if cell)
    for mark in [own for own in "|;, " if own not in taken]:
        lists = {cell: own for cell in cells if mark in cell and len(own := items(cell, mark)) > 1}
        known = {*singles, *({own[0] for own in lists.values()} & {own[-1] for own in lists.values()})}
        found = [
            cell
            for cell, own in lists.items()
            if bracketed
            or all(map(str.isdecimal, own))
            or (mark != " " and enough(item in known for item in own))
        ]
        if 2 * len(found) > len(lists):
            return min(found), "space" if mark == " " else quote(mark)
    return None


def is_ragged(table: Table) -> bool:
    """Whether many rows differ in length, below at most two names."""
    if sum(map(bool, table.header or [])) > 2 or not table.from_text:
        return False
    lengths = [
        max((place + 1 for place, value in enumerate(row) if value), default=0) for row in table.sample
    ]
    odd = sum(own != table.width for own in lengths)
    return len(set(lengths) - {0, 1}) > 1 and odd >= max(2, len(lengths) / 50)
