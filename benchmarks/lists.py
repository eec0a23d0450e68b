"""Score lists of recommendations, and get those of `implicit`. Nothing here uses sparkwalk."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.commands import peers_python, scratch_folder
from benchmarks.processes import Measured, measure

Trial = dict[str, Any]

GRIDS: dict[str, list[Trial]] = {
    "ALS": [
        {"model": "als", "factors": factors, "regularization": penalty, "alpha": alpha}
        for factors, penalty, alpha in product((32, 128), (1, 30, 100), (2, 10, 30))
    ],
    "item-kNN": [
        {"model": name, "K": count} for name in ("cosine", "tfidf", "bm25") for count in (20, 100, 500)
    ],
}


def list_scores(lists: pd.DataFrame, true: pd.DataFrame, k: int) -> tuple[float, float]:
    """Recall and NDCG at `k`, as means over the sources of `true`. Each source's rows come best first."""
    ranked = lists[["source", "target"]].assign(rank=lists.groupby("source").cumcount())
    rows = true[["source", "target"]].drop_duplicates().merge(ranked[ranked["rank"] < k], "left")
    by_source = rows.assign(gain=1 / np.log2(rows["rank"] + 2)).groupby("source")
    counts, ideal = by_source.size(), np.cumsum(1 / np.log2(np.arange(k) + 2))
    recall, ndcg = (
        by_source["rank"].count() / counts,
        by_source["gain"].sum() / ideal[np.minimum(counts, k) - 1],
    )
    return float(recall.mean()), float(ndcg.mean())


def peer_lists(train: Path, trials: list[Trial], k: int, seed: int) -> tuple[Measured, list[pd.DataFrame]]:
    with scratch_folder() as folder:
        command = ["-m", "benchmarks.peers.recommenders", train, folder, k, seed, *map(json.dumps, trials)]
        taken = measure(*peers_python(), *command)
        return taken, [pd.read_parquet(folder / f"{number}.parquet") for number in range(len(trials))]


def split_in_time(rows: pd.DataFrame, moment: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows before it; and the new pairs from then on, of a user and an item that were seen before."""
    past, later = rows[rows["time"] < moment], rows[rows["time"] >= moment]
    later = later[later["source"].isin(past["source"]) & later["target"].isin(past["target"])]
    pairs = [pd.MultiIndex.from_frame(own[["source", "target"]]) for own in (later, past)]
    return past, later[~pairs[0].isin(pairs[1])]
