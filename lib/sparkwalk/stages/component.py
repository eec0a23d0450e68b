"""Find the largest connected component, with GraphFrames."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkwalk.cluster.tasks import map_parts
from sparkwalk.errors import InputError
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.location import Location
from sparkwalk.store.parts import write_part

_NEEDS = (
    "--largest-component needs GraphFrames: install sparkwalk[graphframes], and start Spark with --packages "
    "io.graphframes:graphframes-spark4_2.13:V (on Spark 3, graphframes-spark3_2.12), at graphframes-py's version V."
)


def largest_component(run: Run, frame: Callable[[], DataFrame], content: object) -> Manifest:
    """The `id`s in it, from rows of `source, target, weight`. Direction is ignored, and a tie goes to the lowest id."""

    def build(folder: Location) -> tuple[Files, Facts]:
        rows = frame()
        nodes = _components(rows)
        try:
            sizes = nodes.groupBy("component").agg(F.count("id").alias("size"), F.min("id").alias("lowest"))
            (largest,) = sizes.orderBy(F.desc("size"), "lowest").take(1)
            ((components, total),) = sizes.agg(F.count("size"), F.sum("size")).collect()
            kept = nodes.where(F.col("component") == largest.component).select("id")

            def write(batches: Iterator[pa.RecordBatch]) -> str:
                return write_part(folder, "ids", map(pa.table, batches))

            names = list(filter(None, map_parts(kept, write)))
            usable = rows.where("weight > 0").join(kept, rows.source == kept.id, "left_semi").count()
        finally:
            nodes.unpersist()
        return {"ids": names}, {
            "components": components,
            "dropped_nodes": total - largest.size,
            "usable": usable,
        }

    return run.stage("component", content, build)


def _components(rows: DataFrame) -> DataFrame:
    if find_spec("graphframes") is None:
        raise InputError(_NEEDS)
    from graphframes import GraphFrame

    vertices = rows.selectExpr("explode(array(source, target)) AS id").distinct()
    try:
        graph = GraphFrame(vertices, rows.where("weight > 0").selectExpr("source AS src", "target AS dst"))
        return graph.connectedComponents(use_local_checkpoints=True)
    except Exception as error:
        if any(sign in str(error) for sign in ("ClassNotFoundException", "No handler found for extension")):
            raise InputError(_NEEDS) from None
        raise
