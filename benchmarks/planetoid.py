"""GeVI on the public Planetoid splits: Micro-F1, which is accuracy here, on val and on test."""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import sparkwalk
from benchmarks.datasets import DATA, WORK
from benchmarks.harness import markdown, with_spread

GRAPHS = ["cora", "citeseer", "pubmed"]
PARTS = ["val", "test"]


def files_of(graph: str) -> tuple[Path, dict[str, Path]]:
    """The edges, and the other inputs."""
    planetoid = DATA / "planetoid" / graph
    folder = DATA / graph if graph == "pubmed" else planetoid
    tables = {"features": folder / "features.tsv.gz", "labels": folder / "labels.tsv"}
    return folder / "edges.tsv.gz", tables | {"split": planetoid / "split.tsv"}


def rows(graphs: list[str], seeds: int) -> Iterator[list[str]]:
    """Seeds count from 1."""
    for graph in graphs:
        edges, tables = files_of(graph)
        for model, start in product(("gevi-v1", "gevi-v2"), ("graph", "random")):
            options: dict[str, Any] = {"model": model, "start": start, **tables}
            result = sparkwalk.evaluate_classes(
                edges, WORK / "planetoid" / graph, seed=1, repeats=seeds, **options
            )
            scores = [with_spread([own["micro_f1"][part] for own in result.repeats]) for part in PARTS]
            sizes = " / ".join(f"{result.data['split']['sizes'][part]:,}" for part in PARTS)
            yield [graph, model, start, *scores, sizes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    header = ["graph", "model", "start", *PARTS, "nodes scored"]
    print(markdown(header, rows(arguments.graphs, arguments.seeds)))


if __name__ == "__main__":
    main()
