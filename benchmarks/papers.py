"""Rebuild a paper's experiment from its file in conf/papers, as tables and a chart in docs/experiments."""

import argparse
import gzip
import re
import statistics
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.datasets import DATASETS, ROOT, WORK, Dataset
from benchmarks.figures import Results, present
from benchmarks.harness import start
from benchmarks.methods import baseline
from sparkwalk.evaluation.classes import score_classes
from sparkwalk.evaluation.holdout import hold_out
from sparkwalk.evaluation.links import HIDDEN_SHARE, score_links
from sparkwalk.kernels.random import stream
from sparkwalk.kernels.walks import walk
from sparkwalk.stages.labels import match_labels
from sparkwalk.stages.pipeline import learn
from sparkwalk.stages.read import read_labels
from sparkwalk.stages.replica import replicate
from sparkwalk.stages.run import Run
from sparkwalk.store.graph import Graph

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def measure(
    protocol: str, dataset: Dataset, method: dict[str, Any], seed: int
) -> dict[str, dict[str, float]]:
    """`method` holds settings, and perhaps `baseline` (its name) or `drop_features` (a share of their rows)."""
    options = dict(method)
    name = options.pop("baseline", None)
    if share := options.pop("drop_features", 0):
        dataset = without_some_features(dataset, share, seed)
    run, inputs = start(dataset, seed=seed, **options)
    holdout = hold_out(run, inputs.graph, HIDDEN_SHARE, 0) if protocol == "links" else None
    graph = holdout.kept(run) if holdout else inputs.graph
    vectors = baseline(name, dataset, run, graph) if name else learn(run, graph, inputs.features)
    if holdout:
        return score_links(run, holdout, vectors) | (
            {} if name else {"time": {"walks (ms)": walk_time(run, graph)}}
        )
    labels = match_labels(run, graph, read_labels(run, dataset.labels))
    repeats = score_classes(run, vectors, labels, run.settings.evaluate.repeats or 1)
    return {
        key: {ratio: statistics.fmean(scores[key][ratio] for scores in repeats) for ratio in by_ratio}
        for key, by_ratio in repeats[0].items()
    }


def walk_time(run: Run, graph: Graph) -> float:
    """Of the kernel, on one core; the best of three."""
    settings, times = run.settings.walk, []
    steps, count = replicate(graph, str(settings.kind)), graph.linked * settings.per_node
    for _ in range(3):
        before = time.thread_time()
        walk(steps, graph.linked, 0, count, settings.length, settings.p, settings.q, stream(0))
        times.append(time.thread_time() - before)
    return 1000 * min(times)


def without_some_features(dataset: Dataset, share: float, seed: int) -> Dataset:
    """For a gzipped file with a line for each node."""
    lines = gzip.decompress(dataset.features.read_bytes()).splitlines(keepends=True)
    kept = np.random.default_rng(seed).permutation(len(lines))[round(share * len(lines)) :]
    file = WORK / f"{share}-{seed}-{dataset.features.stem}"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(b"".join(lines[index] for index in kept))
    return replace(dataset, feature_file=str(file))


def rebuild(file: Path) -> None:
    experiment = tomllib.loads(file.read_text(encoding="utf-8"))
    results: Results = {
        graph: {
            title: [
                measure(
                    experiment["protocol"], DATASETS[graph], experiment.get("settings", {}) | method, seed
                )
                for seed in range(1, experiment["seeds"] + 1)
            ]
            for title, method in experiment["methods"].items()
        }
        for graph in experiment["graphs"]
    }
    page = ROOT / "docs" / "experiments" / f"{experiment.get('page', file.stem)}.md"
    tables = present(experiment["protocol"], results, page.with_name(f"{file.stem}.png"))
    print(tables)
    # The page's own words stay; only what lies between this experiment's marks is replaced.
    mark = f"<!-- {file.name} -->"
    text = re.sub(
        f"{mark}.*{mark}", lambda _: f"{mark}\n{tables}\n{mark}", page.read_text(encoding="utf-8"), flags=re.S
    )
    page.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, default=sorted((ROOT / "conf" / "papers").glob("*.toml"))
    )
    for file in parser.parse_args().files:
        rebuild(file)


if __name__ == "__main__":
    main()
