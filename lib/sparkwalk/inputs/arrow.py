"""Tables with Arrow's types: what files of columns and tables in memory share, and the latter."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import pyarrow as pa

from sparkwalk.engine.base import Engine
from sparkwalk.inputs.spelling import checked_floats
from sparkwalk.inputs.table import Chunk, Table, column_kind, shared_id_type
from sparkwalk.store.failures import retried
from sparkwalk.store.ids import sql_type

R = TypeVar("R")

SAMPLE_ROWS = 1000
_CHUNK_BYTES = 2**22
_PLAIN = {
    "large_string": pa.string(),
    "string_view": pa.string(),
    "null": pa.string(),
    "large_binary": pa.binary(),
    "binary_view": pa.binary(),
    "halffloat": pa.float32(),
}


class ArrowTable(Table):
    skipped = 0
    from_text = decimal_comma = False

    def __init__(self, name: str, schema: pa.Schema) -> None:
        self.name, self.header, self.width, self.left_out = name, schema.names, len(schema), []
        self._types = [plain_type(field.type) for field in schema]

    def kind(self, column: int) -> str:
        return column_kind(self, column, self._sql_type(column))

    def id_type(self, columns: list[int]) -> str | None:
        return shared_id_type(self, set(map(self._sql_type, columns)))

    def _chunk(self, place: str, found: list[pa.Array], columns: list[int], ids: int) -> Chunk:
        """Of the values `found` in those columns, with the ids in one type."""
        found = [values.cast(self._types[index]) for values, index in zip(found, columns)]
        id_type = self.id_type(columns[:ids]) or "string"
        found[:ids] = [checked_floats(values, id_type, place) for values in found[:ids]]
        if len({values.type for values in found[:ids]}) > 1:
            found[:ids] = [
                own.cast(pa.int64() if id_type == "bigint" else pa.string()) for own in found[:ids]
            ]
        return Chunk(place, found, [])

    def _sql_type(self, column: int) -> str:
        kind = self._types[column]
        is_vector = pa.types.is_struct(kind) and [own.name for own in kind] == [
            "type",
            "size",
            "indices",
            "values",
        ]
        return "vector" if is_vector else sql_type(kind)


class MemoryTable(ArrowTable):
    """This process holds the rows, and so reads them itself on either engine."""

    def __init__(self, name: str, rows: pa.Table, named: bool = True, numbered: range | None = None) -> None:
        super().__init__(name, rows.schema)
        self.rows, self.header = rows, self.header if named else None
        self.numbered = numbered
        """The ids, if they are only the places of an array's rows."""

    @cached_property
    def sample(self) -> list[list[str]]:
        return as_sample(self.rows[:SAMPLE_ROWS].columns)

    def scan(
        self, engine: Engine, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        return [retried(lambda: work(self._chunks(columns, ids)))()]

    def _chunks(self, columns: list[int], ids: int) -> Iterator[Chunk]:
        rows = self.rows.select(columns)
        for batch in rows.to_batches(max(SAMPLE_ROWS, len(rows) * _CHUNK_BYTES // max(1, rows.nbytes))):
            yield self._chunk(self.name, batch.columns, columns, ids)


def as_sample(columns: list[pa.Array]) -> list[list[str]]:
    values = ([None] * len(own) if pa.types.is_nested(own.type) else own.to_pylist() for own in columns)
    return [["" if value is None else str(value) for value in row] for row in zip(*values)]


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The nearest type that Spark has too."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(plain_type(kind.value_type))
    if pa.types.is_unsigned_integer(kind):
        return pa.decimal128(20) if kind == pa.uint64() else pa.int64()
    return _PLAIN.get(str(kind), kind)
