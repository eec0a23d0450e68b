"""Fit on all the labelled nodes, and give labels to the others."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from scipy.special import expit, softmax

from sparkwalk.cluster.tasks import read_files, stream_tasks
from sparkwalk.evaluation.classes import fit_on_all
from sparkwalk.kernels.runs import pieces
from sparkwalk.stages.labels import match_labels
from sparkwalk.stages.matching import FLOATS_PER_TASK, node_texts
from sparkwalk.stages.naming import in_ids
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Manifest
from sparkwalk.store.labels import Labels
from sparkwalk.store.vectors import Vectors

_SCORES_AT_ONCE = 2**22


def likely_labels(run: Run, vectors: Vectors, label_rows: Manifest, k: int | None) -> DataFrame:
    """`id, label, probability` for the trained nodes that have no label; in a bipartite graph, of a labelled side."""
    graph, labels = vectors.graph, match_labels(run, vectors.graph, label_rows)
    with run.step("fit"):
        model = fit_on_all(run, vectors, labels)

    def label(own: range) -> Iterator[dict[str, object]]:
        names = pa.array(labels.classes)
        for shard in own:
            matrix, trained = vectors.read(shard)
            rows = np.flatnonzero(trained)
            for run in pieces(len(rows), len(rows) * len(names), _SCORES_AT_ONCE):
                some = rows[run.start : run.stop]
                chances = probabilities(model.scores(matrix[some]), labels)
                row, column = np.nonzero(_chosen(chances, labels, k))
                yield {
                    "node": graph.nodes_of(shard)[some[row]],
                    "label": names.take(column),
                    "probability": chances[row, column],
                }

    runs = pieces(graph.shards, graph.nodes * vectors.dimensions, FLOATS_PER_TASK)
    rows = stream_tasks(run.spark, label, runs, "node int, label string, probability float")
    given = read_files(run.spark, label_rows.files("labels"), "id string")
    rows = rows.join(node_texts(run, graph).join(given, "id", "left_semi").hint("merge"), "node", "left_anti")
    named = in_ids(run, graph, rows, "node")
    if not graph.own_type:
        return named.selectExpr("node AS id", "label", "probability")
    named = named.where(named["node_side"].isin(labels.manifest.facts["sides"]))
    return named.selectExpr("node AS id", "node_side AS side", "label", "probability")


def probabilities(scores: np.ndarray, labels: Labels) -> np.ndarray:
    """A path is never likelier than its parent."""
    if not labels.multi_label:
        return np.asarray(softmax(scores, axis=1))
    chances, parents = expit(scores), np.array(labels.parents)
    for depth in range(2, labels.depths.max() + 1):
        level = labels.depths == depth
        chances[:, level] = np.minimum(chances[:, level], chances[:, parents[level]])
    return np.asarray(chances)


def _chosen(chances: np.ndarray, labels: Labels, k: int | None) -> np.ndarray:
    """The `k` likeliest. Without `k`: all that are likelier than not, and the best path, at every level of it."""
    if k:
        order = np.lexsort((np.broadcast_to(labels.depths, chances.shape), -chances))
        return np.asarray(np.argsort(order, axis=1) < k)
    chosen, rows, parents = chances > 0.5, np.arange(len(chances)), np.array(labels.parents)
    best = np.full(len(chances), -1)
    for _ in range(labels.depths.max()):
        children = parents == best[:, None]
        deeper = children.any(axis=1)
        rows, best = rows[deeper], np.where(children, chances[rows], -1).argmax(axis=1)[deeper]
        chosen[rows, best] = True
    return np.asarray(chosen)
