"""Number the nodes by falling degree, then by id, and put the edges into those numbers.

There are two ways, with one result: Spark's shuffles, or Arrow within a single task, which spares a small graph
several seconds of query planning. Both give *entries*: each row as seen from either end (`node, neighbour, weight,
outward`), and the nodes (`node, id`).
"""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkwalk.cluster.tasks import map_parts, read_files
from sparkwalk.store.location import Location
from sparkwalk.store.parts import to_array, write_part


def number_in_memory(rows: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The nodes, and the arcs."""
    coded = pa.concat_arrays([*rows["source"].chunks, *rows["target"].chunks]).dictionary_encode()
    ids, weight = coded.dictionary, to_array(rows["weight"])
    source, target = to_array(coded.indices).astype(np.int64).reshape(2, -1)[:, weight > 0]
    pairs = np.asarray(pc.unique(np.minimum(source, target) << 32 | np.maximum(source, target)))
    degree = np.bincount(np.concatenate(np.divmod(pairs, 2**32)), minlength=len(ids))
    order = pc.sort_indices(
        pa.table({"degree": degree, "id": ids}), [("degree", "descending"), ("id", "ascending")]
    )
    number = np.argsort(order).astype(np.int32)
    arcs = {
        "node": number[np.concatenate([source, target])],
        "neighbour": number[np.concatenate([target, source])],
        "weight": np.tile(weight[weight > 0], 2),
        "outward": np.repeat([True, False], len(source)),
    }
    return pa.table({"node": number, "id": ids}), pa.table(arcs)


def number_on_spark(rows: DataFrame, id_type: str, tasks: int, scratch: Location) -> tuple[DataFrame, int]:
    """The nodes and arcs in one frame, where a node has no neighbour; and the count of nodes."""
    arcs = rows.selectExpr(
        "weight", "stack(2, source, target, true, target, source, false) AS (id, other, outward)"
    )
    degrees = arcs.groupBy("id").agg(F.expr("count(DISTINCT IF(weight > 0, other, NULL)) AS degree"))
    order = [F.desc("degree"), F.asc("id")]
    ranked = degrees.repartitionByRange(tasks, *order).sortWithinPartitions(*order)

    def write(batches: Iterator[pa.RecordBatch]) -> tuple[str, int]:
        count = 0

        def placed() -> Iterator[dict[str, pa.Array]]:
            nonlocal count
            for batch in batches:
                yield {"id": batch["id"], "part": batch["part"], "place": count + np.arange(len(batch))}
                count += len(batch)

        return write_part(scratch, "numbers", placed()), count

    names, counts = zip(*map_parts(ranked.select("id", F.spark_partition_id().alias("part")), write))
    starts = ", ".join(f"{start}L" for start in accumulate(counts, initial=0))
    files = [scratch / name for name in names if name]
    places = read_files(rows.sparkSession, files, f"id {id_type}, part int, place bigint")
    nodes = places.selectExpr("id", f"CAST(array({starts})[part] + place AS int) AS node")
    others = nodes.selectExpr("id AS other", "node AS neighbour")
    numbered = arcs.where("weight > 0").join(nodes, "id").join(others, "other")
    entries = numbered.select("node", "neighbour", "weight", "outward")
    return entries.unionByName(nodes, allowMissingColumns=True), sum(counts)
