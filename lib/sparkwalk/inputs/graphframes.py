"""A GraphFrame as an input. It is known by its shape, so nothing here imports GraphFrames."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pyspark.sql import DataFrame, SparkSession

from sparkwalk.cluster.tasks import map_parts
from sparkwalk.inputs.frames import FrameTable
from sparkwalk.inputs.table import Chunk, shared_id_type

R = TypeVar("R")


def is_graph_frame(source: Any) -> bool:
    """By its type: under Spark Connect, a DataFrame takes any attribute for a column."""
    return hasattr(type(source), "connectedComponents")


class GraphTable(FrameTable):
    """Its edges, and chunks of one column for its vertices, which may have none."""

    def __init__(self, graph: Any) -> None:
        super().__init__("the GraphFrame", graph.edges)
        self._vertices = FrameTable(self.name, graph.vertices.select("id"))

    def id_type(self, columns: list[int]) -> str:
        return shared_id_type(self, {super().id_type(columns), self._vertices.id_type([0])})

    def scan(
        self, spark: SparkSession, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        name, vertices = (
            self.name,
            self._vertices.frame.selectExpr(f"CAST(c0 AS {self.id_type(columns[:ids])})"),
        )
        declared = map_parts(
            vertices, lambda batches: work(Chunk(name, [batch[0].drop_null()], []) for batch in batches)
        )
        return [*super().scan(spark, columns, ids, work), *declared]


def with_vectors(graph: Any, vectors: DataFrame) -> Any:
    """The same graph, with the vectors among its vertices' attributes, in place of any earlier ones."""
    vertices = graph.vertices.drop(*(name for name in vectors.columns if name != "id"))
    return type(graph)(vertices.join(vectors, "id", "left"), graph.edges)
