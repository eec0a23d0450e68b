"""Ten nightly warm starts, beside cold runs on the same graphs.

Each night, 2% of the nodes are new, with their edges; and among the old nodes, 1% of the edges come and 1% go.
"""

import argparse
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.multiclass import OneVsRestClassifier

import sparkwalk
from benchmarks.datasets import DATASETS, WORK, Dataset
from benchmarks.harness import markdown, replace_section, with_spread
from sparkwalk.evaluate.f1 import best_labels
from sparkwalk.predict.logistic import LENGTH

NIGHTS = 10
TIMED = ("start", "walk", "sample", "train")


class Series:
    """A public graph, dealt out over the nights."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.edges, labels = (
            pd.read_csv(file, sep=r"[,\t]", header=None, engine="python")
            for file in (dataset.edges, dataset.labels)
        )
        self.nodes = int(self.edges.to_numpy().max()) + 1
        self.labels = (
            pd.crosstab(labels[0], labels[1]).reindex(range(self.nodes), fill_value=0).to_numpy() > 0
        )
        self.fitted_on = self.random.random(self.nodes) < 0.5
        joins = np.maximum(0, self.random.integers(NIGHTS - 49, NIGHTS + 1, self.nodes))
        change = self.random.integers(-99, 101, len(self.edges))
        self.added = np.where((change > 0) & (change <= NIGHTS), change, 0)
        self.born = np.maximum(self.added, joins[self.edges].max(axis=1))
        self.dies = np.where((change < 0) & (change >= -NIGHTS), -change, NIGHTS + 1)

    def of(self, night: int) -> np.ndarray:
        return np.asarray(self.edges[(self.born <= night) & (night < self.dies)])

    def embed(self, night: int, out: Path, **options: Any) -> tuple[np.ndarray, float]:
        """By id, with zeros for absent nodes; and the seconds of the timed stages."""
        file = out.with_name(f"{night}.parquet")
        pd.DataFrame(self.of(night), columns=["source", "target"]).to_parquet(file)
        reports = sparkwalk.publish(file, out, **options).stages
        rows, vectors = pd.read_parquet(out / "embeddings"), np.zeros((self.nodes, 128), np.float32)
        vectors[rows["id"]] = np.stack(rows["vector"])
        return vectors, sum(report.seconds for report in reports if report.stage in TIMED)

    def hits(self, fitted: np.ndarray, scored: np.ndarray) -> np.ndarray:
        """For each node, its right labels, by a classifier that knows half the nodes of `fitted`."""
        rows = self.fitted_on & fitted.any(axis=1)
        mean = fitted[rows].mean(axis=0)
        scale = LENGTH / np.sqrt(fitted[rows].var(axis=0).sum())
        model = OneVsRestClassifier(LogisticRegression(tol=1e-3)).fit(
            (fitted[rows] - mean) * scale, self.labels[rows]
        )
        return np.asarray(
            (best_labels(model.decision_function((scored - mean) * scale), self.labels) & self.labels).sum(
                axis=1
            )
        )

    def f1(self, hits: np.ndarray, nodes: np.ndarray) -> float:
        return float(hits[nodes].sum() / self.labels[nodes].sum())

    def auc(self, night: int, vectors: np.ndarray) -> float:
        """Of the dot product, for the edges that came that night against random pairs."""
        came = np.asarray(self.edges[(self.born == night) & (night < self.dies)])
        pairs = np.concatenate(
            [came, np.random.default_rng(0).choice(np.unique(self.of(night)), (20_000, 2))]
        )
        return float(
            roc_auc_score(
                np.arange(len(pairs)) < len(came), (vectors[pairs[:, 0]] * vectors[pairs[:, 1]]).sum(axis=1)
            )
        )


def measure(dataset: Dataset, seed: int, nights: int) -> dict[tuple[str, int], float]:
    series, folder, figures = (
        Series(dataset, seed),
        WORK / "refresh" / dataset.name,
        dict[tuple[str, int], float](),
    )
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    first = warm = series.embed(0, folder / "warm", seed=seed)[0]
    for night in range(1, nights + 1):
        old, (warm, seconds) = (
            warm,
            series.embed(night, folder / "warm", seed=seed, warm_start=folder / "warm"),
        )
        if night not in (1, nights):
            continue
        cold, cold_seconds = series.embed(night, folder / "cold", seed=seed)
        at_first, before, now = (np.asarray(side.any(axis=1)) for side in (first, old, warm))
        both, new = before & now, now & ~at_first
        tested, original = both & ~series.fitted_on, both & ~series.fitted_on & at_first
        # New nodes are never fitted on, so that all of them can be scored.
        own = [series.hits(side * ~new[:, None], side) for side in (warm, cold)]
        cosines = (
            (old * warm).sum(axis=1)[both]
            / np.linalg.norm(old[both], axis=1)
            / np.linalg.norm(warm[both], axis=1)
        )
        named = {
            "Micro-F1 of the night before's classifier: change": series.f1(
                series.hits(old, warm) - series.hits(old, old), tested
            ),
            "the same for the first night's classifier": series.f1(
                series.hits(first, warm) - series.hits(first, first), original
            ),
            "median cosine with the night before": np.median(cosines),
            "old nodes' Micro-F1: warm − cold": series.f1(own[0] - own[1], original),
            "new nodes' Micro-F1: warm − cold": series.f1(own[0] - own[1], new),
            "added edges' AUC: warm − cold": series.auc(night, warm) - series.auc(night, cold),
            "time to start, walk, sample and train: warm ÷ cold": seconds / cold_seconds,
        }
        figures |= {(name, night): float(value) for name, value in named.items()}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=["blogcatalog", "pubmed"])
    for graph in parser.parse_args().graphs:
        seeds, rows = [measure(DATASETS[graph], seed, NIGHTS) for seed in range(1, 6)], defaultdict(list)
        for name, night in seeds[0]:
            rows[name].append(with_spread([figures[name, night] for figures in seeds]))
        table = markdown(
            [graph, "night 1", f"night {NIGHTS}"], [[name, *cells] for name, cells in rows.items()]
        )
        replace_section("refresh", graph, table)


if __name__ == "__main__":
    main()
