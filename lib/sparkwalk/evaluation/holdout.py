"""Hide edges at random, but keep a spanning forest; and draw non-edges to set against them.

The split is of pairs of nodes. The two arcs of a pair stay or go together, since either gives the other away.
"""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from pyspark.sql import DataFrame

from sparkwalk.cluster.tasks import read_files, run_tasks
from sparkwalk.errors import InputError
from sparkwalk.kernels.links import join_trees, offer_pairs
from sparkwalk.kernels.random import shuffled_all, stream
from sparkwalk.kernels.runs import pieces
from sparkwalk.stages.partition import EdgeRows, node_numbers, partition_rows
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part

PAIRS_PER_TASK = 2**21


@dataclass(frozen=True)
class Holdout:
    full: Graph
    manifest: Manifest

    def pairs(self, run: Run) -> DataFrame:
        """`source, target` in the user's ids; `weight` and `weight_in`; and the flags `edge` and `test`."""
        schema = "low int, high int, weight double, weight_in double, edge boolean, test boolean"
        rows, ids = read_files(run.spark, self.manifest.files("pairs"), schema), node_numbers(run, self.full)
        for number, name in (("low", "source"), ("high", "target")):
            rows = rows.join(ids.selectExpr(f"node AS {number}", f"id AS {name}"), number).drop(number)
        return rows

    def numbered_pairs(self, run: Run, kept: Graph) -> DataFrame:
        """The same, with `low, high` as the kept graph's numbers for `source, target`."""
        rows, numbers = self.pairs(run), node_numbers(run, kept)
        for name, number in (("source", "low"), ("target", "high")):
            rows = rows.join(numbers.selectExpr(f"id AS {name}", f"node AS {number}"), name)
        return rows

    def kept(self, run: Run) -> Graph:
        """The graph that `partition` makes of the kept edges: not even its numbering knows of the others."""

        def rows() -> DataFrame:
            kept = self.pairs(run).where("edge AND NOT test")
            if self.full.directed:
                return kept.selectExpr(
                    "stack(2, source, target, weight, target, source, weight_in) AS (source, target, weight)"
                )
            return kept.select("source", "target", "weight")

        full = self.full
        return partition_rows(run, EdgeRows(rows, full.pairs, self.manifest.key, full.id_type, weighted=True))


def hold_out(run: Run, graph: Graph, share: float, repeat: int) -> Holdout:
    seed = run.settings.run.seed

    def build(folder: Location) -> tuple[Files, Facts]:
        ((forest, spare, absent),) = run_tasks(
            run.spark, lambda key: _survey(graph, key, folder), [stream(seed, "forest", repeat)]
        )
        wanted = int(graph.pairs * share)
        hidden, non_edges = min(wanted, sum(spare)), min(graph.pairs, sum(absent))
        if not wanted:
            raise InputError(f"A share of {share} of {graph.pairs} edges is none. Hide more.")
        if not hidden:
            raise InputError("No edge can be hidden without splitting a component: the graph has no cycle.")
        if non_edges < 2:
            raise InputError(
                "Almost every pair of nodes is an edge, so there are no non-edges to tell them from."
            )
        drawn = _deal(non_edges, absent)
        tested = _deal(max(1, non_edges * hidden // graph.pairs), drawn)
        first_spare = list(accumulate(spare, initial=0))

        def shard_rows(shard: int) -> dict[str, np.ndarray]:
            pairs, weight, weight_in = _pairs_of(graph, shard)
            test = ~np.isin(pairs, to_array(read_part(forest, groups=range(shard, shard + 1))["pair"]))
            index = np.arange(first_spare[shard], first_spare[shard + 1])
            test[test] = shuffled_all(stream(seed, "hidden", repeat), index, first_spare[-1]) < hidden
            key = stream(seed, "non-edges", repeat, shard)
            others = _non_edges(
                graph, shard, pairs, shuffled_all(key, np.arange(drawn[shard]), absent[shard])
            )
            low, high = np.divmod(np.concatenate([pairs, others]), 2**32)
            return {
                "low": low.astype(np.int32),
                "high": high.astype(np.int32),
                "weight": np.pad(weight, (0, len(others))),
                "weight_in": np.pad(weight_in, (0, len(others))),
                "edge": np.arange(len(low)) < len(pairs),
                "test": np.concatenate([test, np.arange(len(others)) < tested[shard]]),
            }

        runs = pieces(graph.shards, graph.pairs, PAIRS_PER_TASK)
        names = run_tasks(run.spark, lambda own: write_part(folder, "pairs", map(shard_rows, own)), runs)
        forest.delete()
        return {"pairs": names}, {
            "edges": graph.pairs,
            "wanted": wanted,
            "hidden": hidden,
            "non_edges": non_edges,
        }

    return Holdout(graph, run.stage("split", [graph.manifest.key, share, seed, repeat], build))


def _pairs_of(graph: Graph, shard: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs whose lower node is in the shard, in order, with their weights up and down."""
    edges = graph.adjacency(shard)
    low = edges.nodes[edges.rows].astype(np.int64)
    upward = low < edges.neighbour
    return (low << 32 | edges.neighbour)[upward], edges.weight[upward], edges.weight_in[upward]


def _survey(graph: Graph, key: np.uint64, folder: Location) -> tuple[Location, list[int], list[int]]:
    """A random spanning forest, and each shard's counts of edges outside it and of non-edges.

    Borůvka's algorithm streams the shards a few times, and holds a few bytes for each node.
    """
    root, found = np.arange(graph.linked, dtype=np.int32), [np.empty(0, np.int64)]
    while len(found) == 1 or len(found[-1]):
        best, sizes = np.full(graph.linked, -1), []
        for shard in range(graph.shards):
            pairs = _pairs_of(graph, shard)[0]
            offer_pairs(pairs, root, best, key)
            sizes.append(len(pairs))
        found.append(np.unique(best[best >= 0]))
        join_trees(found[-1], root)
    forest = np.concatenate(found)
    home = (forest >> 32) % graph.shards
    by_shard = np.split(forest[np.argsort(home)], np.cumsum(np.bincount(home, minlength=graph.shards))[:-1])
    name = write_part(folder, "forest", ({"pair": pairs} for pairs in by_shard))
    spare = [size - len(pairs) for size, pairs in zip(sizes, by_shard)]
    return (
        folder / name,
        spare,
        [int(_row_starts(graph, shard)[-1]) - size for shard, size in enumerate(sizes)],
    )


def _row_starts(graph: Graph, shard: int) -> np.ndarray:
    """Numbers all possible pairs of linked nodes whose lower node is in the shard, row by row."""
    return np.concatenate([[0], np.cumsum(graph.linked - 1 - np.arange(shard, graph.linked, graph.shards))])


def _non_edges(graph: Graph, shard: int, edges: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The shard's non-edges with the `wanted` numbers. Counting past the edges needs no rejection."""
    starts, (low, high) = _row_starts(graph, shard), np.divmod(edges, 2**32)
    taken = starts[low // graph.shards] + high - low - 1
    number = wanted + np.searchsorted(taken - np.arange(len(taken)), wanted, side="right")
    row = np.searchsorted(starts, number, side="right") - 1
    low = row * graph.shards + shard
    return np.asarray(low << 32 | (low + 1 + number - starts[row]))


def _deal(total: int, shares: list[int]) -> list[int]:
    """Whole numbers in proportion to `shares`, which add up to `total`."""
    whole = sum(shares)
    return np.diff([total * share // whole for share in accumulate(shares, initial=0)]).tolist()
