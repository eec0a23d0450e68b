"""How soon `sparkwalk.open` answers, and how well, beside gensim and a NumPy product on the same vectors."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from gensim.models import KeyedVectors

import sparkwalk
from benchmarks.datasets import DATASETS, WORK, generated
from benchmarks.harness import markdown
from benchmarks.processes import measure

K = 10
_STARTS = 3
_PEER_QUERIES = 100
_NEW_EDGES = 5

_NEW_PROCESS = """
import json, sys, time
start = time.perf_counter()
{opening}
opened = time.perf_counter() - start
{query}
print(json.dumps([opened, time.perf_counter() - start]))
"""
_OPEN = "import sparkwalk; model = sparkwalk.open(sys.argv[1])"
_LOAD = "from gensim.models import KeyedVectors; model = KeyedVectors.load(sys.argv[1], mmap='r')"


def published(name: str) -> Path:
    """The run of `benchmarks.scale` serves for the million."""
    if name == "million":
        dataset, out = generated(name, 10**6), WORK / "scale" / "run-1000000"
    else:
        dataset, out = DATASETS[name], WORK / "lookups" / name
    if not (out / "published.json").exists():
        sparkwalk.publish(dataset.edges, out, **dataset.options)
    return out


def from_cold(opening: str, query: str, place: Path) -> list[str]:
    """Median seconds in a new process, imports included: until it is open, and until the first answer."""
    code = _NEW_PROCESS.format(opening=opening, query=query)
    runs = [json.loads(measure(sys.executable, "-c", code, place).output) for _ in range(_STARTS)]
    return [f"{statistics.median(own):.2f}" for own in zip(*runs)]


def timed(ask: Callable[[Any], Any], queries: Sequence[Any]) -> tuple[float, list[str], list[Any]]:
    """The seconds of a first call; then, one query at a time, the median and 95th percentile in ms, and the answers."""
    seconds, answers = [], []
    for query in [queries[0], *queries]:
        start = time.perf_counter()
        answers.append(ask(query))
        seconds.append(time.perf_counter() - start)
    return seconds[0], [f"{own:.2f}" for own in 1000 * np.percentile(seconds[1:], [50, 95])], answers[1:]


def rows(name: str, count: int) -> list[list[str]]:
    """The peers and the truth come from `OUT/embeddings`, and not through the open model."""
    out = published(name)
    table = pd.read_parquet(out / "embeddings").query("trained")
    ids, matrix = pd.Index(table["id"]), np.stack(table.pop("vector"))
    gensim = KeyedVectors(matrix.shape[1])
    gensim.add_vectors(list(map(str, ids)), matrix)
    (saved := WORK / "lookups" / f"{name}.kv").parent.mkdir(parents=True, exist_ok=True)
    gensim.save(str(saved))
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    queries = np.random.default_rng(0).choice(ids, min(count, len(ids)), replace=False).tolist()
    few, first = queries[:_PEER_QUERIES], queries[0]

    def exactly(query: Any) -> Any:
        scores = matrix @ matrix[ids.get_loc(query)]
        scores[ids.get_loc(query)] = -np.inf
        best = np.argpartition(scores, -K)[-K:]
        return ids[best[np.argsort(-scores[best])]]

    def cosines(query: Any, others: Any) -> np.ndarray:
        return np.asarray(matrix[ids.get_indexer(others)] @ matrix[ids.get_loc(query)])

    tenth = [cosines(query, exactly(query)).min() for query in queries]

    def recall(answers: list[Any]) -> str:
        """A node that ties with the tenth counts."""
        hits = [
            (cosines(query, own) >= least - 1e-6).sum() for query, own, least in zip(queries, answers, tenth)
        ]
        return f"{np.mean(hits) / K:.3f}"

    def line(
        title: str, ask: Callable[[Any], Any], asked: list[Any], cold: list[str], judged: bool
    ) -> list[str]:
        building, times, answers = timed(ask, asked)
        return [name, title, f"{building:.1f}", *cold, *times, recall(answers) if judged else ""]

    start = time.perf_counter()
    model = sparkwalk.open(out)
    found = [[name, "`open`", f"{time.perf_counter() - start:.1f}", *[""] * 5]]
    new_id = "new" if isinstance(first, str) else -1
    asks: dict[str, Callable[[Any], Any]] = {
        "vectors": lambda query: model.vectors([query]),
        "similar": lambda query: model.similar([query], K)["neighbour"],
        "recommend": lambda query: model.recommend([query], K),
    }
    for call, ask in asks.items():
        found.append(line(f"`{call}`", ask, queries, ["", ""], call == "similar"))
        found[-1][3:5] = from_cold(_OPEN, f"model.{call}([{first!r}])", out)
    newcomers = [[(new_id, own) for own in queries[at : at + _NEW_EDGES]] for at in range(len(few))]
    found.append(
        line("`recommend(edges=…)`", lambda edges: model.recommend(edges=edges), newcomers, ["", ""], False)
    )

    def by_gensim(query: Any) -> Any:
        return [type(first)(key) for key, _ in gensim.most_similar(str(query), topn=K)]

    cold = from_cold(_LOAD, f"model.most_similar({str(first)!r})", saved)
    found.append(line("gensim's `most_similar`", by_gensim, few, cold, True))
    found.append(line("a NumPy product", exactly, few, ["", ""], True))
    for file in saved.parent.glob(f"{saved.name}*"):
        file.unlink()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "graphs", nargs="*", default=["pubmed", "million"], help="`million`, or public graphs"
    )
    parser.add_argument("--queries", type=int, default=500)
    options = parser.parse_args()
    header = [
        "graph",
        "call",
        "first use, s",
        "open, s",
        "first answer, s",
        "median, ms",
        "95%, ms",
        f"recall@{K}",
    ]
    print(markdown(header, [row for name in options.graphs for row in rows(name, options.queries)]))
    print(
        "First use includes building whatever OUT lacks. Open and first answer are those of a later, new process."
    )


if __name__ == "__main__":
    main()
