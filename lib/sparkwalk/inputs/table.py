"""What the edge, feature and label readers see of any input: columns, and a way to scan them in Spark tasks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession

from sparkwalk.errors import InputError

R = TypeVar("R")

_SHOWN = 5


class Chunk(NamedTuple):
    place: str
    columns: list[pa.Array]
    malformed: list[str]
    """Lines that do not fit the table."""


class Table(Protocol):
    name: str
    width: int
    header: list[str] | None
    skipped: int
    """Comment and title lines."""
    decimal_comma: bool

    @property
    def sample(self) -> list[list[str]]:
        """The first rows, as text."""

    def kind(self, column: int) -> str:
        """`number`, `array`, or `text`, which may spell either."""

    def id_type(self, columns: list[int]) -> str | None:
        """The Spark type that ids in these columns share; None for text, where the ids decide."""

    def scan(
        self, spark: SparkSession, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        """Apply `work` to each part of the chosen columns, of which the first `ids` hold ids."""


def word(name: str) -> str:
    """A column name without its letter case and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def find_column(table: Table, wanted: str, flag: str) -> int:
    """A column by name, or else by position from 1."""
    header = table.header or []
    for spell in (str, str.casefold):
        if spell(wanted) in (names := [spell(name) for name in header]):
            return names.index(spell(wanted))
    if wanted.isdecimal() and 1 <= int(wanted) <= table.width:
        return int(wanted) - 1
    raise InputError(
        f"{flag} {wanted}: {table.name} has {describe(table)}. Give a name, or a position from 1 to {table.width}."
    )


def describe(table: Table) -> str:
    names = table.header or table.sample[0]
    shown = ", ".join(name[:40] for name in names[:8]) + (", …" if len(names) > 8 else "")
    return (
        f"the columns {shown}" if table.header else f"{table.width} columns with no header, such as {shown}"
    )


def is_missing(ids: pa.Array) -> np.ndarray:
    missing = pc.is_null(ids, nan_is_null=True)
    if pa.types.is_string(ids.type) or pa.types.is_large_string(ids.type):
        missing = pc.or_kleene(missing, pc.equal(ids, ""))
    return np.asarray(missing)


@dataclass
class BadRows:
    """How many rows were bad, and the first few."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, chunk: Chunk, bad: np.ndarray, reason: str) -> None:
        self.count += int(bad.sum())
        for row in np.flatnonzero(bad)[: _SHOWN - len(self.examples)]:
            values = ", ".join(repr(column[int(row)].as_py())[:60] for column in chunk.columns[:4])
            self.examples.append(f"{chunk.place}: {values}: {reason}")

    def add_malformed(self, chunk: Chunk) -> None:
        self.count += len(chunk.malformed)
        for line in chunk.malformed[: _SHOWN - len(self.examples)]:
            self.examples.append(f"{chunk.place}: {line[:120]!r}: does not fit the columns")

    def __add__(self, other: "BadRows") -> "BadRows":
        return BadRows(self.count + other.count, (self.examples + other.examples)[:_SHOWN])

    def refuse(self, table: str, allowed: bool) -> None:
        if self.count and not allowed:
            rows = "".join(f"\n  {example}" for example in self.examples)
            raise InputError(
                f"{table} has {self.count:,} bad {'row' if self.count == 1 else 'rows'}. "
                f"Mend the input, or go on without them with --skip-bad-rows.{rows}"
            )
