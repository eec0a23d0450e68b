"""The tables of docs/experiments/recommendations.md."""

import argparse
import json
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

import sparkwalk
from benchmarks.commands import scratch_folder
from benchmarks.datasets import DATA, DATASETS, WORK
from benchmarks.harness import markdown, ratio_of, replace_section, with_spread
from benchmarks.lists import GRIDS, Trial, list_scores, peer_lists, split_in_time
from benchmarks.processes import measure

SEEDS = range(1, 6)
GRAPHS = ["cora", "pubmed", "blogcatalog", "astroph", "facebook", "twitter", "com_dblp"]
GOWALLA, GOWALLA_TEST = (DATA / "gowalla" / f"{part}.tsv.gz" for part in ("train", "test"))
GOWALLA_ALS: Trial = {"model": "als", "factors": 128, "regularization": 1, "alpha": 20}
LATEST = 0.15

Figures = list[tuple[float, float]]
"""Recall and NDCG, for each seed."""


def kept(name: str, compute: Callable[[], Any]) -> Any:
    """So that an interrupted run goes on. Delete the folder after an edit."""
    file = WORK / "recommend" / f"{name}.json"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(compute()))
    return json.loads(file.read_text())


def evaluated(name: str, edges: Any, k: int, **options: Any) -> dict[str, Figures]:
    """The ranker's and the baselines', by `evaluate ranking`."""

    def scores(seed: int) -> dict[str, Any]:
        with scratch_folder() as folder:
            return sparkwalk.evaluate_ranking(edges, folder / "out", seed=seed, **options).means

    results = [kept(f"{name}-{seed}", lambda seed=seed: scores(seed)) for seed in SEEDS]  # type: ignore[misc]
    sides = {"sparkwalk": results}
    sides |= {own: [result["baselines"][own] for result in results] for own in results[0]["baselines"]}
    return {
        title.replace("_", " "): [(one["recall_at"][str(k)], one["ndcg_at"][str(k)]) for one in own]
        for title, own in sides.items()
    }


def rows_of(sides: dict[str, Figures], *titles: str) -> Iterator[list[str]]:
    for name, figures in sides.items():
        yield [*titles, name, *map(with_spread, zip(*figures))]


def graphs() -> str:
    rows, gains = [], []
    for name in GRAPHS:
        sides = evaluated(name, DATASETS[name].edges, 10)
        recalls = {title: [recall for recall, _ in own] for title, own in sides.items()}
        gains.append(
            statistics.fmean(recalls["sparkwalk"]) / statistics.fmean(recalls["resource allocation"]) - 1
        )
        rows.append([name, *map(with_spread, recalls.values()), f"{gains[-1]:+.0%}"])
    mean = ["mean", *[""] * len(recalls), f"{statistics.fmean(gains):+.0%}"]
    return markdown(["recall@10", *recalls, "over resource allocation"], [*rows, mean])


def gowalla() -> str:
    sides, true = evaluated("gowalla", GOWALLA, 20, test=GOWALLA_TEST, bipartite=True), _gowalla_test()

    def peer(trial: Trial, seeds: range) -> Figures:
        return [list_scores(peer_lists(GOWALLA, [trial], 20, seed)[1][0], true, 20) for seed in seeds]

    sides["ALS"] = kept("gowalla-als", lambda: peer(GOWALLA_ALS, SEEDS))
    sides["item-kNN"] = kept("gowalla-knn", lambda: peer({"model": "cosine", "K": 100}, SEEDS[:1]))
    return markdown(["gowalla", "recall@20", "NDCG@20"], rows_of(sides))


def timed() -> str:
    shop = pd.read_csv(
        DATA / "amazon_shop" / "ratings.tsv.gz",
        sep="\t",
        header=0,
        names=["source", "target", "weight", "time"],
    )
    moment = shop["time"].quantile(1 - LATEST, interpolation="higher")
    sides = evaluated("shop", shop, 10, bipartite=True, time="time", split_at=moment)
    for name, grid in GRIDS.items():
        trial, sides[name] = kept(f"shop-{name}", lambda grid=grid: _tuned(shop, moment, grid))  # type: ignore[misc]
        print(name, "was tuned to", trial, file=sys.stderr)
    messages, options = (
        DATA / "collegemsg" / "messages.tsv.gz",
        {"time": "time", "split_at": f"{1 - LATEST:.0%}"},
    )
    rows = [
        *rows_of(sides, "amazon_shop"),
        *rows_of(evaluated("college", messages, 10, **options), "collegemsg"),
        *rows_of(
            evaluated("college-directed", messages, 10, directed=True, **options), "collegemsg, directed"
        ),
    ]
    return markdown(["graph", "ranked by", "recall@10", "NDCG@10"], rows)


def race(rounds: int = 3) -> str:
    """Whole commands: from the same file to each user's 20 best in Parquet."""
    ours, theirs, true = [], [], _gowalla_test()
    for seed in range(rounds + 1):  # the first only compiles, and fills the caches
        with scratch_folder() as folder:
            commands = [
                ["embed", GOWALLA, folder / "out", "--bipartite", "--seed", seed],
                ["predict", "links", folder / "out", folder / "links", "-k", 20],
            ]
            ours.append([measure(sys.executable, "-m", "sparkwalk", *own).seconds for own in commands])
            lists = pd.read_parquet(folder / "links")
            shutil.rmtree(folder / "out")
        taken, (their_lists,) = peer_lists(GOWALLA, [GOWALLA_ALS], 20, seed)
        theirs.append(taken.seconds)
    embed, predict = np.median(ours[1:], axis=0)
    own = [f"{embed:.1f} + {predict:.1f}", ratio_of(np.sum(ours[1:], axis=1).tolist(), theirs[1:])]
    rows = [
        ["`embed` and `predict links`", *own, f"{list_scores(lists, true, 20)[0]:.3f}"],
        ["ALS", f"{np.median(theirs[1:]):.1f}", "", f"{list_scores(their_lists, true, 20)[0]:.3f}"],
    ]
    return markdown(["gowalla", "seconds", "÷ ALS's", "recall@20 of the last round"], rows)


def _gowalla_test() -> pd.DataFrame:
    return pd.read_csv(GOWALLA_TEST, sep="\t", header=0, names=["source", "target"])


def _tuned(rows: pd.DataFrame, moment: float, grid: list[Trial]) -> tuple[Trial, Figures]:
    """The trial with the best recall on the latest of the training rows, and its figures on the test."""
    train, test = split_in_time(rows, moment)
    inner, validation = split_in_time(train, train["time"].quantile(1 - LATEST))
    with scratch_folder() as folder:
        inner.to_parquet(file := folder / "rows.parquet")
        recalls = [list_scores(own, validation, 10)[0] for own in peer_lists(file, grid, 10, 0)[1]]
        best = grid[int(np.argmax(recalls))]
        train.to_parquet(file)
        return best, [list_scores(peer_lists(file, [best], 10, seed)[1][0], test, 10) for seed in SEEDS]


def main() -> None:
    parts = {part.__name__: part for part in (gowalla, timed, graphs, race)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"Any of {', '.join(parts)}.")
    for name in parser.parse_args().parts:
        replace_section("recommendations", name, parts[name]())


if __name__ == "__main__":
    main()
