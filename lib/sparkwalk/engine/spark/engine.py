"""Spark's engine, on the DataFrame API alone. Spark shuffles and joins, and rows cross to Python as Arrow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from sparkwalk.engine.base import Engine, Join, Order, Pieces, joined_schema
from sparkwalk.engine.blas import one_thread
from sparkwalk.engine.rows import Rows, Tables, joined, through
from sparkwalk.engine.shape import Resources, Shape
from sparkwalk.engine.spark.barrier import launch
from sparkwalk.engine.spark.failures import carried, explained
from sparkwalk.engine.spark.replicas import replica
from sparkwalk.engine.spark.session import find_session
from sparkwalk.engine.spark.survey import survey, task_slots
from sparkwalk.engine.spark.tasks import map_partitions, numbered, run_tasks
from sparkwalk.engine.transport import Alone, Transport
from sparkwalk.settings import ClusterSettings
from sparkwalk.store.location import Location
from sparkwalk.store.parts import open_part
from sparkwalk.store.vectors import Vectors

T = TypeVar("T")
R = TypeVar("R")

_JOINS = {"inner": "inner", "left": "left", "semi": "left_semi", "anti": "left_anti"}
_BATCH_BYTES = 2**24


class SparkEngine(Engine):
    name = "spark"

    def __init__(self, settings: ClusterSettings, session: SparkSession | None) -> None:
        self._settings, self._given = settings, session

    @cached_property
    def session(self) -> SparkSession:
        return self._given or find_session(self._settings)

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return run_tasks(self.session, work, items)

    def group(self, rows: Rows, column: str, tasks: int) -> Rows:
        return Rows(
            rows.schema, frame=self.frame_of(rows).repartition(tasks, column).sortWithinPartitions(column)
        )

    def sort(self, rows: Rows, order: Order, tasks: int) -> Rows:
        keys = [F.asc(name) if way == "ascending" else F.desc(name) for name, way in order]
        return Rows(
            rows.schema,
            frame=self.frame_of(rows).repartitionByRange(tasks, *keys).sortWithinPartitions(*keys),
        )

    def join(self, left: Rows, right: Rows, on: str, how: Join, small: bool = False) -> Rows:
        """Spark cannot know how many rows Python will yield, and so always gets a hint."""
        schema = joined_schema(left, right, on, how)
        other = self.frame_of(right).hint("broadcast" if small else "merge")
        return Rows(schema, frame=self.frame_of(left).join(other, on, _JOINS[how]).select(*schema.names))

    def launch(self, shape: Shape, scratch: Location, work: Callable[[Transport], R]) -> list[R]:
        return self.map(work, [Alone()]) if shape.workers == 1 else launch(self.session, shape, scratch, work)

    def replicate(self, kind: str, key: str, arrays: Pieces) -> Callable[[], dict[str, np.ndarray]]:
        return partial(replica, kind, key, arrays)

    def survey(self, settings: ClusterSettings, mark: Location | None) -> Resources:
        return survey(self.session, settings, mark)

    def slots(self) -> int:
        return task_slots(self.session)

    @contextmanager
    def working_on(self, what: str) -> Iterator[None]:
        _ = self.session
        with explained(what):
            yield

    def map_parts(self, rows: Rows, work: Callable[[Tables], R]) -> list[R]:
        if rows.frame is None:  # the rows need not pass through the JVM
            return super().map_parts(rows, work)
        steps = rows.steps
        return map_partitions(rows.frame, lambda batches: work(through(steps, _tables(batches))))

    def map_whole(self, rows: Rows, work: Callable[[pa.Table], R]) -> R:
        if rows.frame is None:
            return super().map_whole(rows, work)
        schema = rows.schema
        whole = Rows(schema, frame=rows.frame.repartition(1), steps=rows.steps)
        found = self.map_parts(
            whole, lambda tables: work(joined((own.cast(schema) for own in tables), schema))
        )
        return found[0] if found else work(schema.empty_table())  # Spark drops a plan that has no rows

    def frame_of(self, rows: Rows) -> DataFrame:
        if rows.frame is not None and not rows.steps:
            frame: DataFrame = rows.frame
            return frame
        steps, parts = rows.steps, rows.parts if rows.frame is None else None

        def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            tables = _tables(batches)
            if parts is not None:
                tables = (table for own in tables for index in own[0].to_pylist() for table in parts[index]())
            with carried(), one_thread():
                for table in filter(len, through(steps, tables)):
                    yield from table.to_batches(max(1, len(table) * _BATCH_BYTES // max(1, table.nbytes)))

        source = rows.frame if parts is None else numbered(self.session, len(parts))
        return source.mapInArrow(task, from_arrow_schema(rows.schema))

    def rows_of(self, frame: DataFrame) -> Rows:
        return Rows(to_arrow_schema(frame.schema), frame=frame)

    def vector_frame(self, vectors: Vectors) -> DataFrame:
        """The model's own files, which stay whole while `OUT/embeddings` is being replaced."""
        files = vectors.model.files("vectors")
        with open_part(files[0]) as part:
            schema = part.schema_arrow
        return self.read_parquet(files, schema).withMetadata("vector", {"space": vectors.model.space})

    def read_parquet(self, files: Sequence[Location], schema: pa.Schema) -> DataFrame:
        """By Spark's own reader, for the user. Giving the schema saves a job to infer it."""
        reader = self.session.read.schema(from_arrow_schema(schema)).options(**files[0].spark_options)
        with explained(f"opening the result, which is whole in {files[0].parent}"):
            return reader.option("parquet.page.verify-checksum.enabled", "true").parquet(
                *(file.for_spark for file in files)
            )


def _tables(batches: Iterable[pa.RecordBatch]) -> Tables:
    return (pa.table(batch) for batch in batches)
