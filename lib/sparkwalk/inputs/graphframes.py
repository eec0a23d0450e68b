"""A GraphFrame as an input. Nothing here imports GraphFrames."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame

from sparkwalk.engine.base import Engine
from sparkwalk.engine.spark.tasks import map_partitions
from sparkwalk.errors import InputError
from sparkwalk.inputs.frames import FrameTable
from sparkwalk.inputs.table import Chunk, shared_id_type

R = TypeVar("R")


class GraphTable(FrameTable):
    """Its edges, and chunks of one column for its vertices, which may have none."""

    def __init__(self, graph: Any, vertex_type: str | None = None, has_relations: bool = False) -> None:
        """With a `vertex_type`, two more columns hold the types of an edge's ends."""
        edges, vertices = graph.edges, graph.vertices.select("id")
        if vertex_type:
            vertices = typed_vertices(graph, vertex_type).selectExpr("id", "CAST(type AS string)")
            for end in ("src", "dst"):
                edges = edges.join(vertices.toDF(end, f"type of {end}"), end, "left")
        super().__init__("the GraphFrame", edges)
        self._vertices = FrameTable(self.name, vertices)
        self._kinds = 2 + has_relations if vertex_type else 0

    def id_type(self, columns: list[int]) -> str:
        return shared_id_type(self, {super().id_type(columns), self._vertices.id_type([0])})

    def scan(
        self, engine: Engine, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        name, kinds = self.name, self._kinds
        vertices = self._vertices.frame.selectExpr(
            f"CAST(c0 AS {self.id_type(columns[:ids])})", *["c1"] * bool(kinds)
        )

        def chunk(found: list[pa.Array]) -> Chunk:
            return Chunk(name, found[:1], [], kinds=tuple(found[1:]) * kinds)

        declared = map_partitions(
            vertices,
            lambda batches: work(chunk(batch.filter(batch[0].is_valid()).columns) for batch in batches),
        )
        return [*super().scan(engine, columns, ids, work), *declared]


def typed_vertices(graph: Any, column: str) -> DataFrame:
    """With their types under the name `type`."""
    vertices: DataFrame = graph.vertices
    if column not in vertices.columns:
        raise InputError(
            f"--source-type {column}: the GraphFrame's vertices have the columns {', '.join(vertices.columns[:8])}."
        )
    return vertices.withColumn("type", vertices[column])


def with_vectors(graph: Any, vectors: DataFrame) -> Any:
    """The same graph, with the vectors among its vertices' attributes, in place of any earlier ones."""
    vectors = vectors.drop("type")  # the vertices have it, under a name of their own
    vertices = graph.vertices.drop(*(name for name in vectors.columns if name != "id"))
    return type(graph)(vertices.join(vectors, "id", "left"), graph.edges)
