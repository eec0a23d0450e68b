"""Link prediction: fit on the kept edges, and rank the hidden ones against non-edges.

The split bounds the number of pairs. So a task holds them all, and streams the shards past them once.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from sparkwalk.engine.run import Run
from sparkwalk.evaluate.auc import Roc, roc
from sparkwalk.evaluate.holdout import PAIRS_PER_TASK, Holdout
from sparkwalk.evaluate.results import SAMPLE, STANDARD_ERROR, Scores, portion
from sparkwalk.kernels.links import common_neighbours
from sparkwalk.kernels.runs import even_runs, pieces
from sparkwalk.predict import logistic
from sparkwalk.predict.sums import BATCH_ROWS, Batch, total_in_task
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part
from sparkwalk.store.stage import Stage
from sparkwalk.store.vectors import Vectors

HIDDEN_SHARE = 0.5

OPERATORS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "hadamard": lambda x, y: x * y,
    "average": lambda x, y: (x + y) / 2,
    "l1": lambda x, y: np.abs(x - y),
    "l2": lambda x, y: (x - y) ** 2,
}
BASELINES = ("common_neighbours", "resource_allocation", "degree_product")


class _Pairs(NamedTuple):
    nodes: np.ndarray
    """Those that are in any pair, in order."""
    ends: np.ndarray
    """Two rows of places in `nodes`."""
    edge: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class ScoredPairs(Stage):
    """The pairs to fit on and to score, in the embedded graph's numbers, in one file."""

    NAME = "scored-pairs"

    kept: int
    hidden: int
    """How many of them are such edges."""

    def read(self) -> _Pairs:
        table = read_part(self.file("pairs"))
        nodes, ends = np.unique(np.concatenate([table["low"], table["high"]]), return_inverse=True)
        return _Pairs(nodes, ends.reshape(2, -1), to_array(table["edge"]), to_array(table["test"]))


def score_links(
    run: Run, holdout: Holdout, vectors: Vectors, operators: Collection[str] = tuple(OPERATORS)
) -> tuple[Scores, dict[str, list[list[float]]]]:
    """The AUCs, and points on each ROC curve. They are held out if `vectors` are the kept graph's."""
    split, scored, names = holdout.split, _scored_pairs(run, holdout, vectors.graph), list(operators)
    # Each task reads all the vectors, so there are no more tasks than can run at once.
    shares = even_runs(range(len(names)), min(len(names), run.resources().cores))
    tasks = [partial(_learned, scored, split.hidden, vectors, names[own.start : own.stop]) for own in shares]
    tasks.append(partial(_baselines, scored, split.hidden, vectors.graph))
    curves = dict(zip([*names, *BASELINES], chain(*run.engine.map(lambda task: task(), tasks))))

    # A source and a target have no neighbour in common.
    groups = {"auc": names, "baselines": list(BASELINES[2 * vectors.graph.bipartite :])}
    scores: Scores = {key: {name: curves[name].area for name in own} for key, own in groups.items()}
    if split.sampled:
        scores[STANDARD_ERROR] = {
            key: {name: curves[name].error for name in own} for key, own in groups.items()
        }
        scores[SAMPLE] = {
            "kept_edges": portion(scored.kept, split.edges - split.hidden),
            "hidden_edges": portion(scored.hidden, split.hidden),
        }
    return scores, {name: curves[name].points for name in chain(*groups.values())}


def _scored_pairs(run: Run, holdout: Holdout, graph: Graph) -> ScoredPairs:
    def build(folder: Location) -> ScoredPairs:
        def write(_: int, table: pa.Table) -> ScoredPairs:
            edge, test = to_array(table["edge"]), to_array(table["test"])
            name = write_part(folder, "pairs", [table.sort_by([("low", "ascending"), ("high", "ascending")])])
            return ScoredPairs(int((edge & ~test).sum()), int((edge & test).sum()), names={"pairs": [name]})

        rows = holdout.renumbered(run, graph).select("low", "high", "edge", "test")
        return run.engine.map_groups(rows, lambda table: np.zeros(len(table), np.int64), 1, write)[0]

    return run.stage(ScoredPairs, [holdout.split.key, graph.key], build, long=False)


def _learned(scored: ScoredPairs, hidden: int, vectors: Vectors, operators: Sequence[str]) -> list[Roc]:
    pairs, shards = scored.read(), vectors.graph.shards
    rows, homes = np.divmod(pairs.nodes, shards)
    matrix = np.empty((len(rows), vectors.dimensions), np.float32)
    for shard in np.unique(homes).tolist():
        own = np.flatnonzero(homes == shard)
        matrix[own] = vectors.read(shard)[0][rows[own]]

    def batches(operator: str, test: bool) -> Iterator[Batch]:
        chosen = np.flatnonzero(pairs.test == test)
        for first in range(0, len(chosen), BATCH_ROWS):
            batch = chosen[first : first + BATCH_ROWS]
            yield OPERATORS[operator](*matrix[pairs.ends[:, batch]]), pairs.edge[batch, None]

    def curve(operator: str) -> Roc:
        size = 4 * vectors.dimensions * int(np.count_nonzero(~pairs.test))
        model = logistic.fit(total_in_task(partial(batches, operator, False), size), softmax=False)
        scores = np.concatenate([model.scores(features)[:, 0] for features, _ in batches(operator, True)])
        return roc(scores, pairs.edge[pairs.test], hidden)

    return list(map(curve, operators))


def _baselines(scored: ScoredPairs, hidden: int, graph: Graph) -> list[Roc]:
    """Neighbours are counted where they lie, a few shards at a time: the whole lists might be most of the graph."""
    pairs = scored.read()
    left, right = pairs.nodes[pairs.ends[:, pairs.test]]
    shared, degrees = np.zeros((2, len(left))), np.zeros((2, len(left)), np.int64)
    for own in pieces(graph.shards, graph.pairs, PAIRS_PER_TASK):
        lists = _neighbours_among(graph, own)
        theirs = np.bincount(lists.indices, minlength=lists.shape[0])
        shared += common_neighbours(lists.indptr, lists.indices, theirs, left, right)
        degrees += np.diff(lists.indptr)[[left, right]]
    return [roc(scores, pairs.edge[pairs.test], hidden) for scores in (*shared, degrees.prod(axis=0))]


def _neighbours_among(graph: Graph, shards: range) -> sparse.csc_matrix:
    """A column for each node of the graph, which marks its neighbours among the nodes of some shards."""
    read = ((edges.degree, edges.neighbour) for edges in map(graph.adjacency, shards))
    degree, neighbour = map(np.concatenate, zip(*read))
    marks = np.ones(len(neighbour), bool), neighbour, np.append(0, np.cumsum(degree))
    return sparse.csr_matrix(marks, (len(degree), graph.nodes)).tocsc()
