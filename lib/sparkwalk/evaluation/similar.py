"""Each query node's nearest nodes by cosine, exactly: every task streams all the shards past its queries."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkwalk.errors import InputError
from sparkwalk.inputs.ids import id_as_text
from sparkwalk.models.reduction import unit_rows
from sparkwalk.stages.publish import vector_rows
from sparkwalk.stages.run import Run
from sparkwalk.store.parts import to_matrix
from sparkwalk.store.vectors import Vectors

_QUERIES_AT_ONCE = 2048


def nearest(run: Run, vectors: Vectors, nodes: DataFrame, k: int) -> DataFrame:
    """`id, rank, neighbour, similarity` for the ids in `nodes`. A node that is not trained has no neighbours."""
    id_type, column = vectors.graph.id_type, "id" if "id" in nodes.columns else nodes.columns[0]
    if column != "id" and len(nodes.columns) > 1:
        raise InputError(f"Give the nodes as a column named id, not as {', '.join(nodes.columns)}.")
    wanted = (
        nodes.withColumnRenamed(column, "id")
        .select(id_as_text(dict(nodes.dtypes)[column]).alias("text"))
        .distinct()
    )
    rows = vector_rows(run, vectors).select("id", "vector", "trained", id_as_text(id_type).alias("text"))
    if unknown := wanted.join(rows, "text", "left_anti").take(3):
        raise InputError(
            f"The published vectors have no node {', '.join(repr(row.text) for row in unknown)}."
        )

    def search(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for first in range(0, len(batch), _QUERIES_AT_ONCE):
                yield from _search(pa.table(batch.slice(first, _QUERIES_AT_ONCE)), vectors, k).to_batches()

    queries = rows.join(wanted, "text").where(F.col("trained")).select("id", "vector")
    return queries.mapInArrow(search, f"id {id_type}, rank int, neighbour {id_type}, similarity float")


def _search(queries: pa.Table, vectors: Vectors, k: int) -> pa.Table:
    graph, own = vectors.graph, unit_rows(to_matrix(queries["vector"], vectors.dimensions))
    scores, found = np.empty((len(own), 0), np.float32), pa.array([], graph.ids(0).type)
    for shard in range(graph.shards):
        (matrix, trained), ids = vectors.read(shard), graph.ids(shard)
        block = np.where(trained, own @ unit_rows(matrix).T, -np.inf)
        itself = np.asarray(pc.index_in(queries["id"], ids).fill_null(-1))
        block[np.flatnonzero(itself >= 0), itself[itself >= 0]] = -np.inf
        # The best so far come first, and then the shard's own ids follow theirs in one pool.
        held, block = scores.shape[1], np.hstack([scores, block])
        best = np.argpartition(-block, min(k, block.shape[1]) - 1, axis=1)[:, :k]
        pool = np.where(best < held, best + held * np.arange(len(own))[:, None], best - held + len(found))
        scores, found = (
            np.take_along_axis(block, best, axis=1),
            pa.concat_arrays([found, ids]).take(pool.ravel()),
        )

    order = np.argsort(-scores, axis=1, kind="stable")
    row, rank = np.nonzero(np.take_along_axis(scores, order, axis=1) > -np.inf)
    entry = row * scores.shape[1] + order[row, rank]
    columns = {
        "id": queries["id"].take(row),
        "rank": (rank + 1).astype(np.int32),
        "neighbour": found.take(entry),
    }
    return pa.table(columns | {"similarity": scores.ravel()[entry].astype(np.float32)})
