"""Fit on all the labelled nodes, and give labels to the others."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from scipy.special import expit, softmax

from sparkwalk.engine.base import FLOATS_PER_TASK
from sparkwalk.engine.rows import Rows, from_files, generated
from sparkwalk.engine.run import Run
from sparkwalk.features.labels import match_labels
from sparkwalk.kernels.runs import pieces
from sparkwalk.predict.classifier import fit_on, on_labelled
from sparkwalk.store.copies import IDS, LabelCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.ids import as_text
from sparkwalk.store.labels import Labels, Selection
from sparkwalk.store.vectors import Vectors

_SCORES_AT_ONCE = 2**22
_RULED_OUT = np.float32(1e6)


def likely_labels(run: Run, vectors: Vectors, copy: LabelCopy, k: int | None) -> Rows:
    """`id, label, probability` for the trained nodes that have no label, of the types that have labels."""
    graph, labels = vectors.graph, match_labels(run, vectors.graph, copy)
    with run.step("fit"):
        everyone = Selection(labels.labelled, 0, 0, range(labels.labelled))
        (model,) = on_labelled(run.engine, vectors, labels, [partial(fit_on, everyone, labels)])

    def label(own: range) -> Iterator[dict[str, object]]:
        names, allowed = pa.array(labels.classes), _classes_by_type(graph, labels)
        for shard in own:
            (matrix, trained), keys = vectors.read(shard), graph.keys_of(shard)
            types = graph.types_of(shard)
            rows = np.flatnonzero(trained)
            for run in pieces(len(rows), len(rows) * len(names), _SCORES_AT_ONCE):
                some = rows[run.start : run.stop]
                wanted = allowed[types[some]]
                chances = probabilities(model.scores(matrix[some]) - _RULED_OUT * ~wanted, labels)
                row, column = np.nonzero(_chosen(chances, labels, k) & wanted)
                chosen = keys.take(some[row])
                answer = {"label": names.take(column), "probability": chances[row, column]}
                yield {"key": as_text(chosen), **graph.ids.columns(chosen), **answer}

    schema = pa.schema([*graph.ids.fields(), ("label", pa.string()), ("probability", pa.float32())])
    runs = pieces(graph.shards, graph.nodes * vectors.dimensions, FLOATS_PER_TASK)
    rows = generated(label, runs, schema.append(pa.field("key", pa.string())))
    given = from_files(copy.files("labels"), IDS).select(key="id")
    return run.engine.join(rows, given, "key", "anti").select(*schema.names)


def _classes_by_type(graph: Graph, labels: Labels) -> np.ndarray:
    """For each type, the classes that it may get: its own. The two sides of a bipartite graph share theirs."""
    allowed = np.zeros((len(graph.ids.types) or 1, len(labels.classes)), bool)
    if graph.ids.named:
        nodes, marks = labels.read()
        row, column = marks.nonzero()
        allowed[graph.by_node(graph.types_of)[nodes[row]], column] = True
    else:
        allowed[[graph.ids.types.index(side) for side in labels.sides] or [0]] = True
    return allowed


def probabilities(scores: np.ndarray, labels: Labels) -> np.ndarray:
    """A path is never likelier than its parent."""
    if not labels.multi_label:
        return np.asarray(softmax(scores, axis=1))
    chances, parents = expit(scores), np.array(labels.parents)
    for depth in range(2, max(labels.depths) + 1):
        level = np.equal(labels.depths, depth)
        chances[:, level] = np.minimum(chances[:, level], chances[:, parents[level]])
    return np.asarray(chances)


def _chosen(chances: np.ndarray, labels: Labels, k: int | None) -> np.ndarray:
    """The `k` likeliest. Without `k`: all that are likelier than not, and the best path, at every level of it."""
    if k:
        order = np.lexsort((np.broadcast_to(labels.depths, chances.shape), -chances))
        return np.asarray(np.argsort(order, axis=1) < k)
    chosen, rows, parents = chances > 0.5, np.arange(len(chances)), np.array(labels.parents)
    best = np.full(len(chances), -1)
    for _ in range(max(labels.depths)):
        children = parents == best[:, None]
        deeper = children.any(axis=1)
        rows, best = rows[deeper], np.where(children, chances[rows], -1).argmax(axis=1)[deeper]
        chosen[rows, best] = True
    return np.asarray(chosen)
