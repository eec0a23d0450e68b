"""Exact AUC of scores that lie on many machines."""

from collections import defaultdict

import numpy as np
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

SCORES = "scorer int, rank int, positives bigint, negatives bigint"
_RANKS_PER_BUCKET = 2**18


def tally(scorer: int, scores: np.ndarray, positive: np.ndarray) -> dict[str, np.ndarray]:
    """Rows of `SCORES`. A rank is the score's bits, arranged to sort as the score does."""
    bits = (scores.astype(np.float32) + np.float32(0)).view(np.int32)  # adding turns −0 into 0
    ranks, index, counts = np.unique(
        bits ^ (bits >> 31 & 0x7FFFFFFF), return_inverse=True, return_counts=True
    )
    positives = np.bincount(index[positive], minlength=len(ranks))
    return {
        "scorer": np.full(len(ranks), scorer, np.int32),
        "rank": ranks,
        "positives": positives,
        "negatives": counts - positives,
    }


def auc(scores: DataFrame) -> dict[int, float]:
    """For each scorer, the chance that a positive outranks a negative, with ties as halves.

    Buckets of nearby scores are ranked on the cluster, and the driver adds what lies between buckets.
    """
    bucketed = scores.withColumn("bucket", F.floor(F.col("rank") / _RANKS_PER_BUCKET)).repartition(
        "scorer", "bucket"
    )
    distinct = bucketed.groupBy("scorer", "bucket", "rank").agg(
        *(F.sum(name).alias(name) for name in ("positives", "negatives"))
    )
    so_far = F.sum("negatives").over(Window.partitionBy("scorer", "bucket").orderBy("rank"))
    halves = F.col("positives").cast("decimal(18, 0)") * (2 * so_far - F.col("negatives")).cast(
        "decimal(18, 0)"
    )
    buckets = (
        distinct.withColumn("halves", halves)
        .groupBy("scorer", "bucket")
        .agg(*map(F.sum, ("halves", "positives", "negatives")))
    )

    totals: dict[int, tuple[int, int, int]] = defaultdict(lambda: (0, 0, 0))
    for scorer, _, within, positives, negatives in sorted(buckets.collect()):
        wins, above, below = totals[scorer]
        totals[scorer] = wins + int(within) + 2 * positives * below, above + positives, below + negatives
    return {
        scorer: wins / (2 * positives * negatives) for scorer, (wins, positives, negatives) in totals.items()
    }
