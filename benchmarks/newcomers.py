"""What `encode` and `predict links --new` give 5% of the nodes that training left out, beside a full run."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import sparkwalk
from benchmarks.commands import scratch_folder
from benchmarks.datasets import DATASETS
from benchmarks.harness import markdown, replace_section, with_spread
from benchmarks.lists import list_scores

CASES = [
    ("cora", "skipgram"),
    ("cora", "gevi-v1"),
    ("cora", "gevi-v2"),
    ("pubmed", "skipgram"),
    ("facebook", "skipgram"),
]
NEW, HIDDEN = 0.05, 0.3


def table_of(file: Path, *columns: int) -> pd.DataFrame:
    table = pd.read_csv(file, sep=r"\s+", header=None, dtype=str, comment="#").iloc[:, list(columns)]
    return table[table.iloc[:, 0].str.isdecimal()].set_axis(range(len(columns)), axis=1).astype({0: int})


def trial(name: str, model: str, seed: int, folder: Path) -> list[float]:
    """Recall@10 and then any Micro-F1, each of the full run and of the new nodes' own way.

    Some of the new nodes' edges to old ones are hidden from both. Those that keep no such edge are scored by neither.
    """
    dataset, random = DATASETS[name], np.random.default_rng(seed)
    pairs = np.unique(np.sort(table_of(dataset.edges, 0, 1).to_numpy(int)), axis=0)
    nodes = np.unique(pairs)
    is_new = np.isin(pairs, random.choice(nodes, int(NEW * len(nodes)), replace=False))
    pairs = pd.DataFrame(np.where(is_new[:, 1:], pairs[:, ::-1], pairs), columns=["source", "target"])
    hidden, old = (is_new.sum(axis=1) == 1) & (random.random(len(pairs)) < HIDDEN), ~is_new.any(axis=1)
    arriving, known = pairs[~old & ~hidden], np.unique(pairs[old])
    served = arriving["source"][arriving["target"].isin(known)].unique()
    true = pairs[hidden & pairs["source"].isin(served) & pairs["target"].isin(known)]

    features: dict[str, Any] = {} if model == "skipgram" else {"features": dataset.features}
    full, part = (
        sparkwalk.embed(edges, folder / out, model=model, seed=seed, **features)
        for edges, out in ((pairs[~hidden], "full"), (pairs[old], "part"))
    )
    lists = [
        sparkwalk.predict_links(folder / "full", folder / "a", sources=served, targets=known),
        sparkwalk.predict_links(folder / "part", folder / "b", new=arriving, targets=known, **features),
    ]
    figures = [list_scores(own, true, 10)[0] for own in lists]
    if dataset.label_file:
        sparkwalk.encode(arriving, folder / "part", folder / "c", **features)
        labels = table_of(dataset.labels, 0, -1).set_index(0)[1]
        for before, after in ((full, full), (part, pd.read_parquet(folder / "c"))):
            train, test = (
                np.stack(own.set_index("id")["vector"][ids])
                for own, ids in ((before, known), (after, served))
            )
            figures.append(
                LogisticRegression(max_iter=500).fit(train, labels[known]).score(test, labels[served])
            )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1, 6))
    rows = []
    for name, model in CASES:
        figures = []
        for seed in parser.parse_args().seeds:
            with scratch_folder() as folder:
                figures.append(trial(name, model, seed, folder))
        rows.append([name, model, *map(with_spread, zip(*figures)), "", ""][:6])
    header = ["graph", "model", "recall@10, trained", "recall@10, new", "Micro-F1, trained", "Micro-F1, new"]
    replace_section("recommendations", "newcomers", markdown(header, rows))


if __name__ == "__main__":
    main()
