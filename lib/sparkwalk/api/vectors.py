"""Read the published vectors, and look up what is alike."""

from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.api.nodes import is_one_id, node_table, told_type
from sparkwalk.api.results import Neighbours, Place, checked_count, frame_like, spark_frame
from sparkwalk.api.wording import warn
from sparkwalk.engine.rows import Rows, generated
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.kinds import is_spark_frame, library_of
from sparkwalk.predict.similar import nearest
from sparkwalk.run.arguments import request
from sparkwalk.store.ids import as_text

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def load(out: Place, **options: Any) -> "DataFrame":
    """The published vectors. The DataFrame stays valid through the next publication.

    Example:
        >>> sparkwalk.load("runs/demo").where("trained").count()
        300
    """
    call = request(None, out, trains=False, **options)
    with call.live("load"):
        vectors = call.run.published(claim=False)
    return spark_frame(call.run, lambda spark: spark.vector_frame(vectors))


def similar(
    out: Place, nodes: Any, k: int = 10, side: str | None = None, type: str | None = None, **options: Any
) -> Any:
    """The `k` nearest published vectors by cosine, as `id, rank, neighbour, similarity`.

    `nodes` is one id, which gives a Spark DataFrame; a table of ids, which gives its own kind; or a list or an array,
    which gives pandas. In a bipartite graph they need a `side`, and in a typed one a `type`, as an argument or a
    column. Their neighbours are of the same. Unknown ids are left out with a warning, unless all are unknown. The
    search is exact, and reads all vectors: for many look-ups, use `open`.

    Example:
        >>> sparkwalk.similar("runs/demo", [7, 8], k=2)[["id", "rank"]].to_numpy().tolist()
        [[7, 1], [7, 2], [8, 1], [8, 2]]
    """
    run, rows, remark = _nearest(out, nodes, k, side, type, options)
    if remark:
        warn(remark)
    if not (is_one_id(nodes) or is_spark_frame(nodes)):
        return frame_like(nodes, run.engine.map_whole(rows, lambda table: table))
    if run.engines.has_spark:
        return run.on_spark().frame_of(rows)
    table = run.engine.map_whole(rows, lambda table: table)
    return spark_frame(run, lambda spark: spark.frame_of(generated(lambda own: [own], [table], table.schema)))


def similar_table(
    out: Place, *nodes: str, k: int = 10, side: str | None = None, type: str | None = None, **options: Any
) -> Neighbours:
    """The same for the command line, which has no use for a DataFrame."""
    run, rows, remark = _nearest(out, list(nodes), k, side, type, options)
    with run.step("similar"):
        found = run.engine.map_whole(rows, lambda table: table)
    places = pc.index_in(as_text(found["id"]), pa.array(nodes))
    order = pc.sort_indices(
        pa.table({"place": places, "rank": found["rank"]}), [("place", "ascending"), ("rank", "ascending")]
    )
    return Neighbours(found.take(order), len(nodes) > 1, remark)


def to_ml(vectors: "DataFrame", column: str = "features") -> "DataFrame":
    """The same rows, with one more column that holds `vector` as Spark ML's type.

    Example:
        >>> sparkwalk.to_ml(sparkwalk.load("runs/demo")).first()["features"].size
        128
    """
    if library_of(vectors):
        raise InputError("`vectors` must be a Spark DataFrame, such as sparkwalk.load(out) gives.")
    from pyspark.ml.functions import array_to_vector

    values = vectors["vector"]  # first, since this may be what starts the session
    return vectors.withColumn(column, array_to_vector(values))


def _nearest(
    out: Place, nodes: Any, k: int, side: str | None, type: str | None, options: dict[str, Any]
) -> tuple[Run, Rows, str | None]:
    if is_spark_frame(nodes):
        options.setdefault("spark", nodes.sparkSession)
    call = request(None, out, trains=False, **options)
    with call.live("similar"):
        run, vectors = call.run, call.run.published(claim=False)
    node_type = told_type(vectors.graph.ids, side, type)
    if is_spark_frame(nodes):
        rows = run.on_spark().rows_of(nodes)
    else:
        table = node_table(nodes)
        rows = generated(lambda own: [own], [table], table.schema)
    with run.engine.working_on("the search"):
        return run, *nearest(run, vectors, rows, node_type, checked_count(k))
