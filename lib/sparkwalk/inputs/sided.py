"""Features or labels for a bipartite graph, whose rows must each say which side's node they mean."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.base import Engine
from sparkwalk.errors import InputError
from sparkwalk.inputs.table import Chunk, Table, is_missing, word
from sparkwalk.store.ids import SIDES, as_text, typed_keys

R = TypeVar("R")


class SidedTable:
    """The same table, with its ids spelt as the graph's. The side is that of a `side` column, or one for all rows."""

    def __init__(self, table: Table, side: str | None, flag: str) -> None:
        self.table, self.side = table, side
        self.name, self.width, self.header = table.name, table.width, table.header
        self.skipped, self.decimal_comma = table.skipped, table.decimal_comma
        self.left_out, self.from_text = table.left_out, table.from_text
        names = [word(name) for name in table.header or []]
        self.side_column = names.index("side") if "side" in names and not side else None
        if self.side_column is None and not side:
            raise InputError(
                f"The graph is bipartite, and {table.name} does not say whose ids it holds. "
                f"Add {flag} source or {flag} target, or give it a column `side` with those words."
            )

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
        side, extra = self.side, [] if self.side_column is None else [self.side_column]
        return self.table.scan(
            engine, columns + extra, ids, lambda chunks: work(_sided(chunk, side) for chunk in chunks)
        )


def side_column(table: Table) -> int | None:
    return table.side_column if isinstance(table, SidedTable) else None


def _sided(chunk: Chunk, side: str | None) -> Chunk:
    ids, *rest = chunk.columns
    sides: Any = side or pc.utf8_lower(as_text(rest.pop()))
    if not side and len(others := sides.filter(pc.invert(pc.is_in(sides, pa.array(SIDES))))):
        raise InputError(
            f"The side column of {chunk.place} takes source or target, not {others[0].as_py()!r}."
        )
    return chunk._replace(
        columns=[typed_keys(sides, pc.if_else(np.asarray(is_missing(ids)), None, as_text(ids))), *rest]
    )
