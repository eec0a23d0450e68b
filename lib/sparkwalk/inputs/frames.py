"""Inputs that Spark reads itself: DataFrames, tables and Parquet."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, AtomicType, BooleanType, IntegralType, NumericType, UserDefinedType

from sparkwalk.cluster.tasks import map_parts
from sparkwalk.errors import InputError
from sparkwalk.inputs.table import Chunk

R = TypeVar("R")


class FrameTable:
    skipped = 0
    decimal_comma = False

    def __init__(self, name: str, frame: DataFrame) -> None:
        self.name = name
        self.header: list[str] | None = frame.columns
        self.width = len(frame.columns)
        # By position, since names may repeat or hold dots.
        self._frame = frame.toDF(*(f"c{index}" for index in range(self.width)))

    @cached_property
    def sample(self) -> list[list[str]]:
        kinds = self._frame.schema
        texts = [
            F.col(field.name).cast("string") if isinstance(field.dataType, AtomicType) else F.lit("")
            for field in kinds
        ]
        return [[value or "" for value in row] for row in self._frame.select(*texts).take(1000)]

    def kind(self, column: int) -> str:
        kind = self._frame.schema[column].dataType
        if isinstance(kind, NumericType | BooleanType):
            return "number"
        if isinstance(kind, ArrayType) and isinstance(kind.elementType, NumericType | BooleanType):
            return "array"
        if kind.simpleString() == "vector":
            return "array"
        if kind.simpleString() in ("string", "array<string>"):
            return "text"
        raise InputError(
            f"The column {(self.header or [])[column]} of {self.name} is {kind.simpleString()}. "
            "Cast it to a number or text, or leave it out with --feature-columns."
        )

    def id_type(self, columns: list[int]) -> str:
        types = {self._frame.schema[index].dataType for index in columns}
        names = sorted(kind.simpleString() for kind in types)
        if not all(isinstance(kind, AtomicType) for kind in types):
            raise InputError(
                f"Ids must be numbers or text, but those of {self.name} are {' and '.join(names)}."
            )
        if len(types) == 1:
            return names[0]
        if all(isinstance(kind, IntegralType) for kind in types):
            return "bigint"
        if all(isinstance(kind, IntegralType) or kind.simpleString() == "string" for kind in types):
            return "string"
        raise InputError(f"The id columns of {self.name} are {' and '.join(names)}. Cast them to one type.")

    def scan(
        self, spark: SparkSession, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        name, id_type = self.name, self.id_type(columns[:ids])
        fields = [self._frame.schema[index] for index in columns]
        chosen = [
            F.unwrap_udt(field.name) if isinstance(field.dataType, UserDefinedType) else F.col(field.name)
            for field in fields
        ]
        chosen[:ids] = [column.cast(id_type) for column in chosen[:ids]]
        frame = self._frame.select(*(column.alias(f"v{index}") for index, column in enumerate(chosen)))
        return map_parts(frame, lambda batches: work(Chunk(name, batch.columns, []) for batch in batches))
