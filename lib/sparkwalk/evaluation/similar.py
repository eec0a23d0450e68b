"""Some nodes' nearest nodes by cosine, exactly. In a bipartite graph, those of the same side."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from threadpoolctl import threadpool_limits

from sparkwalk.errors import InputError
from sparkwalk.evaluation.scorers import model_scorer, rows_at
from sparkwalk.evaluation.search import FOUND, Pool, Queries, search_exactly
from sparkwalk.inputs.ids import id_as_text
from sparkwalk.stages.matching import node_texts
from sparkwalk.stages.naming import in_ids
from sparkwalk.stages.run import Run
from sparkwalk.store.parts import to_array
from sparkwalk.store.sides import SIDES
from sparkwalk.store.vectors import Vectors


def nearest(run: Run, vectors: Vectors, nodes: DataFrame, k: int) -> DataFrame:
    """`id, rank, neighbour, similarity`, and perhaps `side`. A node that is not trained has no neighbours."""
    graph, scorer = vectors.graph, model_scorer(vectors, "cosine")
    wanted = _texts(nodes, bool(graph.own_type)).distinct().join(node_texts(run, graph), "id", "left")
    if unknown := wanted.where("node IS NULL").take(3):
        raise InputError(f"The published vectors have no node {', '.join(repr(row.id) for row in unknown)}.")

    def search(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            numbers, targets = to_array(batch["node"]), to_array(batch["target"])
            trained = rows_at(vectors.trained, numbers, graph.shards)
            for target in np.unique(targets[trained]).tolist():
                own = numbers[trained & (targets == target)]
                spans = np.arange(len(own))[:, None] + np.arange(2)
                queries = Queries(own, rows_at(scorer.queries, own, graph.shards), spans, own)
                with threadpool_limits(1):
                    found = search_exactly(Pool(vectors, scorer, target), queries, min(k, graph.nodes))
                yield pa.record_batch(found.columns(queries))

    target = F.col("id").startswith("target:") if graph.own_type else F.lit(False)
    rows = in_ids(
        run, graph, wanted.select("node", target.alias("target")).mapInArrow(search, FOUND), "node", "other"
    )
    side = ["node_side AS side"] if graph.own_type else []
    return rows.selectExpr("node AS id", *side, "rank", "other AS neighbour", "score AS similarity")


def _texts(nodes: DataFrame, bipartite: bool) -> DataFrame:
    """`id`, spelt as the graph's."""
    names = [name for name in nodes.columns if not (bipartite and name == "side")]
    if "id" not in names and len(names) != 1:
        raise InputError(f"Give the nodes as a column named id, not as {', '.join(nodes.columns)}.")
    if bipartite and "side" not in nodes.columns:
        raise InputError(
            f"The graph is bipartite. Add --side {' or --side '.join(SIDES)}, or give a column `side`."
        )
    nodes = nodes if "id" in names else nodes.withColumnRenamed(names[0], "id")
    text = id_as_text(dict(nodes.dtypes)["id"])
    return nodes.select((F.concat_ws(":", "side", text) if bipartite else text).alias("id"))
