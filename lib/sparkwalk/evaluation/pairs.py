"""Score given pairs of nodes."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkwalk.evaluation.scorers import Scorer, row_by_row, rows_at
from sparkwalk.inputs.edges import edge_rows
from sparkwalk.inputs.ids import id_as_text
from sparkwalk.stages.matching import node_texts
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Manifest
from sparkwalk.store.sides import own_id_sql
from sparkwalk.store.vectors import Vectors

FLOATS_PER_BAND = 2**26
PAIRS_PER_TASK = 2**21


def score_pairs(run: Run, vectors: Vectors, scorer: Scorer, pairs: Manifest) -> DataFrame:
    """`source, target, score` for every row. The score is null if either node is unknown, or not trained."""
    graph, id_type, own_type = vectors.graph, pairs.facts["id_type"], pairs.facts["own_type"]
    rows = edge_rows(run.spark, pairs.files("rows"), pairs.facts).select("source", "target")
    for end in ("source", "target"):
        numbers = node_texts(run, graph).withColumnRenamed("node", f"{end}_node")
        rows = (
            rows.withColumn("id", rows[end])
            .withColumn("id", id_as_text(id_type))
            .join(numbers, "id", "left")
            .drop("id")
        )

    # Sorted by the bands of their two nodes, so that a task needs only two bands' rows at a time.
    bands = min(graph.shards, 2 ** math.ceil(math.log2(max(1, graph.nodes * scorer.width / FLOATS_PER_BAND))))
    block = [rows[f"{end}_node"] % bands for end in ("source", "target")]
    rows = rows.repartitionByRange(math.ceil(pairs.facts["rows"] / PAIRS_PER_TASK), *block, "source")

    def score(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        readers = [lru_cache(graph.shards // bands)(read) for read in (scorer.queries, scorer.candidates)]
        trained = lru_cache(None)(vectors.trained)
        for batch in batches:
            ends = np.array([batch[f"{end}_node"].fill_null(-1) for end in ("source", "target")])
            known, scores = ends.min(axis=0) >= 0, np.zeros(len(batch), np.float32)
            if known.any():
                scores[known] = row_by_row(
                    *(rows_at(read, own[known], graph.shards) for read, own in zip(readers, ends))
                )
                known[known] = (
                    rows_at(trained, ends[:, known].ravel(), graph.shards).reshape(2, -1).all(axis=0)
                )
            yield pa.record_batch(
                {"source": batch["source"], "target": batch["target"], "score": pa.array(scores, mask=~known)}
            )

    scored = rows.sortWithinPartitions(*block).mapInArrow(
        score, f"source {id_type}, target {id_type}, score float"
    )
    if not own_type:
        return scored
    return scored.selectExpr(
        *(f"{own_id_sql(end, own_type)} AS {end}" for end in ("source", "target")), "score"
    )
