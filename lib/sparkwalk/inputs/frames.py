"""Inputs that Spark reads itself: DataFrames, tables and Parquet."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, IntegralType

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
        self.sample: list[list[str]] = []
        # By position, since names may repeat or hold dots.
        self._frame = frame.toDF(*(f"c{index}" for index in range(self.width)))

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
        chosen = [F.col(f"c{index}") for index in columns]
        chosen[:ids] = [column.cast(id_type) for column in chosen[:ids]]
        frame = self._frame.select(*(column.alias(f"v{index}") for index, column in enumerate(chosen)))
        return map_parts(frame, lambda batches: work(Chunk(name, batch.columns, []) for batch in batches))
