"""Tables about the nodes of a graph with types, whose rows must each say which type they mean."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.base import Engine
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.table import Chunk, Table, is_missing, word
from sparkwalk.store.ids import SIDES, Ids, as_text, typed_keys

R = TypeVar("R")


class SidedTable:
    """The same table, with its ids spelt as the graph's keys. The type is that of a column, or one for all rows.

    The column is `side` in a bipartite graph, and `type` in any other. Given both, only that type's rows count.
    """

    def __init__(self, table: Table, side: str | None, flag: str, types: tuple[str, ...] = SIDES) -> None:
        self.table, self.types = table, types
        self.name, self.width, self.header = table.name, table.width, table.header
        self.skipped, self.decimal_comma = table.skipped, table.decimal_comma
        self.left_out, self.from_text = table.left_out, table.from_text
        names, heading = [word(name) for name in table.header or []], "side" if types == SIDES else "type"
        self.side = side = side or (types[0] if len(types) == 1 else None)
        column = names.index(heading) if heading in names else None
        if side and (types == SIDES or not tells_types(table, types)):
            column = None  # it is about something else
        self.side_column = column
        if column is None and not side:
            raise InputError(
                f"The graph {'is bipartite' if types == SIDES else 'has types'}, and {table.name} does not say whose "
                f"ids it holds. Add {' or '.join(f'{flag} {own}' for own in types)}, or give it a column `{heading}` "
                "with those words."
            )
        if side and side not in types:
            raise InputError(f"{flag} takes {' | '.join(types)}, not {side!r}.")

    @property
    def sample(self) -> list[list[str]]:
        return self.table.sample

    def kind(self, column: int) -> str:
        return self.table.kind(column)

    def id_type(self, columns: list[int]) -> str:
        return "string"

    def scan(
        self, engine: Engine, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        side, types, extra = self.side, self.types, [] if self.side_column is None else [self.side_column]
        return self.table.scan(
            engine,
            columns + extra,
            ids,
            lambda chunks: work(_sided(chunk, side, types, bool(extra)) for chunk in chunks),
        )


def with_types(table: Table, run: Run, ids: Ids | None, section: str) -> Table:
    """A table of `features` or of `labels`, as a graph with those `ids` needs it."""
    settings, flag = getattr(run.settings, section), f"--{section[:-1]}"
    if ids and ids.named:
        return SidedTable(table, settings.type, f"{flag}-type", ids.types)
    if run.settings.edges.bipartite or (ids and ids.types):
        return SidedTable(table, settings.side or settings.type, f"{flag}-side")
    if settings.type:
        raise InputError(f"{flag}-type {settings.type} does nothing, since the graph has no types.")
    return table


def tells_types(table: Table, types: Collection[str]) -> bool:
    """Whether it has a column `type` with the types of nodes, and not with something else, such as categories."""
    names = [word(name) for name in table.header or []]
    return "type" in names and any(row[names.index("type")] in types for row in table.sample)


def side_column(table: Table) -> int | None:
    return table.side_column if isinstance(table, SidedTable) else None


def _sided(chunk: Chunk, side: str | None, types: tuple[str, ...], by_column: bool) -> Chunk:
    ids, *rest = chunk.columns
    sides: Any = side
    if by_column:
        sides = as_text(rest.pop())
        sides = pc.utf8_lower(sides) if types == SIDES else sides
        if side:
            ids, *rest = (own.filter(pc.equal(sides, side)) for own in (ids, *rest))
            sides = side
        elif len(others := sides.filter(pc.invert(pc.is_in(sides, pa.array(types))))):
            raise InputError(
                f"The {'side' if types == SIDES else 'type'} column of {chunk.place} takes {' or '.join(types)}, "
                f"not {others[0].as_py()!r}."
            )
    return chunk._replace(
        columns=[typed_keys(sides, pc.if_else(np.asarray(is_missing(ids)), None, as_text(ids))), *rest]
    )
