"""Skip-gram beside gensim: the same walks, the same splits, the same evaluator."""

import argparse
import tempfile
from collections.abc import Iterator

import numpy as np

from benchmarks.datasets import DATASETS, Dataset
from benchmarks.harness import headline_scores, markdown, peer_vectors, start, training_graph, with_spread
from benchmarks.peers import word2vec
from sparkwalk.cluster.machine import machine_cores
from sparkwalk.stages.pipeline import Inputs, learn
from sparkwalk.stages.run import Run
from sparkwalk.stages.walk import walk
from sparkwalk.store.graph import Graph
from sparkwalk.store.vectors import Vectors

GRAPHS = ["blogcatalog", "cora", "pubmed", "facebook", "astroph", "usair", "metabolic"]


def gensim_vectors(run: Run, graph: Graph) -> Vectors:
    walks = walk(run, graph)

    def compute() -> np.ndarray:
        with tempfile.NamedTemporaryFile(suffix=".txt") as corpus:
            np.savetxt(corpus.name, walks.read(range(walks.count)), "%d")
            model, _ = word2vec.train(corpus.name, machine_cores(), run.settings.run.seed, in_memory=True)
        matrix = np.zeros((graph.nodes, model.vector_size))
        matrix[list(map(int, model.wv.index_to_key))] = model.wv.vectors
        return matrix

    return peer_vectors(run, graph, ["gensim", walks.manifest.key], compute)


def measure(dataset: Dataset, kind: str, seed: int) -> Iterator[dict[str, float]]:
    """sparkwalk's figures, then gensim's."""
    run, inputs = start(dataset, walk=kind, seed=seed)
    graph, holdout = training_graph(run, inputs, dataset)
    for vectors in (learn(run, Inputs(graph)), gensim_vectors(run, graph)):
        yield headline_scores(run, vectors, dataset, holdout)


def rows(graphs: list[str], seeds: int) -> Iterator[list[str]]:
    for name in graphs:
        for kind in ("rw", "rlp-mhrw"):
            results = [list(measure(DATASETS[name], kind, seed)) for seed in range(1, seeds + 1)]
            for title in results[0][0]:
                ours, theirs = ([result[side][title] for result in results] for side in (0, 1))
                gains = np.subtract(ours, theirs)
                gain = f"{gains.mean():+.4f} ± {gains.std(ddof=1) / np.sqrt(seeds):.4f}"
                yield [name, kind, title, with_spread(ours), with_spread(theirs), gain]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    header = ["graph", "walk", "measure", "sparkwalk", "gensim", "paired gain ± standard error"]
    print(markdown(header, rows(arguments.graphs, arguments.seeds)))


if __name__ == "__main__":
    main()
