"""Train SDNE, and embed new nodes with its encoder."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy import sparse

from sparkwalk.errors import InputError
from sparkwalk.inputs.edges import edge_rows
from sparkwalk.inputs.ids import id_as_text
from sparkwalk.models.grid import own_shards
from sparkwalk.settings import SdneSettings
from sparkwalk.stages.deep import plan_of, require_torch, train_deep
from sparkwalk.stages.partition import node_numbers
from sparkwalk.stages.run import Run
from sparkwalk.stages.workers import Worker
from sparkwalk.store.folder import Files, Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.parts import from_matrix, read_arrays, to_sparse, write_arrays, write_matrix
from sparkwalk.store.vectors import Vectors, VectorWriter


def train_sdne(run: Run, graph: Graph) -> Vectors:
    settings = run.settings

    def work(write: VectorWriter, worker: Worker) -> tuple[Files, list[float]]:
        from sparkwalk.models import descent, sdne

        transport, (adjacency, unit) = worker.transport, _adjacency(graph)
        plan = descent.Plan(*plan_of(settings, graph.linked))
        shape = graph.linked, adjacency.nnz / graph.linked, settings.train.dimensions, settings.sdne
        network = descent.prepare(lambda: sdne.Sdne(*shape), plan.seed, transport.rank, worker.threads)
        batches = sdne.Batches(adjacency, settings.sdne, plan, transport.rank, transport.size)
        losses = descent.descend(network, batches, plan, transport, worker.keeper, worker.progress)

        weights = descent.weights_of(network)
        files: Files = {"vectors": [], "decoder": []}
        if transport.rank == 0:
            files["network"] = [write_arrays(write.folder, "network", weights | {"unit": np.array(unit)})]
        for shard in own_shards(graph.shards, transport):
            nodes = graph.nodes_of(shard)
            linked = nodes[nodes < graph.linked]
            y, hidden = sdne.embed(network, adjacency[linked])
            # A pair's logit is the product of one node's first half and the other's second.
            factors = np.column_stack(
                [
                    hidden,
                    np.ones(len(linked), np.float32),
                    weights["last"][linked],
                    weights["last_bias"][linked],
                ]
            )
            y, factors = (np.pad(rows, [(0, len(nodes) - len(linked)), (0, 0)]) for rows in (y, factors))
            files["vectors"].append(write(shard, y, nodes < graph.linked))
            files["decoder"].append(write_matrix(write.folder, f"decoder-{shard:04}", factors))
        return files, losses

    return train_deep(run, graph, [asdict(settings.sdne)], {"layers": settings.sdne.layers}, work)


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
    return rows.mapInArrow(encode, f"id {id_type}, vector array<float>, trained boolean")  # type: ignore[arg-type]


def _adjacency(graph: Graph) -> tuple[sparse.csr_matrix, float]:
    """The linked nodes' rows, in units of the heaviest edge; and that unit. It is far smaller than the network."""
    shards = [graph.adjacency(shard) for shard in range(graph.shards)]
    weight = np.concatenate(
        [np.where(edges.dead_end[edges.rows], edges.weight_in, edges.weight) for edges in shards]
    )
    ends = np.concatenate([[edges.nodes[edges.rows], edges.neighbour] for edges in shards], axis=1)[
        :, weight > 0
    ]
    values = np.maximum(weight[weight > 0] / weight.max(), 1e-30).astype(np.float32)
    return sparse.csr_matrix((values, tuple(ends)), (graph.linked, graph.linked)), float(weight.max())
