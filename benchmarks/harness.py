"""Put any method's vectors before sparkwalk's own evaluator."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from benchmarks.datasets import ROOT, WORK, Dataset
from sparkwalk.evaluation.classes import by_ratio, score_classes, split
from sparkwalk.evaluation.holdout import Holdout, hold_out
from sparkwalk.evaluation.links import HIDDEN_SHARE, score_links
from sparkwalk.evaluation.results import Evaluation, Scores
from sparkwalk.stages.arguments import request
from sparkwalk.stages.labels import match_labels
from sparkwalk.stages.pipeline import Inputs
from sparkwalk.stages.read import read_labels
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.vectors import Vectors, VectorWriter

PAGES = ROOT / "docs" / "experiments"


def start(dataset: Dataset, **options: Any) -> tuple[Run, Inputs]:
    features = dataset.features if options.get("model", "skipgram") not in ("skipgram", "sdne") else None
    if options.get("model") == "hlane":
        options["labels"] = dataset.labels
    asked = request(dataset.edges, WORK / dataset.name, features=features, **dataset.options, **options)
    return asked.run, asked.inputs(record=False)


def peer_vectors(run: Run, graph: Graph, inputs: list[Any], compute: Callable[[], np.ndarray]) -> Vectors:
    """`compute` gives a row for each node number. Its result is kept as a stage, under `inputs`."""

    def build(folder: Location) -> tuple[Files, Facts]:
        matrix = compute().astype(np.float32)
        shards = [matrix[shard :: graph.shards] for shard in range(graph.shards)]
        names = [
            VectorWriter(folder, graph, "peer")(shard, rows, np.abs(rows).sum(axis=1) > 0)
            for shard, rows in enumerate(shards)
        ]
        return {"vectors": names}, {"dimensions": matrix.shape[1]}

    return Vectors(run.stage("peer", inputs, build), graph)


def class_scores(run: Run, vectors: Vectors, dataset: Dataset) -> Scores:
    """Means over the run's repeats, by train ratio."""
    settings, labels = (
        run.settings.evaluate,
        match_labels(run, vectors.graph, read_labels(run, dataset.labels)),
    )
    ratios, seed = settings.train_ratio or (0.5,), run.settings.run.seed
    splits = [
        split(labels.count, ratio, seed, repeat)
        for repeat in range(settings.repeats or 10)
        for ratio in ratios
    ]
    return Evaluation("classes", by_ratio(score_classes(run, vectors, labels, splits), ratios), {}, {}).means


def training_graph(run: Run, inputs: Inputs, dataset: Dataset) -> tuple[Graph, Holdout | None]:
    """With no labels to score, half the edges are hidden."""
    holdout = None if dataset.label_file else hold_out(run, inputs.graph, HIDDEN_SHARE, 0)
    return holdout.kept(run) if holdout else inputs.graph, holdout


def headline_scores(
    run: Run, vectors: Vectors, dataset: Dataset, holdout: Holdout | None
) -> dict[str, float]:
    """AUC on the holdout, if there is one; else F1 at 50% labelled."""
    if holdout:
        areas = score_links(run, holdout, vectors)[0]["auc"]
        return {"best AUC": max(areas.values()), "Hadamard AUC": areas["hadamard"]}
    scores = class_scores(run, vectors, dataset)
    return {"Micro-F1": scores["micro_f1"]["0.5"], "Macro-F1": scores["macro_f1"]["0.5"]}


def with_spread(values: Sequence[float], digits: int = 3) -> str:
    spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{statistics.fmean(values):.{digits}f}{spread}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def replace_section(page: str, name: str, text: str) -> None:
    """A page's own words stay; only what lies between two marks is replaced."""
    print(text, flush=True)
    file, mark = PAGES / f"{page}.md", f"<!-- {name} -->"
    before, _, after = file.read_text(encoding="utf-8").split(mark)
    file.write_text(f"{before}{mark}\n{text}\n{mark}{after}", encoding="utf-8")
