"""Inputs that Spark reads itself: DataFrames and tables."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, UserDefinedType

from sparkwalk.engine.base import Engine
from sparkwalk.engine.spark.tasks import map_partitions
from sparkwalk.inputs.spelling import checked_floats
from sparkwalk.inputs.table import Chunk, column_kind, shared_id_type

R = TypeVar("R")


class FrameTable:
    skipped = 0
    from_text = decimal_comma = False

    def __init__(self, name: str, frame: DataFrame) -> None:
        self.name = name
        self.header: list[str] | None = frame.columns
        self.width = len(frame.columns)
        self.left_out: list[str] = []
        # By position, since names may repeat or hold dots.
        self.frame = frame.toDF(*(f"c{index}" for index in range(self.width)))
        self._types = [re.sub(r"^(var)?char.*|^string.*", "string", kind) for _, kind in frame.dtypes]

    @cached_property
    def sample(self) -> list[list[str]]:
        kinds = self.frame.schema
        texts = [
            F.col(field.name).cast("string") if isinstance(field.dataType, AtomicType) else F.lit("")
            for field in kinds
        ]
        return [[value or "" for value in row] for row in self.frame.select(*texts).take(1000)]

    def kind(self, column: int) -> str:
        return column_kind(self, column, self._types[column])

    def id_type(self, columns: list[int]) -> str:
        return shared_id_type(self, {self._types[column] for column in columns})

    def scan(
        self, engine: Engine, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        name, id_type = self.name, self.id_type(columns[:ids])
        fields = [self.frame.schema[index] for index in columns]
        chosen = [
            F.unwrap_udt(field.name) if isinstance(field.dataType, UserDefinedType) else F.col(field.name)
            for field in fields
        ]
        for place, index in enumerate(columns[:ids]):
            if self._types[index] not in ("float", "double"):  # Spark would cut off a fraction
                chosen[place] = chosen[place].cast(id_type)
        frame = self.frame.select(*(column.alias(f"v{index}") for index, column in enumerate(chosen)))

        def chunk(found: list[pa.Array]) -> Chunk:
            return Chunk(
                name, [*(checked_floats(own, id_type, name) for own in found[:ids]), *found[ids:]], []
            )

        return map_partitions(frame, lambda batches: work(chunk(batch.columns) for batch in batches))
