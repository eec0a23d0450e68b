"""What the edge, feature and label readers see of any input: columns, and a way to scan them in tasks."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.base import Engine
from sparkwalk.errors import InputError

R = TypeVar("R")

ROW_NAMES = "row names"
"""The name of a first column that the header passes over, as R's does."""
NULL_WORDS = (
    *("NULL", "Null", "null", "(null)", "NONE", "None", "none", "nil", "undefined"),
    *("NA", "N/A", "n/a", "#N/A", "<NA>", "NAN", "NaN", "nan"),
)

SEVERAL_KINDS = " If they hold different kinds of node or edge, list them in a graph file."
_SHOWN = 5
_NEO4J = re.compile(r".*:((?:START_|END_)?ID)(?:\(.*\))?|(.*):(?:int|long|float|double|string)")


class Chunk(NamedTuple):
    place: str
    columns: list[pa.Array]
    malformed: list[str]
    """Lines that do not fit the table."""
    from_text: bool = False
    side: int = 0
    """Of the nodes that a chunk of one column declares, if the graph has two."""
    kinds: tuple[pa.Array, ...] = ()
    """The columns that tell each row's types and relation, where a typed table has any."""


class Table(Protocol):
    name: str
    width: int
    header: list[str] | None
    skipped: int
    """Comment and title lines."""
    from_text: bool
    """Whether it is delimited text, whose `sample` costs nothing."""
    decimal_comma: bool
    left_out: list[str]
    """The names in folders such as `day=1` that give it no column."""

    @property
    def sample(self) -> list[list[str]]:
        """The first rows, as text."""

    def kind(self, column: int) -> str:
        """`number`, `array`, or `text`, which may spell either."""

    def id_type(self, columns: list[int]) -> str | None:
        """The SQL type that ids in these columns share; None for text, where the ids decide."""

    def scan(
        self, engine: Engine, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        """Apply `work` to each part of the chosen columns, of which the first `ids` hold ids."""


def word(name: str) -> str:
    """A column name without its letter case and punctuation, or what Neo4j adds, as in `weight:float`."""
    if neo4j := _NEO4J.fullmatch(name):
        name = neo4j[1] or neo4j[2]
    return re.sub(r"[\W_]", "", name.casefold())


def words_of(*columns: str | None) -> set[str]:
    """Of those that are given by name, and not by position."""
    return {word(name) for name in columns if name and not name.isdecimal()}


def type_named(heading: str, types: Collection[str]) -> str | None:
    """The type that a column such as `item`, `items` or `item_id` is named for."""
    for spell in (word, lambda name: re.sub(r"(?<=.)s?(ids?)?$", "", word(name), count=1)):
        if len(found := {own for own in types if spell(own) == spell(heading)}) == 1:
            return found.pop()
    return None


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


def has_column(table: Table, wanted: str) -> bool:
    names = [word(name) for name in table.header or []]
    return word(wanted) in names or (wanted.isdecimal() and int(wanted) <= table.width)


def describe(table: Table) -> str:
    names = table.header or table.sample[0]
    shown = ", ".join(name[:40] for name in names[:8]) + (", …" if len(names) > 8 else "")
    return (
        f"the columns {shown}" if table.header else f"{table.width} columns with no header, such as {shown}"
    )


def name_of(table: Table, index: int) -> str:
    return (table.header and table.header[index]) or f"column {index + 1}"


def is_unnamed(table: Table, index: int) -> bool:
    """As the row index is, in what pandas saves."""
    return table.header is not None and bool(
        re.fullmatch(rf"|{ROW_NAMES}|Unnamed: \d+|__index_level_\d+__", table.header[index])
    )


def unused_columns(table: Table, used: Collection[int | None]) -> list[str]:
    return [name_of(table, index) for index in range(table.width) if index not in used] + table.left_out


WHOLE = {"tinyint", "smallint", "int", "bigint"}
_NUMERIC = re.compile(r"(tiny|small|big)?int|float|double|decimal\(.*\)|boolean")


def shared_id_type(table: Table, types: set[str]) -> str:
    """The SQL type that holds ids of these types."""
    names = " and ".join(sorted(types))
    if not all(_NUMERIC.fullmatch(name) or name in ("string", "binary", "date") for name in types):
        advice = " If the targets are lists of nodes, add --target-list ," * (
            "array" in names and len(types) > 1
        )
        raise InputError(f"Ids must be numbers or text, but those of {table.name} are {names}.{advice}")
    if len(types) == 1:
        return names
    if types <= WHOLE | {"string"}:
        return "string" if "string" in types else "bigint"
    if types <= WHOLE | {"float", "double"}:  # pandas turns a column with a gap into floats
        return "bigint"
    raise InputError(f"The id columns of {table.name} are {names}. Cast them to one type.")


def column_kind(table: Table, column: int, sql_type: str) -> str:
    if _NUMERIC.fullmatch(sql_type):
        return "number"
    if sql_type == "vector" or _NUMERIC.fullmatch(sql_type.removeprefix("array<").removesuffix(">")):
        return "array"
    if sql_type in ("string", "array<string>"):
        return "text"
    raise InputError(
        f"The column {name_of(table, column)} of {table.name} is {sql_type}. "
        "Cast it to a number or text, or leave it out with --feature-columns."
    )


def text_bytes(texts: pa.Array) -> np.ndarray:
    """Of all the strings, end to end. One look at these can spare a much slower look at each string."""
    if not len(texts):
        return np.empty(0, np.uint8)
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


def kept(column: pa.Array, keep: np.ndarray) -> pa.Array:
    """With no copy, if that is all of it."""
    return column if keep.all() else pc.filter(column, keep)


def is_empty(texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.binary_length(texts).fill_null(0)) == 0


def without_null_words(column: pa.Array) -> pa.Array:
    if column.type != pa.string():
        return column
    return pc.if_else(pc.is_in(column, pa.array(NULL_WORDS)), None, column)


def is_missing(ids: pa.Array) -> np.ndarray:
    if pa.types.is_string(ids.type) or pa.types.is_large_string(ids.type):
        return is_empty(ids)
    return np.asarray(pc.is_null(ids, nan_is_null=True))


@dataclass
class BadRows:
    """How many rows were bad, and the first few."""

    count: int = 0
    examples: list[str] = field(default_factory=list)
    malformed: int = 0

    def add(self, chunk: Chunk, bad: np.ndarray, reason: str) -> None:
        self.count += int(np.count_nonzero(bad))
        for row in np.flatnonzero(bad)[: _SHOWN - len(self.examples)]:
            values = ", ".join(repr(column[int(row)].as_py())[:60] for column in chunk.columns[:4])
            self.examples.append(f"{chunk.place}: {values}: {reason}")

    def add_broken(self, chunk: Chunk, columns: list[pa.Array]) -> np.ndarray:
        """An id or a name that spans lines has swallowed the rows between two stray quotation marks."""
        texts = [
            pc.match_substring(column, "\n").fill_null(False)
            for column in columns
            if column.type == pa.string() and ord("\n") in text_bytes(column)
        ]
        broken = np.any([np.zeros(len(columns[0]), bool), *texts], axis=0) & chunk.from_text
        self.add(chunk, broken, "a value spans lines, as after an open quotation mark")
        return np.asarray(broken)

    def add_malformed(self, chunk: Chunk) -> None:
        self.count += len(chunk.malformed)
        self.malformed += len(chunk.malformed)
        for line in chunk.malformed[: _SHOWN - len(self.examples)]:
            self.examples.append(f"{chunk.place}: {line[:120]!r}: does not fit the columns")

    def __add__(self, other: "BadRows") -> "BadRows":
        return BadRows(
            self.count + other.count,
            (self.examples + other.examples)[:_SHOWN],
            self.malformed + other.malformed,
        )

    def refuse(self, table: str, allowed: bool, for_long_rows: str = "") -> None:
        """`for_long_rows` is advice that comes first if they all have too many fields."""
        if self.count and not allowed:
            advice = for_long_rows if self.malformed == self.count else ""
            rows = "".join(f"\n  {example}" for example in self.examples)
            raise InputError(
                f"{table} has {self.count:,} bad {'row' if self.count == 1 else 'rows'}. "
                f"{advice}Mend the input, or go on without them with --skip-bad-rows.{rows}"
            )
