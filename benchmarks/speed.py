"""sparkwalk and its peers in turn, on the same cores and with the same walk budget: time, memory and quality."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.datasets import DATASETS, ROOT, WORK, Dataset
from benchmarks.harness import headline_scores, markdown, peer_vectors, start, with_spread
from benchmarks.peers.trial import Trial
from benchmarks.processes import measure
from benchmarks.synthetic import power_law
from sparkwalk.cluster.machine import machine_cores
from sparkwalk.evaluation.holdout import hold_out
from sparkwalk.evaluation.links import HIDDEN_SHARE
from sparkwalk.stages.walk import walk
from sparkwalk.store.location import unique

PEERS = ROOT / ".venv-peers" / "bin"
GENERATED_NODES = 300_000


class Result(NamedTuple):
    training: float | None
    whole: float
    peak_gb: float
    scores: dict[str, float]


class Contest:
    """One graph, as files for all sides. With no labels to score, half its edges are hidden from them."""

    def __init__(self, name: str) -> None:
        if name == "generated":
            edges, labels = map(str, power_law(WORK / "scale", GENERATED_NODES))
            self.dataset = Dataset(name, edges, labels, options={"walks_per_node": 2, "walk_length": 20})
        else:
            self.dataset = DATASETS[name]
        self.run, inputs = start(self.dataset, walk="rw", seed=1)
        self.holdout = None if self.dataset.label_file else hold_out(self.run, inputs.graph, HIDDEN_SHARE, 0)
        self.graph = self.holdout.kept(self.run) if self.holdout else inputs.graph

        self.folder, budget = WORK / "speed" / name, self.run.settings.walk
        self.trial = Trial(str(self.folder), machine_cores(), budget.per_node, budget.length, 1)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        with open(self.folder / "edges.tsv", "w") as file:
            for shard in map(self.graph.adjacency, range(self.graph.shards)):
                pairs = np.column_stack([shard.nodes[shard.rows], shard.neighbour])
                np.savetxt(file, pairs[pairs[:, 0] < pairs[:, 1]], "%d", "\t")

    def peer(self, python: object, module: str, *arguments: object) -> list[object]:
        return [python, "-m", f"benchmarks.peers.{module}", json.dumps(self.trial), *arguments]

    def sparkwalk(self, seed: int, config: Path | None = None) -> Result:
        out, trial = self.folder / unique(), self.trial
        budget = ["--walks-per-node", trial.walks_per_node, "--walk-length", trial.walk_length]
        command = ["embed", trial.file("edges.tsv"), out, "--seed", seed]
        command += ["--config", config] if config else ["--walk", "rw", *budget]
        taken = measure(sys.executable, "-m", "sparkwalk", *command, "--json")
        stages = {report["stage"]: report["seconds"] for report in json.loads(taken.output)["stages"]}
        rows = pd.read_parquet(out / "embeddings")
        scores = self._score(rows["id"], np.stack(rows["vector"]))
        return Result(stages["sample"] + stages["train"], taken.seconds, taken.peak_gb, scores)

    def other(self, name: str, seed: int, limit: float | None) -> Result:
        self.trial = trial = self.trial._replace(seed=seed)
        pecanpy = {
            "--input": trial.file("edges.tsv"),
            "--output": trial.file("vectors.npz"),
            "--mode": "FirstOrderUnweighted",
            "--num-walks": trial.walks_per_node,
            "--walk-length": trial.walk_length - 1,  # it does not count the start
            "--workers": trial.cores,
            "--random_state": seed,
        }
        commands: dict[str, Callable[[], list[object]]] = {
            "gensim": lambda: self.peer(self._gensim[0], "word2vec", self._corpus, self._gensim[1]),
            "PecanPy": lambda: [PEERS / "pecanpy", *(word for option in pecanpy.items() for word in option)],
            "GRAPE": lambda: self.peer(PEERS / "python", "grape"),
            "MLlib": lambda: self.peer(sys.executable, "spark", "mllib", self._corpus),
            "GraphFrames": lambda: self.peer(sys.executable, "spark", "graphframes"),
        }
        taken = measure(*commands[name](), limit=None if name in ("gensim", "PecanPy") else limit)
        if taken.stopped:
            return Result(None, taken.seconds, taken.peak_gb, {})
        left = np.load(trial.file("vectors.npz"))
        training = float(left["seconds"]) if "seconds" in left else None
        return Result(training, taken.seconds, taken.peak_gb, self._score(left["IDs"], left["data"]))

    @cached_property
    def _corpus(self) -> str:
        """The file of sparkwalk's walks, for the peers that make none."""
        walks = walk(self.run, self.graph)
        for name, count in (("walks.txt", walks.count), ("few.txt", 400_000 // walks.length)):
            np.savetxt(self.folder / name, walks.read(range(min(count, walks.count))), "%d")
        return "walks.txt"

    @cached_property
    def _gensim(self) -> tuple[object, str]:
        """Its fastest environment and input mode."""

        def seconds(setup: tuple[object, str]) -> float:
            measure(*self.peer(setup[0], "word2vec", "few.txt", setup[1]))
            return float(np.load(self.trial.file("vectors.npz"))["seconds"])

        assert self._corpus
        return min(product([sys.executable, PEERS / "python"], ["memory", "file"]), key=seconds)

    def _score(self, ids: np.ndarray, rows: np.ndarray) -> dict[str, float]:
        matrix = np.zeros((self.graph.nodes, rows.shape[1]), np.float32)
        matrix[np.asarray(ids, int)] = rows
        vectors = peer_vectors(self.run, self.graph, [unique()], lambda: matrix)
        return headline_scores(self.run, vectors, self.dataset, self.holdout)


def table(graph: str, results: dict[str, list[Result]]) -> str:
    ours = results["sparkwalk"]

    def seconds(own: list[Result], field: str) -> str:
        times = [getattr(result, field) for result in own]
        if None in times:
            return ""
        ratios = sorted(time / getattr(result, field) for time, result in zip(times, ours))
        ratio = f"{statistics.median(ratios):.1f}×" + f", {ratios[0]:.1f} to {ratios[-1]:.1f}" * (
            len(own) > 1
        )
        return f"{statistics.median(times):.1f}" + f" ({ratio})" * (own is not ours and len(own) == len(ours))

    rows = []
    for name, own in results.items():
        finished = all(result.scores for result in own)
        quality = [
            with_spread([each.scores[key] for each in own]) if finished else "" for key in ours[0].scores
        ]
        whole = "stopped at " * (not finished) + seconds(own, "whole")
        rows.append(
            [name, seconds(own, "training"), whole, f"{max(each.peak_gb for each in own):.1f}", *quality]
        )
    return markdown([graph, "training (s)", "whole command (s)", "peak memory (GB)", *ours[0].scores], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=["blogcatalog", "astroph", "twitter", "generated"])
    parser.add_argument("--peers", nargs="*", default=["gensim", "PecanPy", "GRAPE", "MLlib", "GraphFrames"])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument(
        "--patience", type=float, help="Stop GRAPE and Spark's two at this multiple of our time."
    )
    parser.add_argument("--config", type=Path, help="Also run sparkwalk with these settings, for five seeds.")
    arguments = parser.parse_args()
    subprocess.run(["make", "--silent", ".venv-peers/.ready", ".venv/ivy/.ready"], check=True)
    for name in arguments.graphs:
        contest, results = Contest(name), dict[str, list[Result]]()
        for seed in range(1, arguments.rounds + 1):
            results.setdefault("sparkwalk", []).append(ours := contest.sparkwalk(seed))
            for peer in arguments.peers:
                limit = arguments.patience and arguments.patience * ours.whole
                results.setdefault(peer, []).append(contest.other(peer, seed, limit))
                print(peer, results[peer][-1], file=sys.stderr, flush=True)
        if arguments.config:
            title = f"sparkwalk, {arguments.config.name}"
            results[title] = [contest.sparkwalk(seed, arguments.config) for seed in range(1, 6)]
        print(table(name, results), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
