"""Score given pairs of nodes."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyarrow as pa

from sparkwalk.engine.rows import Rows, Tables
from sparkwalk.engine.run import Run
from sparkwalk.graph.edges import copied_rows
from sparkwalk.graph.nodes import with_numbers
from sparkwalk.predict.scorers import Scorer, row_by_row, rows_at
from sparkwalk.store.copies import EdgeCopy
from sparkwalk.store.vectors import Vectors

FLOATS_PER_BAND = 2**26
PAIRS_PER_TASK = 2**21
_PAIRS_AT_ONCE = 2**14


def score_pairs(run: Run, vectors: Vectors, scorer: Scorer, pairs: EdgeCopy) -> Rows:
    """`source, target, score` for every row. The score is null if either node is unknown, or not trained."""
    graph, ids = vectors.graph, pairs.ids
    bands = min(graph.shards, 2 ** math.ceil(math.log2(max(1, graph.nodes * scorer.width / FLOATS_PER_BAND))))
    slices = math.ceil(pairs.rows / PAIRS_PER_TASK / bands**2)

    def ends_of(table: pa.Table) -> np.ndarray:
        return np.array([table[end].fill_null(-1) for end in ("source_node", "target_node")])

    def block_of(table: pa.Table) -> np.ndarray:
        """By the bands of the two nodes, so that a task needs only two bands' rows at a time."""
        source, target = ends_of(table).astype(np.int64)
        return np.asarray((source % bands * bands + target % bands) * slices + source // bands % slices)

    def score(tables: Tables) -> Iterator[dict[str, pa.Array]]:
        readers = [lru_cache(graph.shards // bands)(read) for read in (scorer.queries, scorer.candidates)]
        trained = lru_cache(None)(vectors.trained)
        for batch in (batch for table in tables for batch in table.to_batches(_PAIRS_AT_ONCE)):
            ends = ends_of(batch)
            known, scores = ends.min(axis=0) >= 0, np.zeros(len(batch), np.float32)
            if known.any():
                scores[known] = row_by_row(
                    *(rows_at(read, own[known], graph.shards) for read, own in zip(readers, ends))
                )
                known[known] = (
                    rows_at(trained, ends[:, known].ravel(), graph.shards).reshape(2, -1).all(axis=0)
                )
            source, target = (ids.columns(batch[end], end, f"{end}_type") for end in ("source", "target"))
            yield source | target | {"score": pa.array(scores, mask=~known)}

    rows = with_numbers(run, graph, copied_rows(pairs), source_node="source", target_node="target")
    blocks = run.engine.grouped(
        rows.select("source", "target", "source_node", "target_node"), block_of, pairs.rows / PAIRS_PER_TASK
    )
    types = dict.fromkeys(["source_type", "target_type"] * ids.named, pa.string())
    return blocks.stream(
        score, pa.schema({"source": ids.id_type, "target": ids.id_type, "score": pa.float32()} | types)
    )
