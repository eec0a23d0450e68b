"""Node classification: fit on some labelled nodes' vectors, and score the labels of others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from sparkwalk.errors import InputError
from sparkwalk.evaluation import f1, logistic
from sparkwalk.evaluation.results import Scores
from sparkwalk.evaluation.sums import BATCH_ROWS, TASK_BYTES, Batch, Examples, run_experiments
from sparkwalk.kernels.random import shuffled_all, stream
from sparkwalk.kernels.runs import pieces
from sparkwalk.stages.run import Run
from sparkwalk.store.labels import Labels
from sparkwalk.store.vectors import Vectors


@dataclass(frozen=True)
class _Part:
    index: np.ndarray
    """Each node's place among all the labelled ones."""
    vectors: np.ndarray
    labels: sparse.csr_matrix


def split(count: int, ratio: float) -> tuple[range, range]:
    """The training and test places in a shuffle. Up to a half, every ratio meets the same test nodes."""
    training = int(count * ratio + 1e-9)
    if not 0 < training < count:
        raise InputError(
            f"--train-ratio {ratio} of {count} labelled nodes leaves none to train on. Raise it."
        )
    return range(training), range(max(training, count // 2), count)


def places(index: np.ndarray, count: int, seed: int, repeat: int) -> np.ndarray:
    """Where labelled nodes land in a repeat's shuffle."""
    return np.asarray(shuffled_all(stream(seed, "classes", repeat), index, count))


def score_classes(run: Run, vectors: Vectors, labels: Labels, repeats: int) -> list[Scores]:
    """For each repeat, each measure by train ratio."""
    seed, ratios = run.settings.run.seed, run.settings.evaluate.train_ratio

    def experiment(repeat: int, ratio: float, examples: Examples[_Part]) -> dict[str, float]:
        def batches(wanted: range, part: _Part) -> Iterator[Batch]:
            place = places(part.index, labels.count, seed, repeat)
            rows = np.flatnonzero((wanted.start <= place) & (place < wanted.stop))
            for first in range(0, len(rows), BATCH_ROWS):
                batch = rows[first : first + BATCH_ROWS]
                yield part.vectors[batch], part.labels[batch].toarray()

        training, test = (partial(batches, wanted) for wanted in split(labels.count, ratio))
        model = logistic.fit(examples(training), softmax=not labels.multi_label)

        def counts(features: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            scores = model.scores(features)
            return f1.count(f1.best_labels(scores, truth), truth), f1.count(scores > 0, truth)

        ranked, thresholded = examples(test)(counts)
        measures = f1.summarise(ranked, labels.multi_label)
        if labels.multi_label:
            measures |= {
                f"threshold_{name}": value for name, value in f1.summarise(thresholded, True).items()
            }
        return measures

    size = labels.count * (4 * vectors.dimensions + len(labels.classes))
    parts = [
        partial(_load, vectors, labels, own) for own in pieces(vectors.graph.shards, size, TASK_BYTES / 4)
    ]
    experiments = [partial(experiment, repeat, ratio) for repeat in range(repeats) for ratio in ratios]
    results = iter(run_experiments(run.spark, parts, size, experiments))
    by_repeat = [{str(ratio): next(results) for ratio in ratios} for _ in range(repeats)]
    return [
        {
            name: {ratio: measures[name] for ratio, measures in by_ratio.items()}
            for name in by_ratio[str(ratios[0])]
        }
        for by_ratio in by_repeat
    ]


def _load(vectors: Vectors, labels: Labels, own: range) -> _Part:
    nodes, marks = labels.read()
    rows, shards = np.divmod(nodes, vectors.graph.shards)
    index = [np.flatnonzero(shards == shard) for shard in own]
    matrix = np.concatenate([vectors.read(shard)[0][rows[chosen]] for shard, chosen in zip(own, index)])
    return _Part(np.concatenate(index), matrix, marks[np.concatenate(index)])
