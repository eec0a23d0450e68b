"""Recall@10 and NDCG@10 on two bipartite graphs, beside ranking by popularity."""

from typing import Any

import sparkwalk
from benchmarks.datasets import DATASETS, WORK
from benchmarks.harness import markdown, replace_section, with_spread
from benchmarks.synthetic import shop

SEEDS = range(1, 6)


def rows(title: str, results: list[Any]) -> list[list[str]]:
    sides = {"cosine": results, "popularity": [result["baselines"]["popularity"] for result in results]}
    return [
        [
            title,
            name,
            *(with_spread([scores[key]["10"] for scores in own]) for key in ("recall_at", "ndcg_at")),
        ]
        for name, own in sides.items()
    ]


def main() -> None:
    folder, timed = WORK / "recommend", {"time": "bought", "split_at": "2025-10-01"}
    shops = [
        sparkwalk.evaluate_ranking(
            shop(folder / "shop.parquet", seed), folder / "shop", bipartite=True, seed=seed, **timed
        )
        for seed in SEEDS
    ]
    groups = [
        sparkwalk.evaluate_ranking(
            DATASETS["blogcatalog"].labels, folder / "groups", bipartite=True, seed=seed
        )
        for seed in SEEDS
    ]
    table = rows("shop, from October on", shops) + rows("blogcatalog's groups, 15% hidden", groups)
    replace_section(
        "recommendations", "recommend", markdown(["graph", "ranked by", "recall@10", "NDCG@10"], table)
    )


if __name__ == "__main__":
    main()
