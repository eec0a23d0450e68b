"""Exact AUC of scores that lie on many machines."""

from itertools import accumulate, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from sparkwalk.kernels.ranks import ordered_bits

SCORES = "scorer int, rank int, positives bigint, negatives bigint"
_RANKS_PER_BUCKET = 2**18
_POINTS = 80


class Roc(NamedTuple):
    area: float
    points: list[list[float]]
    """Some false positive rates, and their true positive rates."""


def tally(scorer: int, scores: np.ndarray, positive: np.ndarray) -> dict[str, np.ndarray]:
    """Rows of `SCORES`. A rank is the score's bits, arranged to sort as the score does."""
    ranks, index, counts = np.unique(ordered_bits(scores), return_inverse=True, return_counts=True)
    positives = np.bincount(index[positive], minlength=len(ranks))
    return {
        "scorer": np.full(len(ranks), scorer, np.int32),
        "rank": ranks,
        "positives": positives,
        "negatives": counts - positives,
    }


def auc(scores: DataFrame) -> dict[int, Roc]:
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

    return {
        scorer: _curve([row[2:] for row in own])
        for scorer, own in groupby(sorted(buckets.collect()), itemgetter(0))
    }


def _curve(buckets: list[Any]) -> Roc:
    halves, positives, negatives = ([int(value) for value in column] for column in zip(*buckets))
    between = sum(2 * count * below for count, below in zip(positives, accumulate(negatives, initial=0)))
    rates = np.array([np.cumsum([0, *counts[::-1]]) / sum(counts) for counts in (negatives, positives)])
    shown = np.unique(np.searchsorted(rates.sum(axis=0), np.linspace(0, 2, _POINTS)).clip(max=len(buckets)))
    return Roc(
        (sum(halves) + between) / (2 * sum(positives) * sum(negatives)), rates[:, shown].round(4).tolist()
    )
