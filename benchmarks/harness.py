"""Put any method's vectors before sparkwalk's own evaluator."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from benchmarks.datasets import WORK, Dataset
from sparkwalk.stages.pipeline import Inputs
from sparkwalk.stages.recorded import request
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.vectors import Vectors, write_vectors


def start(dataset: Dataset, **options: Any) -> tuple[Run, Inputs]:
    features = dataset.features if options.get("model", "skipgram") != "skipgram" else None
    asked = request(dataset.edges, WORK / dataset.name, features=features, **dataset.options, **options)
    return asked.run, asked.inputs(record=False)


def peer_vectors(run: Run, graph: Graph, inputs: list[Any], compute: Callable[[], np.ndarray]) -> Vectors:
    """`compute` gives a row for each node number. Its result is kept as a stage, under `inputs`."""

    def build(folder: Location) -> tuple[Files, Facts]:
        matrix = compute().astype(np.float32)
        shards = [matrix[shard :: graph.shards] for shard in range(graph.shards)]
        names = [
            write_vectors(folder, shard, graph.ids(shard), rows, np.abs(rows).sum(axis=1) > 0)
            for shard, rows in enumerate(shards)
        ]
        return {"vectors": names}, {"dimensions": matrix.shape[1]}

    return Vectors(run.stage("peer", inputs, build), graph)


def with_spread(values: Sequence[float], digits: int = 3) -> str:
    spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{statistics.fmean(values):.{digits}f}{spread}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
