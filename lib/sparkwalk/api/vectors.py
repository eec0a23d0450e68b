"""Read the published vectors, and look up what is alike."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from sparkwalk.api.results import Place, checked_count, frame_like, spark_frame
from sparkwalk.engine.rows import Rows, generated
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.arrow import plain_type
from sparkwalk.inputs.kinds import held, is_spark_frame
from sparkwalk.inputs.objects import object_table
from sparkwalk.predict.similar import nearest
from sparkwalk.run.arguments import request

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
    column. Their neighbours are of the same.

    Example:
        >>> sparkwalk.similar("runs/demo", [7, 8], k=2)[["id", "rank"]].to_numpy().tolist()
        [[7, 1], [7, 2], [8, 1], [8, 2]]
    """
    if isinstance(nodes, list | set | range):
        nodes = np.fromiter(nodes, object)
    elif isinstance(nodes, np.generic):
        nodes = nodes.item()
    run, rows = _nearest(out, nodes, k, {"side": side, "type": type}, options)
    if held(nodes):
        return frame_like(nodes, run.engine.map_whole(rows, lambda table: table))
    if run.engines.has_spark:
        return run.on_spark().frame_of(rows)
    table = run.engine.map_whole(rows, lambda table: table)
    return spark_frame(run, lambda spark: spark.frame_of(generated(lambda own: [own], [table], table.schema)))


def similar_table(
    out: Place, node: str, k: int = 10, side: str | None = None, type: str | None = None, **options: Any
) -> pa.Table:
    """The same for the command line, which has no use for a DataFrame."""
    run, rows = _nearest(out, node, k, {"side": side, "type": type}, options)
    with run.step("similar"):
        return run.engine.map_whole(rows, lambda table: table.sort_by("rank"))


def to_ml(vectors: "DataFrame", column: str = "features") -> "DataFrame":
    """The same rows, with one more column that holds `vector` as Spark ML's type.

    Example:
        >>> sparkwalk.to_ml(sparkwalk.load("runs/demo")).first()["features"].size
        128
    """
    from pyspark.ml.functions import array_to_vector

    values = vectors["vector"]  # first, since this may be what starts the session
    return vectors.withColumn(column, array_to_vector(values))


def _nearest(
    out: Place, nodes: Any, k: int, told: dict[str, str | None], options: dict[str, Any]
) -> tuple[Run, Rows]:
    if is_spark_frame(nodes):
        options.setdefault("spark", nodes.sparkSession)
    call = request(None, out, trains=False, **options)
    with call.live("similar"):
        run, vectors = call.run, call.run.published(claim=False)
    ids = vectors.graph.ids
    if told["side"] and (ids.named or not ids.types):
        raise InputError(
            "--side does nothing, since the graph is not bipartite." + " Give --type." * ids.named
        )
    if told["type"] and told["type"] not in ids.types:
        raise InputError(
            f"--type takes {' | '.join(ids.types)}, not {told['type']!r}."
            if ids.types
            else "--type does nothing, since the graph has no types."
        )
    side, column = (
        told["side"] or told["type"] or (ids.types[0] if len(ids.types) == 1 else None),
        ids.type_column,
    )
    if is_spark_frame(nodes):
        rows = run.on_spark().rows_of(nodes)
    elif source := held(nodes):
        table = object_table(source, "").rows
        schema = pa.schema([(own.name, plain_type(own.type)) for own in table.schema])
        rows = generated(lambda own: [own], [table], schema)
    else:
        rows = generated(lambda key: [{"id": [key]}], [str(nodes)], pa.schema({"id": pa.string()}))
    if side:
        names = [name for name in rows.schema.names if name != column]
        schema = pa.schema([*map(rows.schema.field, names), (column, pa.string())])
        rows = rows.map(
            lambda table: table.select(names).append_column(column, pa.repeat(side, len(table))), schema
        )
    with run.engine.working_on("the search"):
        return run, nearest(run, vectors, rows, checked_count(k))
