"""sparkwalk, gensim and PecanPy in turn, on the same cores, with 10 plain walks of 80 from each node."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.datasets import DATASETS, ROOT, Dataset
from benchmarks.harness import markdown
from benchmarks.processes import measure
from sparkwalk.cluster.machine import machine_cores
from sparkwalk.stages.arguments import request
from sparkwalk.stages.walk import walk

PEERS = ROOT / ".venv-peers" / "bin"
WORD2VEC = ROOT / "benchmarks" / "word2vec.py"


def write_peer_inputs(out: Path, scratch: Path) -> None:
    """The graph and the very walks of a finished run."""
    asked = request(None, out)
    graph = asked.inputs(record=False).graph
    walks = walk(asked.run, graph)
    np.savetxt(scratch / "walks.txt", walks.read(range(walks.count)), "%d")
    np.savetxt(scratch / "trial.txt", walks.read(range(min(walks.count, 10_000))), "%d")
    with open(scratch / "edges.tsv", "w") as file:
        for edges in map(graph.adjacency, range(graph.shards)):
            pairs = np.column_stack([edges.nodes[edges.rows], edges.neighbour])
            np.savetxt(file, pairs[pairs[:, 0] < pairs[:, 1]], "%d", "\t")


def compare(dataset: Dataset, rounds: int, scratch: Path) -> None:
    cores = machine_cores()

    def embed(name: object) -> tuple[float, float, float]:
        command = ["embed", dataset.edges, scratch / str(name), "--walk", "rw", "--json"]
        ours = measure(sys.executable, "-m", "sparkwalk", *command)
        stages = {report["stage"]: report["seconds"] for report in json.loads(ours.output)["stages"]}
        return stages["sample"] + stages["train"], ours.seconds, ours.peak_gb

    def gensim(corpus: str, python: object, mode: str) -> float:
        return float(measure(python, WORD2VEC, scratch / corpus, cores, mode).output)

    embed("first")  # fills the compile cache
    write_peer_inputs(scratch / "first", scratch)
    setups = product([sys.executable, PEERS / "python"], ["memory", "file"])
    fastest = min(setups, key=lambda setup: gensim("trial.txt", *setup))

    taken = defaultdict(list)
    for number in range(rounds):
        ours = embed(number)
        files = ["--input", scratch / "edges.tsv", "--output", scratch / "pecanpy.npz"]
        pecanpy = measure(PEERS / "pecanpy", *files, "--mode", "FirstOrderUnweighted", "--workers", cores)
        taken["sampling and training (s)", "gensim"].append((ours[0], gensim("walks.txt", *fastest)))
        taken["whole command (s)", "PecanPy"].append((ours[1], pecanpy.seconds))
        taken["peak memory (GB)", "PecanPy"].append((ours[2], pecanpy.peak_gb))

    rows = []
    for (what, peer), pairs in taken.items():
        ratios = [theirs / ours for ours, theirs in pairs]
        medians = (f"{statistics.median(side):.1f}" for side in zip(*pairs))
        ratio = f"{statistics.median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})"
        rows.append([dataset.name, what, peer, *medians, ratio])
    print(markdown(["graph", "median", "peer", "sparkwalk", "the peer's", "peer ÷ sparkwalk"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=["blogcatalog"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    subprocess.run(["make", "--silent", "-C", ROOT, ".venv-peers/.ready"], check=True)
    for name in arguments.graphs:
        with tempfile.TemporaryDirectory() as scratch:
            compare(DATASETS[name], arguments.rounds, Path(scratch))


if __name__ == "__main__":
    main()
