"""Embed new nodes with a trained SDNE's encoder."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkwalk.errors import InputError
from sparkwalk.inputs.edges import edge_rows
from sparkwalk.inputs.ids import id_as_text
from sparkwalk.settings import SdneSettings
from sparkwalk.stages.deep import require_torch
from sparkwalk.stages.partition import node_numbers
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Manifest
from sparkwalk.store.parts import from_matrix, read_arrays, to_sparse
from sparkwalk.store.sides import own_id_sql, side_sql
from sparkwalk.store.vectors import Vectors


def encode_new(run: Run, model: Vectors, edges: Manifest) -> DataFrame:
    """`id, vector, trained` for each id of the edges that the model has no row for, from its edges to those it has."""
    graph, facts = model.graph, model.manifest.facts
    if facts["model"] != "sdne":
        raise InputError(f"Only SDNE can embed new nodes, and the published model is {facts['model']}.")
    require_torch("sdne")
    id_type, weighted = edges.facts["id_type"], edges.facts["weight"] is not None
    rows = edge_rows(run.spark, edges.files("rows"), edges.facts)
    arcs = rows.selectExpr(
        "weight", "stack(2, source, target, true, target, source, false) AS (new, id, outward)"
    )
    arcs = (
        arcs.withColumn("id", id_as_text(id_type))
        .withColumnsRenamed({"id": "other"})
        .withColumnRenamed("new", "id")
    )
    known = (
        node_numbers(run, graph).where("degree > 0").select("node", id_as_text(graph.id_type).alias("other"))
    )
    fresh = arcs.join(known.selectExpr("other AS text"), id_as_text(id_type) == F.col("text"), "left_anti")
    arc = "IF(weight > 0 AND node IS NOT NULL, struct(node, weight, outward), NULL)"
    arrays = (
        fresh.join(known, "other", "left")
        .groupBy("id")
        .agg(F.expr(f"sort_array(collect_list({arc})) AS arcs"))
    )
    if graph.directed:  # as in training: its own arcs, or else those into it
        arrays = arrays.selectExpr(
            "id", "filter(arcs, arc -> arc.outward OR NOT exists(arcs, any -> any.outward)) AS arcs"
        )

    def encode(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from sparkwalk.models import descent, sdne

        weights = dict(read_arrays(model.manifest.file("network")))
        unit = weights.pop("unit")
        network = sdne.Sdne(graph.linked, 1, model.dimensions, SdneSettings(layers=tuple(facts["layers"])))
        descent.load_weights(network, weights)
        for batch in batches:
            matrix = to_sparse(pa.table(batch), graph.linked)
            matrix.sum_duplicates()
            matrix.data = (matrix.data / unit if weighted else np.ones(matrix.nnz)).astype(np.float32)
            trained = np.diff(matrix.indptr) > 0
            vectors = sdne.embed(network, matrix)[0] * trained[:, None]
            yield pa.record_batch({"id": batch["id"], "vector": from_matrix(vectors), "trained": trained})

    rows = arrays.selectExpr("id", "arcs.node AS columns", "arcs.weight AS values")
    rows = rows.mapInArrow(encode, f"id {id_type}, vector array<float>, trained boolean")  # type: ignore[arg-type]
    if own_type := edges.facts["own_type"]:
        return rows.selectExpr(
            f"{own_id_sql('id', own_type)} AS id", f"{side_sql('id')} AS side", "vector", "trained"
        )
    return rows
