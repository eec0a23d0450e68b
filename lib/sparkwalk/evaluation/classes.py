"""Node classification: fit on some labelled nodes' vectors, and score the labels of others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from sparkwalk.errors import InputError
from sparkwalk.evaluation import f1, logistic
from sparkwalk.evaluation.results import Scores
from sparkwalk.evaluation.sums import BATCH_ROWS, TASK_BYTES, Batch, Examples, run_experiments
from sparkwalk.kernels.runs import pieces
from sparkwalk.stages.run import Run
from sparkwalk.store.labels import Labels, Selection
from sparkwalk.store.vectors import Vectors

R = TypeVar("R")


@dataclass(frozen=True)
class _Part:
    index: np.ndarray
    """Each node's place among all the labelled ones."""
    vectors: np.ndarray
    labels: sparse.csr_matrix


class Split(NamedTuple):
    training: Selection
    test: Selection


def split(count: int, ratio: float, seed: int, repeat: int) -> Split:
    """Up to a half, every ratio meets the same test nodes."""
    training = int(count * ratio + 1e-9)
    if not 0 < training < count:
        raise InputError(
            f"--train-ratio {ratio} of {count} labelled nodes leaves none to train on. Raise it."
        )
    return Split(
        *(
            Selection(count, seed, repeat, places)
            for places in (range(training), range(max(training, count // 2), count))
        )
    )


def score_classes(run: Run, vectors: Vectors, labels: Labels, splits: list[Split]) -> list[dict[str, float]]:
    return _run(run, vectors, labels, [partial(_experiment, labels, one) for one in splits])


def fit_on_all(run: Run, vectors: Vectors, labels: Labels) -> logistic.Linear:
    def fit(examples: Examples[_Part]) -> logistic.Linear:
        everyone = Selection(labels.count, 0, 0, range(labels.count))
        return logistic.fit(examples(partial(_batches, everyone)), softmax=not labels.multi_label)

    return _run(run, vectors, labels, [fit])[0]


def _run(
    run: Run, vectors: Vectors, labels: Labels, experiments: Sequence[Callable[[Examples[_Part]], R]]
) -> list[R]:
    size = labels.count * (4 * vectors.dimensions + len(labels.classes))
    parts = [
        partial(_load, vectors, labels, own) for own in pieces(vectors.graph.shards, size, TASK_BYTES / 4)
    ]
    return run_experiments(run.spark, parts, size, experiments)


def by_ratio(results: list[dict[str, float]], ratios: Sequence[float]) -> list[Scores]:
    """From results that run through the ratios for each repeat: for each repeat, each measure by ratio."""
    repeats = (results[first : first + len(ratios)] for first in range(0, len(results), len(ratios)))
    return [
        {name: {str(ratio): measures[name] for ratio, measures in zip(ratios, own)} for name in own[0]}
        for own in repeats
    ]


def _experiment(labels: Labels, nodes: Split, examples: Examples[_Part]) -> dict[str, float]:
    training, test = (examples(partial(_batches, selection)) for selection in nodes)
    model = logistic.fit(training, softmax=not labels.multi_label)
    levels = [labels.depths == depth for depth in range(1, labels.depths.max() + 1)]

    def counts(features: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, ...]:
        scores, commonest = model.scores(features), np.broadcast_to(model.shares, truth.shape)
        # At a level, a node with no label there is given none, and so does not count.
        rankings = [
            (scores, truth),
            (commonest, truth),
            *((scores[:, level], truth[:, level]) for level in levels),
        ]
        return f1.count(scores > 0, truth), *(
            f1.count(f1.best_labels(*ranking), ranking[1]) for ranking in rankings
        )

    thresholded, measures, commonest, *by_level = (
        f1.summarise(total, labels.multi_label) for total in test(counts)
    )
    if len(by_level) > 1:
        measures |= {f"level_{depth}_micro_f1": level["micro_f1"] for depth, level in enumerate(by_level, 1)}
    if labels.multi_label:
        measures |= {f"threshold_{name}": value for name, value in thresholded.items()}
    return measures | {f"baseline_{name}": commonest[name] for name in ("micro_f1", "macro_f1")}


def _batches(selection: Selection, part: _Part) -> Iterator[Batch]:
    rows = np.flatnonzero(selection.holds(part.index))
    for first in range(0, len(rows), BATCH_ROWS):
        batch = rows[first : first + BATCH_ROWS]
        yield part.vectors[batch], part.labels[batch].toarray()


def _load(vectors: Vectors, labels: Labels, own: range) -> _Part:
    nodes, marks = labels.read()
    rows, shards = np.divmod(nodes, vectors.graph.shards)
    index = [np.flatnonzero(shards == shard) for shard in own]
    matrix = np.concatenate([vectors.read(shard)[0][rows[chosen]] for shard, chosen in zip(own, index)])
    return _Part(np.concatenate(index), matrix, marks[np.concatenate(index)])
